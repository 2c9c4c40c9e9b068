"""The 35 columns of the study's table, computed as L-Measure computes them, quirks included.

docs/morphometrics.md names the quirks. These are for comparison with published tables; the true
quantities are in `morphometrics`.
"""

import math
from typing import Any

import numpy as np

from venmorph.core.neuron import Kind, Neuron
from venmorph.core.types import Floats, Ints, Mask
from venmorph.core.vectors import angles_deg, norm, without_nan
from venmorph.errors import ReadError

COLUMNS = (
    "Soma_surface",
    "Soma_Surface$Total_sum",
    "Surface$Total_sum",
    "Volume$Total_sum",
    "N_stems$Total_sum",
    "N_bifs$Total_sum",
    "N_branch$Total_sum",
    "Width$Maximum",
    "Height$Maximum",
    "Depth$Maximum",
    "Diameter$Average",
    "EucDistance$Maximum",
    "EucDistance$Total_sum",
    "PathDistance$Maximum",
    "PathDistance$Total_sum",
    "Branch_Order$Maximum",
    "Branch_Order$Average",
    "Contraction$Average",
    "Contraction$Maximum",
    "Fragmentation$Average",
    "Fragmentation$Maximum",
    "Partition_asymmetry$Average",
    "Pk_classic$Average",
    "Pk_classic$Maximum",
    "Bif_ampl_local$Average",
    "Bif_ampl_local$Total_sum",
    "Fractal_Dim$Total_sum",
    "Fractal_Dim$Average",
    "Bif_ampl_remote$Average",
    "Bif_ampl_remote$Maximum",
    "Length$Total_sum",
    "Length$Average",
    "Rall_Power$Average",
    "Soma_Width",
    "Soma_Height",
)
_RALL_STEP = 0.005
_RALL_MAX = 5.0


def lmeasure(neuron: Neuron) -> dict[str, float]:
    """Measure the soma's tree, axon included, under the names of the study's columns."""
    tree = _prepare(neuron)
    columns = _sizes_and_counts(tree) | _extents_and_forks(tree)
    return {name: float(columns[name]) for name in COLUMNS}


def sizes_and_counts(neuron: Neuron) -> dict[str, float]:
    """Measure only the columns that are quick to find, which are all that the models use."""
    return _sizes_and_counts(_prepare(neuron))


def _sizes_and_counts(tree: Neuron) -> dict[str, Any]:
    length = tree.step_length
    diameter = 2 * tree.radius
    path = tree.sum_above(length)
    starts, ends = _branches(tree)
    origins = tree.parent[starts]
    branch_path = path[ends] - path[origins]
    chord = norm(tree.xyz[ends] - tree.xyz[origins])
    contraction = chord[branch_path > 0] / branch_path[branch_path > 0]
    forks, left, right = _forks(tree)
    tips = tree.sum_below(tree.is_tip)
    asymmetry = np.abs(tips[left] - tips[right]) / np.maximum(tips[left] + tips[right] - 2, 1)
    soma_surface = np.pi * (diameter**2 * length)[~tree.is_neurite].sum()
    return {
        "Soma_surface": soma_surface,
        "Soma_Surface$Total_sum": soma_surface,
        "Surface$Total_sum": np.pi * (diameter * length).sum(),
        "Volume$Total_sum": np.pi / 4 * (diameter**2 * length).sum(),
        "N_stems$Total_sum": len(tree.stems) - 2,
        "N_bifs$Total_sum": len(forks) + 1,
        "N_branch$Total_sum": len(starts),
        "EucDistance$Maximum": tree.radial_distance.max(),
        "PathDistance$Maximum": path.max(),
        "PathDistance$Total_sum": path.sum(),
        "Branch_Order$Maximum": tree.branch_order.max(),
        "Contraction$Average": _mean(contraction),
        "Contraction$Maximum": contraction.max(initial=0),
        "Partition_asymmetry$Average": np.append(asymmetry, 1.0).mean(),
        "Length$Total_sum": length.sum(),
    }


