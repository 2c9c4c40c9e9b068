"""What each cell's nearest neighbours are like. No feature changes when a section is turned."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial import KDTree
from scipy.special import entr

from venmorph.core.types import Floats, Ints

SIZES = (50, 100, 250, 500, 1000)
_CHUNK = 500
_N_BINS = 8
_HULL_DIRECTIONS = np.exp(2j * np.pi * np.arange(24) / 24)


def neighbourhood_features(xy: Floats, shapes: dict[str, Floats]) -> dict[str, Floats]:
    """Describe the neighbours of each cell of one section.

    A section with fewer cells than a neighbourhood's size gives all that it has.
    """
    tree = KDTree(xy)
    points = (xy - xy.mean(axis=0)) @ np.array([1, 1j])
    spacing = tree.query(xy, 2)[0][:, 1]
    features: dict[str, Floats] = {"distance_min": spacing}
    for start in range(0, len(xy), _CHUNK):
        rows = slice(start, start + _CHUNK)
        # The nearest is the cell itself.
        distance, nearest = (a[:, 1:] for a in tree.query(xy[rows], min(SIZES[-1] + 1, len(xy))))
        offsets = (points[nearest] - points[rows, None]).astype(np.complex64)
        for size in SIZES:
            for name, values in _describe(distance[:, :size].astype(np.float32), offsets[:, :size]):
                features.setdefault(f"{name}_{size}", np.empty(len(xy), np.float32))[rows] = values
        for column, values in {"spacing": spacing, **shapes}.items():
            for name, found in _moments(values[nearest], column):
                features.setdefault(name, np.empty(len(xy), np.float32))[rows] = found
    for size in SIZES:
        # Clark and Evans: the mean gap to a nearest neighbour, against that of random points.
        by_chance = 0.5 * np.sqrt(features[f"hull_area_{size}"] / min(size, len(xy) - 1))
        features[f"nearest_neighbour_index_{size}"] = features[f"spacing_mean_{size}"] / (
            by_chance + 1e-9
        )
    return features | shapes


def _describe(distance: Floats, offsets: Floats) -> Iterator[tuple[str, Floats]]:
    mean = distance.mean(axis=1)
    furthest = distance[:, -1]
    deviation = distance.std(axis=1)
    standard = (distance - mean[:, None]) / (deviation[:, None] + 1e-9)
    yield "distance_mean", mean
    yield "distance_max", furthest
    yield "distance_deviation", deviation
    yield "distance_skewness", (standard * standard * standard).mean(axis=1)
    yield "distance_kurtosis", np.square(np.square(standard)).mean(axis=1)
    yield "distance_entropy", entr(_shares(distance / (furthest[:, None] + 1e-9))).sum(axis=1)

    # Angles count from the side where most neighbours lie, which turns with the section.
    heavy_side = offsets.mean(axis=1)
    turned = offsets * np.exp(-1j * np.angle(heavy_side))[:, None]
    sectors = _shares(np.angle(turned) / (2 * np.pi) + 0.5)
    yield "lopsidedness", np.abs(heavy_side) / (mean + 1e-9)
    yield "sector_shannon", entr(sectors).sum(axis=1)
    yield "sector_simpson", (sectors**2).sum(axis=1)

    # The outermost neighbours in 24 directions outline the convex hull, with no loop over cells.
    directions = np.array([_HULL_DIRECTIONS.real, _HULL_DIRECTIONS.imag], np.float32).T
    outermost: Ints = (directions @ np.stack([turned.real, turned.imag], axis=1)).argmax(axis=2)
    hull = np.take_along_axis(turned, outermost, axis=1)
    following = np.roll(hull, -1, axis=1)
    yield "hull_area", (hull.conj() * following).imag.sum(axis=1).clip(min=0) / 2
    yield "hull_perimeter", np.abs(following - hull).sum(axis=1)


def _moments(values: Floats, column: str) -> Iterator[tuple[str, Floats]]:
    """Yield the mean and deviation of a quantity over the neighbours that have it."""
    is_known = ~np.isnan(values)
    known = np.where(is_known, values, 0)
    for size in SIZES:
        with np.errstate(invalid="ignore"):
            n = is_known[:, :size].sum(axis=1)
            mean, square = ((known[:, :size] ** power).sum(axis=1) / n for power in (1, 2))
        yield f"{column}_mean_{size}", mean
        yield f"{column}_deviation_{size}", np.sqrt(np.abs(square - mean**2))


def _shares(fractions: Floats) -> Floats:
    """Sort each row of values from 0 to 1 into eight equal bins, and return the share in each."""
    bins = np.minimum((fractions * _N_BINS).astype(int), _N_BINS - 1)
    counts = np.bincount(
        (bins + _N_BINS * np.arange(len(bins))[:, None]).ravel(), minlength=_N_BINS * len(bins)
    )
    shares: Floats = counts.reshape(-1, _N_BINS) / fractions.shape[1]
    return shares
