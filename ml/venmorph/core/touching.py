"""Which branches pass near the start of a tree."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from venmorph.core.neuron import Kind
from venmorph.core.types import Floats, Ints, Mask

# More trees than this are no tracer's work, and are left as they are.
MAX_STARTS = 5000
_N_SEGMENTS = 128
_TOUCHING_UM = 2.0
# Focus is less exact than the pointer.
_Z_WEIGHT = np.array([1, 1, 0.5])


@dataclass(frozen=True)
class Nearby:
    """For each start, the segments about it, the nearest first."""

    node: Ints
    """The segment's nearer end."""
    distance: Floats
    """To the segment's axis. Infinite where the tree cannot grow from it."""
    touches: Mask


def segments_near(
    xyz: Floats, radius: Floats, kind: Ints, above: Ints, tree: Ints, starts: Ints
) -> Nearby:
    """Find the segments of other trees about each start.

    `above` is each node's parent, or the node itself where it has no segment. `tree` labels the
    trees.
    """
    k = list(range(1, min(_N_SEGMENTS, len(xyz)) + 1))
    ends = KDTree((xyz + xyz[above]) / 2).query(xyz[starts], k)[1]
    step = xyz[ends] - xyz[above[ends]]
    offset = xyz[starts, None] - xyz[above[ends]]
    along = ((offset * step).sum(axis=2) / np.maximum((step**2).sum(axis=2), 1e-12)).clip(0, 1)
    distance = np.linalg.norm((offset - along[..., None] * step) * _Z_WEIGHT, axis=2)
    is_on_axon = (kind[ends] == Kind.AXON) & (kind[starts, None] != Kind.AXON)
    distance[(tree[ends] == tree[starts, None]) | (kind[ends] == Kind.SOMA) | is_on_axon] = np.inf
    order = np.argsort(distance, axis=1, kind="stable")
    node = np.take_along_axis(np.where(along > 0.5, ends, above[ends]), order, axis=1)
    distance = np.take_along_axis(distance, order, axis=1)
    return Nearby(node, distance, distance <= radius[node] + _TOUCHING_UM)