def _extents_and_forks(tree: Neuron) -> dict[str, Any]:
    length = tree.step_length
    diameter = 2 * tree.radius
    order = tree.branch_order
    n_stems = len(tree.stems) - 2
    starts, ends = _branches(tree)
    fractal = _fractal_dimensions(tree, tree.sum_above(length), starts, ends)
    forks, left, right = _forks(tree)
    thick = diameter[forks] > 0
    ratios = [diameter[child[thick]] / diameter[forks[thick]] for child in (left, right)]
    pk = np.append(ratios[0] ** 1.5 + ratios[1] ** 1.5, 2.0)
    local = without_nan(angles_deg(tree.step[left], tree.step[right]))
    if n_stems == 2:
        first, second = tree.step[tree.stems[2:]]
        local = np.append(local, without_nan(angles_deg(first[None], second[None])))
    far_left, far_right = (
        tree.xyz[ends[np.searchsorted(ends, child)]] - tree.xyz[forks] for child in (left, right)
    )
    remote = without_nan(angles_deg(far_left, far_right))

    def extent(axis: int, nodes: Mask) -> float:
        n_zeros = n_stems + len(tree) - int(nodes.sum())
        return _trimmed_extent(tree.xyz[nodes, axis], length[nodes], n_zeros)

    everything = np.ones(len(tree), bool)
    return {
        "Width$Maximum": extent(0, everything),
        "Height$Maximum": extent(1, everything),
        "Depth$Maximum": extent(2, everything),
        "Diameter$Average": diameter.mean(),
        "EucDistance$Total_sum": tree.radial_distance.sum(),
        "Branch_Order$Average": order.mean(),
        "Fragmentation$Average": len(tree) / (len(starts) + 1),
        "Fragmentation$Maximum": (ends - starts + 1).max(),
        "Pk_classic$Average": pk.mean(),
        "Pk_classic$Maximum": pk.max(),
        "Bif_ampl_local$Average": _mean(local),
        "Bif_ampl_local$Total_sum": local.sum(),
        "Fractal_Dim$Total_sum": fractal.sum(),
        "Fractal_Dim$Average": _mean(fractal),
        "Bif_ampl_remote$Average": _mean(remote),
        "Bif_ampl_remote$Maximum": remote.max(initial=0),
        "Length$Average": _mean(length[length > 0]),
        "Rall_Power$Average": _mean(_rall_powers(*ratios)),
        "Soma_Width": extent(0, order == 0),
        "Soma_Height": extent(1, order == 0),
    }


def _branches(tree: Neuron) -> tuple[Ints, Ints]:
    """Find each branch's first and last node. The soma's two side points are branches too."""
    return np.append([1, 2], tree.section_starts), np.append([1, 2], tree.section_ends)


def _forks(tree: Neuron) -> tuple[Ints, Ints, Ints]:
    """Find each fork, its first child and its second child."""
    forks = np.flatnonzero(tree.is_fork)
    return forks, forks + 1, tree.subtree_end[forks + 1]


def _mean(values: Floats) -> float:
    return float(values.mean()) if len(values) else 0.0


def _prepare(neuron: Neuron) -> Neuron:
    """Make the tree that L-Measure sees.

    It lies at the origin, with a three-point soma, two-way forks and no doubled nodes.
    """
    if neuron.soma is None:
        raise ReadError("The L-Measure convention needs a soma, and no node has type 1.")
    cell = neuron.keep(neuron.is_attached)
    r = cell.radius[0]
    if (sides := neuron.soma.side_points) is None:
        sides = np.array([[0, -r, 0], [0, r, 0]])
    xyz = np.vstack([[0, 0, 0], sides, cell.xyz[1:] - cell.xyz[0]])
    radius = np.concatenate([[r, r], cell.radius])
    parent = np.concatenate([[-1, 0, 0], np.where(cell.parent > 0, cell.parent + 2, 0)[1:]])
    crowded = np.flatnonzero(cell.is_fork & (cell.n_children > 2)) + 2
    if len(crowded):
        xyz, radius, parent = _split_multifurcations(xyz, radius, parent, crowded)
    kind = np.where(np.arange(len(parent)) < 3, Kind.SOMA, Kind.UNTYPED)
    nothing = np.zeros(len(parent), int)
    tree = Neuron(xyz, radius, kind, parent, nothing, nothing, cell.soma)
    return _without_doubled_nodes(tree.in_order() if len(crowded) else tree)


