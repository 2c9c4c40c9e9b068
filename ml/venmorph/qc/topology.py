"""Faults in how the nodes are joined."""

import numpy as np

from venmorph.core.flags import Severity, count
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
        severity: Severity = "warning" if has_dendrite else "info"
        message = (
            f"Not joined to the cell: {count(len(starts), 'piece')} of "
            f"{'neurite' if has_dendrite else 'axon'}, {length:.0f} µm in all. Loose pieces count "
            "in the morphometrics but not in the verdict."
        )
        advice = "Join each piece to its branch, or delete it if it belongs to another cell."
        measured = len(starts), 0, "pieces"
        yield flag(neuron, starts, "detached_neurite", severity, message, advice, measured)


def distant_stems(neuron: Neuron, limits: Thresholds) -> Flags:
    if neuron.soma is None:
        return
    extent = max(neuron.radius[0], (neuron.soma.length_um or 0) / 2)
    gap = np.hypot(*neuron.step[neuron.stems, :2].T) - extent
    if (distant := gap > limits.stem_gap_um).any():
        stems = neuron.stems[distant]
        severity: Severity = "warning" if neuron.is_dendrite[stems].any() else "info"
        message = (
            f"Counted as leaving the soma but starting up to {gap.max():.0f} µm from it: "
            f"{count(len(stems), 'stem')}."
        )
        advice = "Trace the missing stretch, or join the tree to the branch that it really leaves."
        measured = gap.max(), limits.stem_gap_um, "µm"
        yield flag(neuron, stems, "detached_neurite", severity, message, advice, measured)


def dense_branching(neuron: Neuron, limits: Thresholds) -> Flags:
    forks = neuron.is_fork & neuron.is_dendrite
    n_forks = (neuron.n_children[forks] - 1).sum()
    length_mm = neuron.segment_length[neuron.is_dendrite].sum() / 1000
    if n_forks >= MIN_FORKS_FOR_DENSITY and n_forks > limits.max_forks_per_mm * length_mm > 0:
        message = (
            f"The dendrites fork {n_forks / length_mm:.0f} times a millimetre, too often for a "
            "cortical neuron. Spines may be traced as branches, or the nodes joined wrongly."
        )
        advice = "Export without spines, or go back to the file as it was before conversion."
        measured = n_forks / length_mm, limits.max_forks_per_mm, "forks/mm"
        yield flag(neuron, forks, "implausible_branching", "warning", message, advice, measured)


def multifurcations(neuron: Neuron, _limits: Thresholds) -> Flags:
    if (crowded := neuron.is_fork & (neuron.n_children > 2)).any():
        message = (
            f"Three or more branches leave {count(crowded.sum(), 'node')}. Each is one fork here."
        )
        advice = "Split them into two-way forks if fork counts must match L-Measure's."
        measured = neuron.n_children[crowded].max(), 2, "branches"
        yield flag(neuron, crowded, "multifurcation", "info", message, advice, measured)


def duplicate_points(neuron: Neuron, _limits: Thresholds) -> Flags:
    if (doubled := neuron.has_segment & (neuron.segment_length == 0)).any():
        message = f"Lying exactly on the node before: {count(doubled.sum(), 'node')}."
        advice = "They add no length. Delete them if another program objects."
        yield flag(neuron, doubled, "duplicate_point", "info", message, advice)
