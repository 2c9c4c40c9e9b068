"""From the peaks in one block to whole somata. A section has two axes here, and a volume three."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.cluster.hierarchy import DisjointSet
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from skimage.segmentation import watershed

from venmorph.core.types import Floats, Ints, Mask
from venmorph.tissue.somata.shapes import Ellipsoids

# In typical diameters: how far from its middle a soma may reach.
REACH = 4.0
# A body ends where it narrows to this share of its width. It fades at this share of its peaks.
_NECK = 0.88
_FADING = 0.8
# Peaks in one body are one soma if it is nearly an ellipsoid; or roughly, and does not fade.
_FULL = 0.96
_ROUGHLY_FULL = 0.9
_N_ROUNDS = 4
_N_RIVALS = 4


@dataclass(frozen=True)
class Outlines:
    soma_of_peak: Ints
    voxels: Ints
    soma_of_voxel: Ints


def outline(
    image: Floats, peaks: Floats, voxel_size: Floats, diameter_um: float, may_join: bool
) -> Outlines:
    """Outline the soma about each peak. `peaks` are in voxels, and somata are bright."""
    width = diameter_um / voxel_size
    at = tuple(np.round(peaks).astype(int).clip(0, np.array(image.shape) - 1).T)
    glow, is_inside = _foreground(image, at, width)
    depth = ndimage.distance_transform_edt(is_inside, voxel_size)
    bodies = _bodies(depth, voxel_size)
    n = len(peaks)
    voxels = np.argwhere(bodies)
    body_of_peak = bodies[at]
    points = voxels * voxel_size
    body = bodies[bodies > 0]

    soma_of_peak = np.arange(n)
    if may_join:
        pairs = KDTree(peaks * voxel_size).query_pairs(
            2 * REACH * diameter_um, output_type="ndarray"
        )
        pairs = pairs[body_of_peak[pairs[:, 0]] == body_of_peak[pairs[:, 1]]]
        # Its core leaves out the roots of any dendrites.
        whole, core = (
            Ellipsoids.of(points[part], body[part], body.max() + 1).fullness(voxel_size)
            for part in (body > 0, depth[bodies > 0] > diameter_um / 10)
        )
        fullness = np.maximum(whole, core)[body_of_peak[pairs[:, 0]]]
        is_even = _least_between(glow, peaks[pairs]) >= _FADING
        first, second = pairs[fullness >= np.where(is_even, _ROUGHLY_FULL, _FULL)].T
        links = coo_array((np.ones(len(first)), (first, second)), (n, n))
        soma_of_peak = connected_components(links, directed=False)[1]

    # A voxel goes to the nearest peak in its body. A body with none keeps its own, and is no soma.
    far = 100 * np.linalg.norm(image.shape * voxel_size)
    tree = KDTree(np.column_stack([peaks * voxel_size, far * body_of_peak]))
    nearest = tree.query(np.column_stack([points, far * body]))[1]
    owner = np.where(body_of_peak[nearest] == body, soma_of_peak[nearest], n + body)
    clumps = ndimage.label(is_inside)[0][bodies > 0]
    owner, is_kept = _shared_out(points, owner, clumps, voxel_size)
    is_kept &= owner < n
    return Outlines(soma_of_peak, voxels[is_kept], owner[is_kept])


def _foreground(image: Floats, at: tuple[Ints, ...], width: Floats) -> tuple[Floats, Mask]:
    """Find the height over the background, and where it passes half of the soma's own rim's."""

    def box(diameters: float) -> list[int]:
        return [2 * max(round(diameters * n / 2), 1) + 1 for n in width.tolist()]

    smooth = ndimage.gaussian_filter(image, width / 20)
    inner = ndimage.uniform_filter(smooth, box(0.4))[at]
    nearest = np.zeros(image.shape, np.int32)
    nearest[at] = np.arange(len(inner)) + 1
    nearest = (
        nearest[tuple(ndimage.distance_transform_edt(nearest == 0, 1 / width, False, True))] - 1
    )
    floor = ndimage.grey_opening(smooth, box(2.5))
    # The opening follows the background's dips. So take the mean of what lies near it.
    is_bare = (smooth - floor <= (inner - floor[at])[nearest] / 2).astype(np.float32)
    total, share = (ndimage.uniform_filter(x, box(2.5)) for x in (is_bare * smooth, is_bare))
    background = np.where(share > 0.05, total / np.maximum(share, 0.05), floor)
    glow = smooth - background
    least = np.maximum(
        ndimage.maximum_filter(glow, box(0.3)) / 2, (inner - background[at])[nearest] / 3
    )
    is_inside = glow > np.maximum(least, 0)
    # A Nissl stain leaves the nucleus pale.
    gaps = ndimage.label(~is_inside)[0]
    is_hole = (np.bincount(gaps.ravel()) < width.prod() / 2)[gaps] & (gaps > 0)
    is_inside |= is_hole
    is_inside[at] = True
    return glow, is_inside


def _least_between(field: Floats, ends: Floats) -> Floats:
    """Find the lowest value along each line, against a straight rise from end to end."""
    along = np.linspace(0, 1, 40)
    points = ends[:, :1] + along[:, None] * (ends[:, 1:] - ends[:, :1])
    values = ndimage.map_coordinates(field, np.moveaxis(points, -1, 0), order=1, mode="nearest")
    straight = values[:, :1] + along * (values[:, -1:] - values[:, :1])
    return np.asarray((values / np.maximum(straight, 1e-6)).min(axis=1))


def _bodies(depth: Floats, voxel_size: Floats) -> Ints:
    """Part the foreground at its necks. A convex body has none, however long it is."""
    depth = ndimage.gaussian_filter(depth, 0.5) * (depth > 0)
    is_top = (depth == ndimage.maximum_filter(depth, 3)) & (depth > 0)
    tops, n = ndimage.label(is_top, np.ones((3,) * depth.ndim))
    basins = watershed(-depth, tops, depth.ndim, mask=depth > 0)
    height = np.zeros(n + 1)
    passes = dict[tuple[int, int], float]()
    height[tops[is_top]] = depth[is_top]
    for axis in range(depth.ndim):
        names = np.moveaxis(basins, axis, 0)
        levels = np.moveaxis(depth, axis, 0)
        meets = (names[1:] != names[:-1]) & (names[1:] > 0) & (names[:-1] > 0)
        sides = names[1:][meets].tolist(), names[:-1][meets].tolist()
        for a, b, level in zip(
            *sides, ((levels[1:][meets] + levels[:-1][meets]) / 2).tolist(), strict=True
        ):
            passes[a, b] = max(passes.get((a, b), 0), level)
    joined = DisjointSet(range(n + 1))
    for (a, b), level in sorted(passes.items(), key=lambda item: -item[1]):
        lower, higher = sorted(height[[joined[a], joined[b]]])
        if level >= _NECK * lower - voxel_size.min() / 4:
            joined.merge(a, b)
            height[joined[a]] = higher
    return np.asarray(np.take([joined[basin] for basin in range(n + 1)], basins))


def _shared_out(points: Floats, owner: Ints, clump: Ints, voxel_size: Floats) -> tuple[Ints, Mask]:
    """Give each voxel to the ellipsoid of its clump that it fits best, and drop those far outside.

    A watershed alone gives a spindle's tip to any round soma that touches it.
    """
    names, first, owner = np.unique(owner, return_index=True, return_inverse=True)
    n_axes = points.shape[1]
    is_kept = np.ones(len(points), bool)
    centres = Ellipsoids.of(points, owner, len(names)).centre
    rivals = KDTree(centres).query(points, list(range(1, min(_N_RIVALS, len(names)) + 1)))[1]
    rivals = np.where(clump[first][rivals] == clump[:, None], rivals, owner[:, None])
    for _ in range(_N_ROUNDS):
        fitted = Ellipsoids.of(points[is_kept], owner[is_kept], len(names))
        inverse = np.linalg.inv((n_axes + 2) * fitted.spread + np.diag(voxel_size**2) / 4)
        radius = np.full(len(points), np.inf)
        for rival in (owner.copy(), *rivals.T):
            offset = points - fitted.centre[rival]
            own = np.einsum("ij,ijk,ik->i", offset, inverse[rival], offset)
            owner = np.where(own < radius, rival, owner)
            radius = np.minimum(own, radius)
        is_kept = radius < 1.4**2
    return names[owner], is_kept
