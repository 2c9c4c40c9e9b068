"""The ten features that a row of the study's table gives too, and that tracing leaves alone.

Left out are node spacing, fragmentation, fractal dimension, contraction and the sums over
nodes, which follow the tracer's clicks; the extents, which follow the slide's orientation; the
angles and diameter ratios at forks, which follow shrinkage and the next click; and the reach,
which in the table's rows follows how much of the axon and the apical dendrite was traced.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from venmorph.core.neuron import Neuron
from venmorph.core.soma import Soma
from venmorph.core.types import Floats
from venmorph.morphometry.lmeasure import sizes_and_counts

# The names say how each differs from its namesake in `measure`.
ROW_FEATURES = {
    "n_stems": "Dendritic stems",
    "n_forks": "Forks of the dendrites",
    "forks_per_stem": "Forks for each stem",
    "max_branch_order": "Highest branch order",
    "order_for_forks": "How far the forks follow one another along one path",
    "partition_asymmetry": "How unevenly the forks divide their tips",
    "soma_radius_um": "Soma radius (µm)",
    "length_over_reach": "Length of the dendrites against their reach",
    "mean_diameter_um": "Mean diameter of the dendrites (µm)",
    "calibre_spread": "How much the dendrites vary in thickness",
}
# These mean nothing in a file whose diameters were not measured.
OF_DIAMETERS = ("mean_diameter_um", "calibre_spread")


def features_of_rows(columns: Mapping[str, Floats]) -> Floats:
    """Turn L-Measure columns into a matrix with one column for each of `ROW_FEATURES`."""
    soma_radius = np.cbrt(columns["Soma_surface"] / (8 * np.pi))
    n_stems = columns["N_stems$Total_sum"]
    n_forks = columns["N_bifs$Total_sum"] - 1
    order = columns["Branch_Order$Maximum"]
    reach = columns["EucDistance$Maximum"]
    # L-Measure counts the soma as a cylinder of cable.
    length = np.maximum(columns["Length$Total_sum"] - 2 * soma_radius, 1e-6)
    surface = np.maximum(columns["Surface$Total_sum"] - 4 * np.pi * soma_radius**2, 1e-6)
    volume = columns["Volume$Total_sum"] - 2 * np.pi * soma_radius**3
    features = {
        "n_stems": n_stems,
        "n_forks": n_forks,
        "forks_per_stem": n_forks / np.maximum(n_stems, 1),
        "max_branch_order": order,
        "order_for_forks": order / np.log2(n_forks + 2),
        "partition_asymmetry": columns["Partition_asymmetry$Average"],
        "soma_radius_um": soma_radius,
        # Coarser tracing shortens the cable and straightens it; the product hardly moves.
        "length_over_reach": length * columns["Contraction$Average"] / np.maximum(reach, 1e-6),
        "mean_diameter_um": surface / (np.pi * length),
        # The mean of the squared diameter over the square of its mean: 1 for even cable.
        "calibre_spread": 4 * np.pi * volume * length / surface**2,
    }
    return np.column_stack([features[name] for name in ROW_FEATURES])


def row_features(neuron: Neuron) -> dict[str, float]:
    """Work out the features of a cell's dendritic tree, whatever its axon and its style of soma."""
    columns = sizes_and_counts(replace(_with_sorted_branches(neuron.dendritic_tree), soma=Soma()))
    (row,) = features_of_rows({name: np.array([v]) for name, v in columns.items()}).tolist()
    return dict(zip(ROW_FEATURES, row, strict=True))


def _with_sorted_branches(tree: Neuron) -> Neuron:
    """Put the branches of each fork in a fixed order.

    L-Measure splits a fork of three or more in the order of the rows, which is arbitrary.
    """
    if not (tree.n_children[tree.is_fork] > 2).any():
        return tree
    ends = tree.section_ends[np.searchsorted(tree.section_ends, np.arange(len(tree)))]
    order = np.lexsort((tree.radial_distance[ends], tree.sum_below(tree.is_tip), tree.is_neurite))
    return tree.take(order).in_order()
