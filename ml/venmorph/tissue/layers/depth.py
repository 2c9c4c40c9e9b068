"""Cortical depth, worked out from where the cells are sparse. It needs no labels and no axes."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import Delaunay, KDTree

from venmorph.core.types import Floats, Mask

_SMOOTHING_NEIGHBOURS = 25
_NEAREST_FEW = 5
_FRINGE_SHARE = 0.5


@dataclass(frozen=True)
class Depth:
    """Each cell's depth in the cortex.

    `across` runs along the layers. It is for cutting test strips, and is never a feature.
    """

    features: dict[str, Floats]
    across: Floats


def cell_areas(xy: Floats) -> Floats:
    """Find each cell's share of the section: a third of each Delaunay triangle at it.

    The slivers that bridge a concave edge are left out.
    """
    corners = Delaunay(xy - xy.mean(axis=0)).simplices
    a, b, c = (xy[corners] @ np.array([1, 1j])).T
    area = np.abs(((b - a).conj() * (c - a)).imag) / 2
    longest = np.abs([b - a, c - b, a - c]).max(axis=0)
    kept = area * (longest <= 10 * np.median(longest))
    return np.bincount(corners.ravel(), np.repeat(kept / 3, 3), len(xy)).astype(float)


def otsu_threshold(values: Floats) -> float:
    """Find the split that leaves the most variance between its two sides."""
    ordered = np.sort(values)
    below = np.arange(1, len(ordered))
    between = np.cumsum(ordered - ordered.mean())[:-1] ** 2 / (below * (len(ordered) - below))
    return float(ordered[between.argmax() :][:2].mean())


def cortical_depth(xy: Floats) -> Depth:
    """Find each cell's depth from the two sparse edges of the cortex.

    Those are layer 1 and the white matter, and layer 1 contrasts more with what borders it.
    """
    areas = cell_areas(xy)
    nearest = KDTree(xy).query(xy, _SMOOTHING_NEIGHBOURS)[1]
    room = areas[nearest].mean(axis=1) + 1e-9
    is_sparse = room > otsu_threshold(np.sqrt(room)) ** 2
    if is_sparse.all() or not is_sparse.any():
        is_sparse = np.arange(len(xy)) == room.argmax()

    links = is_sparse[:, None] & is_sparse[nearest]
    graph = coo_array(
        (np.ones(links.sum()), (np.nonzero(links)[0], nearest[links])), (len(xy),) * 2
    )
    region = connected_components(graph, directed=False)[1]
    emptiness = np.bincount(region, is_sparse * areas * (room - np.median(room)))
    candidates = [r for r in np.argsort(-emptiness)[:2] if emptiness[r] >= 0.2 * emptiness.max()]
    borders = sorted(
        (
            _without_fringes(xy, is_sparse & (region == r))
            for r in candidates or [region[room.argmax()]]
        ),
        key=lambda members: _room_beside(xy, members, room) / room[members].mean(),
    )

    from_pia = _distance_to(xy, borders[0]) - _distance_to(xy, ~borders[0])
    is_bottom = borders[1] if len(borders) > 1 else from_pia >= np.quantile(from_pia, 0.95)
    from_bottom = _distance_to(xy, is_bottom) - _distance_to(xy, ~is_bottom)
    design = np.column_stack([xy - xy.mean(axis=0), np.ones(len(xy))])
    down = np.linalg.lstsq(design, from_pia)[0][:2]
    down /= np.hypot(*down) + 1e-12
    # Where the cortex is flat, a straight ruler is steadier than a ragged border.
    straight = design[:, :2] @ down
    top, bottom = np.quantile(straight, [0.002, 0.998])
    features = {
        "distance_to_sparse": _distance_to(xy, is_sparse),
        "distance_to_dense": _distance_to(xy, ~is_sparse),
        "depth": from_pia,
        "height": from_bottom,
        "thickness": from_pia + from_bottom,
        "relative_depth": from_pia / (np.abs(from_pia) + np.abs(from_bottom) + 1e-9),
        "straight_depth": straight - top,
        "relative_straight_depth": (straight - top) / (bottom - top + 1e-9),
    }
    return Depth(features, design[:, :2] @ [-down[1], down[0]])


def _without_fringes(xy: Floats, members: Mask) -> Mask:
    """Drop a region's thin arms: a slab thins towards its edges, which only look sparse."""
    inwards = _distance_to(xy, ~members) * members
    margin = _FRINGE_SHARE * inwards.max()
    body: Mask = members & (KDTree(xy[members & (inwards >= margin)]).query(xy)[0] <= margin)
    return body


def _room_beside(xy: Floats, members: Mask, room: Floats) -> float:
    """Find the room that a cell has in the tenth of the section that borders on a region."""
    distance = _distance_to(xy, members)[~members]
    return float(room[~members][distance <= np.quantile(distance, 0.1)].mean())


def _distance_to(xy: Floats, members: Mask) -> Floats:
    """Average the distances to the nearest few members, so that a stray one cannot spoil it."""
    if not members.any():
        return np.zeros(len(xy))
    few = list(range(1, min(_NEAREST_FEW, members.sum()) + 1))
    distance: Floats = KDTree(xy[members]).query(xy, few)[0].mean(axis=1)
    return distance
