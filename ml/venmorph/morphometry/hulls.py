"""Convex hulls of a cell's neurites."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from venmorph.core.neuron import Neuron
from venmorph.core.types import Floats
from venmorph.core.vectors import norm, rows_at
from venmorph.morphometry.parts import kinds_in_parts

# With more points than this, it pays to drop the inner ones first, a stretch of nodes at a time.
_MANY_POINTS = 2000
_N_STRETCHES = 1000
_MIN_NODES_IN_A_STRETCH = 16


class Hull(NamedTuple):
    corners: Floats
    volume: float


def hull_of(points: Floats) -> Hull:
    """Wrap some points in their convex hull. Its volume is 0 if they lie in one plane."""
    if len(points) > _MANY_POINTS:
        points = _without_inner_stretches(points)
    try:
        hull = ConvexHull(points - points[0])
    except QhullError:
        return Hull(points, 0.0)
    return Hull(points[np.bincount(hull.simplices.ravel()).nonzero()], float(hull.volume))


def dendrite_hull_volumes(neuron: Neuron) -> dict[str, float]:
    """Find the volume of the hull about all dendrites, the apical one, and the basal ones.

    Each kind of neurite is wrapped once, and a part of several kinds needs only their corners.
    """
    kinds_in = neuron.once(kinds_in_parts)
    of_kind = {
        kind: hull_of(rows_at(neuron.xyz, np.flatnonzero(neuron.kind == kind)))
        for kind in kinds_in["dendrite_"]
    }
    volumes = {}
    for prefix in ("dendrite_", "apical_", "basal_"):
        hulls = [of_kind[kind] for kind in sorted(kinds_in[prefix])]
        if len(hulls) > 1:
            hulls = [hull_of(np.concatenate([hull.corners for hull in hulls]))]
        volumes[prefix] = hulls[0].volume if hulls else 0.0
    return volumes


def _without_inner_stretches(points: Floats) -> Floats:
    """Drop each stretch that lies wholly within the hull of all the stretches' first points."""
    n_nodes = max(len(points) // _N_STRETCHES, _MIN_NODES_IN_A_STRETCH)
    starts = np.arange(0, len(points), n_nodes)
    firsts = points[starts] - points[0]
    try:
        faces = ConvexHull(firsts).equations
    except QhullError:
        return points
    depth = -(faces[:, :3] @ firsts.T + faces[:, 3:]).max(axis=0)
    stretch_length = np.add.reduceat(norm(points[1:] - points[:-1]), starts[:-1])
    is_kept = np.append(depth[:-1] <= stretch_length + 1e-6 * depth.max(), True)
    return rows_at(points, np.flatnonzero(is_kept.repeat(n_nodes)[: len(points)]))
