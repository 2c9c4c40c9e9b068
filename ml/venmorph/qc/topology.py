"""Faults in how the nodes are joined."""

import numpy as np

from venmorph.core.flags import count
from venmorph.core.neuron import Neuron
from venmorph.qc.common import Flags, flag
from venmorph.qc.thresholds import Thresholds

# A few forks close together say nothing about the tree.
MIN_FORKS_FOR_DENSITY = 10


def loose_pieces(neuron: Neuron, _limits: Thresholds) -> Flags:
    starts = np.flatnonzero(neuron.parent < 0)[1:]
    if len(starts):
        loose = ~neuron.is_attached
        has_dendrite = (loose & neuron.is_dendrite).any()
        length = neuron.segment_length[loose].sum()
        yield flag(
            neuron,
            starts,
            "detached_neurite",
            "warning" if has_dendrite else "info",
            f"Not joined to the cell: {count(len(starts), 'piece')} of "
            f"{'neurite' if has_dendrite else 'axon'}, {length:.0f} µm in all. Loose pieces count "
            "in the morphometrics but not in the verdict.",
            "Join each piece to its branch, or delete it if it belongs to another cell.",
            value=len(starts),
            threshold=0,
            unit="pieces",
        )


def distant_stems(neuron: Neuron, limits: Thresholds) -> Flags:
    if neuron.soma is None:
        return
    extent = max(neuron.radius[0], (neuron.soma.length_um or 0) / 2)
    gap = np.hypot(*neuron.step[neuron.stems, :2].T) - extent
    if (distant := gap > limits.stem_gap_um).any():
        stems = neuron.stems[distant]
        yield flag(
            neuron,
            stems,
            "detached_neurite",
            "warning" if neuron.is_dendrite[stems].any() else "info",
            f"Counted as leaving the soma but starting up to {gap.max():.0f} µm from it: "
            f"{count(len(stems), 'stem')}.",
            "Trace the missing stretch, or join the tree to the branch that it really leaves.",
            value=gap.max(),
            threshold=limits.stem_gap_um,
            unit="µm",
        )


def dense_branching(neuron: Neuron, limits: Thresholds) -> Flags:
    forks = neuron.is_fork & neuron.is_dendrite
    n_forks = (neuron.n_children[forks] - 1).sum()
    length_mm = neuron.segment_length[neuron.is_dendrite].sum() / 1000
    if n_forks >= MIN_FORKS_FOR_DENSITY and n_forks > limits.max_forks_per_mm * length_mm > 0:
        yield flag(
            neuron,
            forks,
            "implausible_branching",
            "warning",
            f"The dendrites fork {n_forks / length_mm:.0f} times a millimetre, too often for a "
            "cortical neuron. Spines may be traced as branches, or the nodes joined wrongly.",
            "Export without spines, or go back to the file as it was before conversion.",
            value=n_forks / length_mm,
            threshold=limits.max_forks_per_mm,
            unit="forks/mm",
        )


def multifurcations(neuron: Neuron, _limits: Thresholds) -> Flags:
    if (crowded := neuron.is_fork & (neuron.n_children > 2)).any():
        yield flag(
            neuron,
            crowded,
            "multifurcation",
            "info",
            f"Three or more branches leave {count(crowded.sum(), 'node')}. Each is one fork here.",
            "Split them into two-way forks if fork counts must match L-Measure's.",
            value=neuron.n_children[crowded].max(),
            threshold=2,
            unit="branches",
        )


def duplicate_points(neuron: Neuron, _limits: Thresholds) -> Flags:
    if (doubled := neuron.has_segment & (neuron.segment_length == 0)).any():
        yield flag(
            neuron,
            doubled,
            "duplicate_point",
            "info",
            f"Lying exactly on the node before: {count(doubled.sum(), 'node')}.",
            "They add no length. Delete them if another program objects.",
        )
