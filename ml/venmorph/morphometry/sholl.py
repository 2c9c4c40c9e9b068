"""Sholl analysis: how many branches cross each sphere about the soma's centre."""

from numbers import Real

import numpy as np

from venmorph.core.neuron import Neuron
from venmorph.core.types import Ints
from venmorph.errors import ReadError, VenmorphError
from venmorph.morphometry.morphometrics import PARTS

SHOLL_PARTS = ("apical", "basal", "dendrite", "axon")
STEP_UM, MAX_SPHERES = 10.0, 100_000


def check_step(step_um: float) -> float:
    if not (isinstance(step_um, Real) and 0 < step_um < np.inf):
        raise VenmorphError("The step must be a positive number of micrometres.")
    return float(step_um)


def sholl_profiles(neuron: Neuron, step_um: float = STEP_UM) -> dict[str, Ints]:
    """For each part that the cell has, the crossings at one step, two steps … out to the first
    sphere beyond it. As in NeuroM, the link from the soma to a stem is no branch."""
    if neuron.soma is None:
        raise ReadError("Sholl analysis needs a soma, and the file has none.")
    distance, profiles = neuron.radial_distance, dict[str, Ints]()
    if distance.max() > MAX_SPHERES * step_um:
        raise ReadError(f"That is more than {MAX_SPHERES:,} spheres. Check the step and the units.")
    for part in SHOLL_PARTS:
        if len(nodes := np.flatnonzero(PARTS[f"{part}_"][1](neuron) & neuron.has_segment)):
            inner, outer = np.sort(
                np.sort([distance[nodes], distance[neuron.parent[nodes]]], axis=0)
            )
            radii = step_um * np.arange(1, outer[-1] // step_um + 2)
            profiles[part] = np.searchsorted(inner, radii) - np.searchsorted(outer, radii)
    return profiles