def _split_multifurcations(
    xyz: Floats, radius: Floats, parent: Ints, crowded: Ints
) -> tuple[Floats, Floats, Ints]:
    by_parent = np.argsort(parent, kind="stable")
    firsts, lasts = (
        np.searchsorted(parent[by_parent], crowded, side) for side in ("left", "right")
    )
    points = xyz.tolist()
    radii = radius.tolist()
    parents = parent.tolist()
    for fork, first, last in zip(crowded.tolist(), firsts, lasts, strict=True):
        joined, *others, _ = by_parent[first:last].tolist()
        for child in others:
            thicker = joined if radii[joined] >= radii[child] else child
            length = math.dist(points[thicker], points[fork])
            back = min(4 * radii[thicker] / length, 0.5) if length else 0.0
            points.append(
                [a + back * (b - a) for a, b in zip(points[thicker], points[fork], strict=True)]
            )
            radii.append(radii[thicker])
            parents.append(fork)
            parents[joined] = parents[child] = joined = len(parents) - 1
    return np.array(points), np.array(radii), np.array(parents)


def _without_doubled_nodes(tree: Neuron) -> Neuron:
    is_first_child = tree.parent == np.arange(len(tree)) - 1
    is_doubled = tree.is_neurite & is_first_child & (tree.n_children == 1) & ~tree.step.any(axis=1)
    return tree.bypass(is_doubled) if is_doubled.any() else tree


def _trimmed_extent(values: Floats, weights: Floats, n_zeros: int) -> float:
    """Find the span that is left once about 5 % of the cable is cut from the high end."""
    values, weights = (np.concatenate([a, np.zeros(n_zeros)]) for a in (values, weights))
    order = np.argsort(values + 1j * weights)  # By value, then by weight.
    values = values[order]
    weights = weights[order]
    running = np.cumsum(weights)
    last = len(values) - 1
    kept = running[-1] - math.ceil(0.05 * running[-1]) + weights[0]
    a = max(int(np.searchsorted(running, kept)), 1)
    if a > last:
        return float(values[last] - values[0])
    b = min(max(int(np.searchsorted(running, kept + 2 * weights[1])), a), last)
    return float(min(values[a] - values[0], values[b] - values[1]))


def _fractal_dimensions(tree: Neuron, path: Floats, starts: Ints, ends: Ints) -> Floats:
    """Fit log path to log distance, as seen from the far end of each branch that is long enough."""
    sizes = ends - starts + 1
    branch = np.repeat(np.arange(len(starts)), sizes)
    nodes = tree.parent[1:]
    far_ends = ends[branch]
    x = np.log1p(norm(tree.xyz[nodes] - tree.xyz[far_ends]))
    y = np.log1p(np.maximum(path[far_ends] - path[nodes], 0))
    above, below = (np.bincount(branch, np.floor(100 * x * v)) for v in (y, x))
    usable = (sizes >= 4) & (below > 0)
    dimensions: Floats = above[usable] / below[usable]
    return dimensions


def _rall_powers(first: Floats, second: Floats) -> Floats:
    """Find by bisection the grid point nearest to the p with first**p + second**p = 1."""
    thinner = (first < 1) & (second < 1)
    first = first[thinner]
    second = second[thinner]

    def excess(steps: Ints) -> Floats:
        power = steps * _RALL_STEP
        total: Floats = first**power + second**power
        return total - 1

    n_steps = round(_RALL_MAX / _RALL_STEP)
    below = np.ones(len(first), int)
    for stride in 2 ** np.arange(n_steps.bit_length())[::-1]:
        below = np.where(excess(below + stride) > 0, below + stride, below)
    best = below + (np.abs(excess(below + 1)) < np.abs(excess(below)))
    powers: Floats = best[best <= n_steps] * _RALL_STEP
    return powers
