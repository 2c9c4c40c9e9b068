"""What the models are shown of a cell, and which cells they must not be asked about.

No rule here depends on the cell's orientation, its node spacing or its axon.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from venmorph.core.edits import prune, resample
from venmorph.core.neuron import Neuron, norm
from venmorph.morphometry.stems import stems_of
from venmorph.qc import Thresholds, cell_body, size
from venmorph.qc.topology import MIN_FORKS_FOR_DENSITY

SPINE_UM = 4.0
# Closer nodes record the tremor of the tracer's hand, which makes a stem look thicker.
FINEST_SPACING_UM = 5.0
TYPICAL_SOMA_RADIUS_UM = 10.0
# The study's 743 sound cells: reach 98 µm or more, 2 to 13 stems, 17 forks a millimetre at most.
MIN_REACH_UM = 70.0
MAX_STEMS = 25
MAX_FORKS_PER_MM = 35.0
MAX_SHEET_THICKNESS = 0.08
MIN_DISC_ROUNDNESS = 0.5
APICAL_LEAD = 1.4

_LIMITS = Thresholds()


def judged_tree(neuron: Neuron) -> Neuron:
    """The dendritic tree without spines or tremor, and with a typical soma if its own is absurd."""
    tree = neuron.dendritic_tree
    starts, ends = tree.section_starts, tree.section_ends
    chord = norm(tree.xyz[ends] - tree.xyz[tree.parent[starts]])
    is_spine = np.zeros(len(tree), bool)
    is_spine[starts] = tree.is_tip[ends] & tree.has_segment[starts] & (chord < SPINE_UM)
    tree = prune(tree, is_spine)
    if 0 < tree.segment_length.sum() < FINEST_SPACING_UM * tree.has_segment.sum():
        tree = resample(tree, FINEST_SPACING_UM)
    if has_absurd_soma(tree):
        tree = replace(tree, radius=np.append(TYPICAL_SOMA_RADIUS_UM, tree.radius[1:]))
    return tree


def has_absurd_soma(neuron: Neuron) -> bool:
    return not _LIMITS.min_soma_radius_um <= neuron.radius[0] <= _LIMITS.max_soma_radius_um


def obstacles(neuron: Neuron, cortical_only: bool) -> list[str]:
    """Why a cell is `undetermined`. Empty if it can be judged."""
    reasons = list(_unusable_because(neuron))
    if reasons or not cortical_only:
        return reasons
    return list(_foreign_because(judged_tree(neuron)))


def _unusable_because(neuron: Neuron) -> Iterator[str]:
    """Why no model at all could judge this file."""
    for flag in (
        *neuron.repairs,
        *cell_body.missing(neuron, _LIMITS),
        *size.scale(neuron, _LIMITS),
    ):
        if flag.severity == "error":
            yield f"{flag.message} {flag.advice}"
    if not neuron.is_dendrite.any():
        yield "The file has no dendrites, and the verdict is read from the dendrites."
    elif neuron.soma is not None and not neuron.dendritic_tree.segment_length.any():
        yield "No dendrite is joined to the soma."
    elif not neuron.has_radii:
        yield "The dendrites have no usable radii, and their calibre is the main evidence."


def _foreign_because(tree: Neuron) -> Iterator[str]:
    """Why a judged tree is not that of a cortical projection neuron."""
    reach, n_stems = tree.radial_distance.max(), len(tree.stems)
    if reach < MIN_REACH_UM:
        yield (
            f"The processes reach only {reach:.0f} µm from the soma: a glial cell or a fragment, "
            "not a cortical projection neuron."
        )
        return
    if n_stems < 2:
        yield "Only one dendrite leaves the soma. A VEN or a pyramidal cell has at least two."
    elif n_stems > MAX_STEMS:
        yield f"{n_stems} stems leave the soma, far more than in any cortical projection neuron."

    starts, ends = tree.section_starts, tree.section_ends
    straight_mm = norm(tree.xyz[ends] - tree.xyz[tree.parent[starts]]).sum() / 1000
    n_forks = tree.is_tip.sum() - n_stems
    if n_forks >= MIN_FORKS_FOR_DENSITY and n_forks > MAX_FORKS_PER_MM * straight_mm:
        yield (
            f"The dendrites fork {n_forks / straight_mm:.0f} times a millimetre: not a cortical "
            "projection neuron (a Purkinje cell, say), or a wrongly joined tree."
        )
    elif _is_flat_disc(tree) and not has_leading_stem(tree):
        yield (
            "The dendrites form a flat disc with no apical stem, as in the retina: not a cortical "
            "projection neuron, or one drawn without its depth and its apical dendrite."
        )


def has_leading_stem(tree: Neuron) -> bool:
    """Whether one stem is clearly the thickest or reaches clearly furthest, as an apical does."""
    stems = stems_of(tree)
    if len(stems) < 2:
        return True
    reaches = sorted(stem.reach_um for stem in stems)
    is_thickest = stems[0].calibre_um >= APICAL_LEAD * stems[1].calibre_um
    return is_thickest or reaches[-1] >= APICAL_LEAD * reaches[-2]


def _is_flat_disc(tree: Neuron) -> bool:
    landmarks = tree.xyz[tree.section_ends]
    if len(landmarks) < 20:
        return False
    thickness, width, length = np.sqrt(np.abs(np.linalg.eigvalsh(np.cov(landmarks.T))))
    return bool(thickness < MAX_SHEET_THICKNESS * width and width > MIN_DISC_ROUNDNESS * length)
