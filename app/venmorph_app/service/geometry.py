"""A cell as the page's 3D view takes it."""

import numpy as np

from venmorph.core.edits import thinned
from venmorph.core.neuron import Neuron
from venmorph.core.types import Floats, Record
from venmorph.morphometry.sholl import STEP_UM, sholl_profiles
from venmorph.render.cells import upright
from venmorph.render.scale import round_length
from venmorph.verdict.heat import Heat


class Geometry(Record):
    """A cell's nodes as parallel lists. A very dense tracing is thinned."""

    xyz_um: list[float]
    """x, y and z of each node in turn."""
    radius_um: list[float]
    parent: list[int]
    kind: list[int]
    """The SWC type. Where there is a soma, it is node 0."""
    soma_outline_um: list[float]
    """x, y and z of each point of the soma's outline, from its centre. Empty for a sphere."""
    upright: list[list[float]]
    """The directions of right and up with which the apical stem, or else the thickest, is up.
    For a judged cell they span the plane of the network's pictures."""
    views_are_inverted: bool
    """Whether the network's pictures must be turned by 180° to show the cell as `upright` does."""
    evidence: list[float]
    """For each node, how strongly the network took the dendrite there to speak for its answer (up
    to 1) or against it (down to -1). Empty unless this service's model judged the cell."""
    sholl_radii_um: list[float]
    sholl_crossings: list[int]
    """Of all dendrites."""
    sholl_by_part: dict[str, list[int]]


def orientation(neuron: Neuron, heat: Heat | None) -> tuple[Floats, bool]:
    """Choose which way up all pictures of a cell are drawn.

    Also say whether the network saw it upside down.
    """
    usual = upright(neuron)
    if heat is None:
        return usual, False
    long, across, _ = next(iter(heat.drawings.values())).axes
    is_inverted = bool(long @ usual[1] < 0)
    return np.array([across, long]) * (-1 if is_inverted else 1), is_inverted


def geometry_of(neuron: Neuron, heat: Heat | None = None) -> Geometry:
    step = max(STEP_UM, round_length(neuron.radial_distance.max() / 100 + 1))
    profiles = sholl_profiles(neuron, step) if neuron.soma else {}
    crossings = profiles.get("dendrite", np.empty(0, int))
    radii = step * np.arange(1, len(crossings) + 1)
    drawn = thinned(neuron)
    basis, is_inverted = orientation(drawn, heat)
    return Geometry(
        xyz_um=np.round(drawn.xyz, 2).ravel().tolist(),
        radius_um=np.round(drawn.radius, 3).tolist(),
        parent=drawn.parent.tolist(),
        kind=drawn.kind.tolist(),
        soma_outline_um=np.round(drawn.soma.silhouette, 2).ravel().tolist() if drawn.soma else [],
        upright=basis.tolist(),
        views_are_inverted=is_inverted,
        evidence=np.round(heat.along(drawn), 2).tolist() if heat else [],
        sholl_by_part={p: n.tolist() for p, n in profiles.items() if p in ("apical", "basal")},
        sholl_radii_um=radii.tolist(),
        sholl_crossings=crossings.tolist(),
    )
