"""Which cells the models must not be asked about.

No rule here depends on the cell's orientation, its node spacing or its axon.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from venmorph.core.flags import Flag
from venmorph.core.neuron import Neuron
from venmorph.core.vectors import norm
from venmorph.qc.topology import MIN_FORKS_FOR_DENSITY

# The study's 743 sound cells: reach 98 µm or more, 2 to 13 stems, 17 forks a millimetre at most.
MIN_REACH_UM = 70.0
MAX_STEMS = 25
MAX_FORKS_PER_MM = 35.0
MAX_SHEET_THICKNESS = 0.08
MIN_DISC_ROUNDNESS = 0.5
NO_DIAMETERS = (
    "The dendrites have no measured diameters, and this model was trained with them. Trace "
    "diameters, or use the shipped model, which needs none."
)


def unusable_because(flags: Iterable[Flag]) -> list[str]:
    """Say why a cell is unusable, which it is exactly when it has an error flag."""
    return [f"{flag.message} {flag.advice}" for flag in flags if flag.severity == "error"]


def foreign_because(tree: Neuron, has_a_trunk: bool) -> Iterator[str]:
    """Say why a prepared tree is not a cortical neuron that the models know.

    Dense forks and a flat arbor are no reason in a cell with an apical trunk, or with two poles:
    hippocampal pyramidal cells are often traced so.
    """
    reach = tree.radial_distance.max()
    n_stems = len(tree.stems)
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

    if has_a_trunk and n_stems >= 2:
        return
    starts = tree.section_starts
    ends = tree.section_ends
    straight_mm = norm(tree.xyz[ends] - tree.xyz[tree.parent[starts]]).sum() / 1000
    n_forks = tree.is_tip.sum() - n_stems
    if n_forks >= MIN_FORKS_FOR_DENSITY and n_forks > MAX_FORKS_PER_MM * straight_mm:
        yield (
            f"The dendrites fork {n_forks / straight_mm:.0f} times a millimetre: not a cortical "
            "projection neuron (a Purkinje cell, say), or a wrongly joined tree."
        )
    elif _is_flat_disc(tree):
        yield (
            "The dendrites form a flat disc with no apical stem, as in the retina: not a cortical "
            "projection neuron, or one drawn without its depth and its apical dendrite."
        )


def _is_flat_disc(tree: Neuron) -> bool:
    landmarks = tree.xyz[tree.section_ends]
    if len(landmarks) < 20:
        return False
    thickness, width, length = np.sqrt(np.abs(np.linalg.eigvalsh(np.cov(landmarks.T))))
    return bool(thickness < MAX_SHEET_THICKNESS * width and width > MIN_DISC_ROUNDNESS * length)
