"""True quantities with units, for the whole cell and for its dendrites and axon apart."""

import numpy as np

from venmorph.core.neuron import Neuron, angles_deg, norm
from venmorph.core.types import Floats, Mask

Morphometrics = dict[str, int | float | None]

_OF_EACH_PART = (
    "n_stems",
    "n_forks",
    "n_tips",
    "total_length_um",
    "surface_um2",
    "volume_um3",
    "mean_diameter_um",
    "max_reach_um",
    "max_path_um",
    "max_branch_order",
    "mean_contraction",
    "mean_partition_asymmetry",
    "mean_fork_angle_deg",
)
NAMES = (
    *("n_nodes", "soma_radius_um", "soma_length_um", "soma_width_um"),
    *(prefix + name for prefix in ("", "dendrite_", "axon_") for name in _OF_EACH_PART),
)


def morphometrics(neuron: Neuron) -> Morphometrics:
    """Measure a cell. Names with no prefix cover all its neurites, detached pieces included.

    Length, forks and tips follow NeuroM: the link from the soma to a stem is not cable, and a
    fork is a node with two or more children. A quantity that the file cannot give is None.
    """
    soma = neuron.soma
    values: Morphometrics = {
        "n_nodes": int(neuron.is_neurite.sum()) + (len(soma.ids) if soma else 0),
        "soma_radius_um": float(neuron.radius[0]) if soma else None,
        "soma_length_um": soma.length_um if soma else None,
        "soma_width_um": soma.width_um if soma else None,
    }
    measurer = _Measurer(neuron)
    whole = measurer.measure(neuron.is_neurite)
    has_axon = neuron.is_axon.any()
    parts = {
        "": whole,
        "dendrite_": measurer.measure(neuron.is_dendrite) if has_axon else whole,
        "axon_": measurer.measure(neuron.is_axon),
    }
    return values | {
        prefix + name: value for prefix, part in parts.items() for name, value in part.items()
    }


class _Measurer:
    """Works out each node's, section's and fork's quantities once, to be summed over parts."""

    def __init__(self, neuron: Neuron) -> None:
        self.neuron = neuron
        length, radius = neuron.segment_length, neuron.radius
        # Each segment is a frustum between the radii of its two nodes.
        above = np.where(neuron.has_segment, radius[neuron.parent], radius)
        self.surface = np.pi * (radius + above) * np.hypot(length, radius - above)
        self.volume = np.pi / 3 * length * (radius**2 + radius * above + above**2)
        self.diameter_by_length = (radius + above) * length

        starts, self.ends = neuron.section_starts, neuron.section_ends
        origins = np.where(neuron.has_segment[starts], neuron.parent[starts], starts)
        self.section_length = neuron.path_distance[self.ends] - neuron.path_distance[origins]
        self.chord = norm(neuron.xyz[self.ends] - neuron.xyz[origins])

    def measure(self, part: Mask) -> Morphometrics:
        neuron = self.neuron
        length = float(neuron.segment_length[part].sum())
        radii = neuron.radius[part]
        has_radii = length > 0 and neuron.has_radii and radii.max() > 0
        # Where the axon leaves a dendrite, the dendrite itself does not fork.
        children = np.bincount(neuron.parent[part] + 1, minlength=len(neuron) + 1)[1:]
        is_fork = part & (children >= 2)
        is_tip = part & (children == 0)
        order = neuron.sum_above(is_fork) - is_fork

        pairs = np.flatnonzero(is_fork & (neuron.n_children == 2))
        left = pairs + 1
        right = neuron.subtree_end[left]
        tips = neuron.sum_below(is_tip)
        asymmetry = np.abs(tips[left] - tips[right]) / np.maximum(tips[left] + tips[right] - 2, 1)
        far_left, far_right = (
            neuron.xyz[self.ends[np.searchsorted(self.ends, child)]] - neuron.xyz[pairs]
            for child in (left, right)
        )
        sections = part[self.ends] & (self.section_length > 1e-9)
        on_soma = part & neuron.is_attached & (neuron.soma is not None)
        return {
            "n_stems": int(part[neuron.stems].sum()),
            "n_forks": int(is_fork.sum()),
            "n_tips": int(is_tip.sum()),
            "total_length_um": length,
            "surface_um2": float(self.surface[part].sum()) if has_radii else None,
            "volume_um3": float(self.volume[part].sum()) if has_radii else None,
            "mean_diameter_um": (
                float(self.diameter_by_length[part].sum() / length) if has_radii else None
            ),
            "max_reach_um": _largest(neuron.radial_distance[on_soma]),
            "max_path_um": _largest(neuron.path_distance[on_soma]),
            "max_branch_order": int(order[part].max()) if len(radii) else None,
            "mean_contraction": _mean(self.chord[sections] / self.section_length[sections]),
            "mean_partition_asymmetry": _mean(asymmetry),
            "mean_fork_angle_deg": _mean(angles_deg(far_left, far_right)),
        }


def _largest(values: Floats) -> float | None:
    return float(values.max()) if len(values) else None


def _mean(values: Floats) -> float | None:
    return float(values.mean()) if len(values) else None
