"""Sholl analysis: how many dendrites cross each sphere about the soma."""

import numpy as np

from venmorph.core.neuron import Neuron
from venmorph.core.types import Floats, Ints

_MAX_SPHERES = 200


def sholl_profile(neuron: Neuron, step_um: float = 10.0) -> tuple[Floats, Ints]:
    """The spheres' radii and their crossings. A very large cell gets a longer step."""
    nodes = np.flatnonzero(neuron.is_dendrite & neuron.has_segment)
    distance = neuron.radial_distance
    inner, outer = np.sort([distance[nodes], distance[neuron.parent[nodes]]], axis=0)
    step = max(step_um, outer.max(initial=0) / _MAX_SPHERES)
    radii = np.arange(step, outer.max(initial=0) + step, step)
    return radii, np.searchsorted(np.sort(inner), radii) - np.searchsorted(np.sort(outer), radii)
