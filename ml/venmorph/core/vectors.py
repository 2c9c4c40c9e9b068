"""Geometry on arrays that hold one point or vector in each row."""

import numpy as np

from venmorph.core.types import Floats, Ints


def rows_at(points: Floats, rows: Ints) -> Floats:
    """Return `points[rows]`, but quickly, and with each coordinate still in its own column."""
    return points.T.take(rows, axis=1).T


def norm(vectors: Floats) -> Floats:
    """Find the length of each row."""
    lengths: Floats = np.sqrt(dot(vectors, vectors))
    return lengths


def dot(first: Floats, second: Floats) -> Floats:
    """Find the dot product of each pair of rows."""
    products: Floats = np.einsum("ij,ij->i", first, second)
    return products


def angles_deg(first: Floats, second: Floats) -> Floats:
    """Find the angle between each pair of rows. It is NaN where either row is all zeros."""
    scale = norm(first) * norm(second)
    cosine = dot(first, second) / np.where(scale > 0, scale, np.nan)
    angles: Floats = np.degrees(np.arccos(cosine.clip(-1, 1)))
    return angles


def without_nan(values: Floats) -> Floats:
    return values[~np.isnan(values)]


def median(values: Floats) -> float:
    """Find the median, without the checks that are most of `np.median`'s time on one cell."""
    ordered = np.sort(values)
    return float(ordered[(len(values) - 1) // 2] + ordered[len(values) // 2]) / 2
