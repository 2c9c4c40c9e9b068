"""Sholl analysis: how many branches cross each sphere about the soma's centre."""

from numbers import Real

import numpy as np

from venmorph.core.neuron import Kind, Neuron
from venmorph.core.types import Ints
from venmorph.errors import ReadError, VenmorphError
from venmorph.morphometry.parts import kinds_in_parts

SHOLL_PARTS = ("apical", "basal", "dendrite", "axon")
STEP_UM = 10.0
# Beyond this a file is in a wrong unit, and its spheres would only fill the memory.
MAX_SPHERES = 100_000


def check_step(step_um: float) -> float:
    if not (isinstance(step_um, Real) and 0 < step_um < np.inf):
        raise VenmorphError("The step must be a positive number of micrometres.")
    return float(step_um)


def sholl_profiles(neuron: Neuron, step_um: float = STEP_UM) -> dict[str, Ints]:
    """Count each part's crossings at every step, out to the first sphere beyond that part.

    A part that the cell lacks is left out. As in NeuroM, the link from the soma to a stem is no
    branch.
    """
    if neuron.soma is None:
        raise ReadError("Sholl analysis needs a soma, and the file has none.")
    if (reach_um := neuron.radial_distance.max()) > MAX_SPHERES * step_um:
        raise ReadError(f"That is more than {MAX_SPHERES:,} spheres. Check the step and the units.")
    radii = step_um * np.arange(1, reach_um // step_um + 3)
    next_sphere = radii.searchsorted(neuron.radial_distance, side="right")
    nodes = np.flatnonzero(neuron.has_segment)
    ends = next_sphere[nodes], next_sphere[neuron.parent[nodes]]

    # By kind of neurite, how many segments have their inner and their outer end before each sphere.
    row_start = neuron.kind[nodes] * len(radii)
    inner, outer = (
        np.bincount(row_start + end, minlength=len(Kind) * len(radii)).reshape(len(Kind), -1)
        for end in (np.minimum(*ends), np.maximum(*ends))
    )
    crossings = (inner - outer).cumsum(axis=1)
    n_spheres = ((outer > 0) * np.arange(1, len(radii) + 1)).max(axis=1).tolist()
    profiles = {}
    for part in SHOLL_PARTS:
        kinds = list(neuron.once(kinds_in_parts)[f"{part}_"])
        if n := max((n_spheres[kind] for kind in kinds), default=0):
            profiles[part] = crossings[kinds, :n].sum(axis=0)
    return profiles


def usual_profiles(neuron: Neuron) -> dict[str, Ints]:
    """Return the profiles at the usual step, or none for a cell that cannot have them."""
    try:
        return neuron.once(sholl_profiles)
    except ReadError:
        return {}
