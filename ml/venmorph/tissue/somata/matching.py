"""Score found centres against true ones."""

from typing import Self

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import min_weight_full_bipartite_matching
from scipy.spatial import KDTree

from venmorph.core.types import Floats, Ints, Mask, Record


class Score(Record):
    """A measure with nothing to divide by is null."""

    true_positives: int
    false_positives: int
    false_negatives: int
    precision: float | None
    recall: float | None
    f1: float | None

    @classmethod
    def of(cls, hits: int, extra: int, missed: int) -> Self:
        return cls(
            true_positives=hits,
            false_positives=extra,
            false_negatives=missed,
            precision=hits / (hits + extra) if hits + extra else None,
            recall=hits / (hits + missed) if hits + missed else None,
            f1=2 * hits / (2 * hits + extra + missed) if hits + extra + missed else None,
        )


def match(found: Floats, truth: Floats, tolerance: float) -> tuple[Ints, Ints]:
    """Make as many pairs within the tolerance as there can be, and of those the shortest."""
    n = len(found)
    if not (n and len(truth)):
        return np.empty(0, int), np.empty(0, int)
    near = KDTree(found).sparse_distance_matrix(KDTree(truth), tolerance, output_type="ndarray")
    # Each found centre also has a stand-in of its own, dearer than any chain of real pairs.
    cost = np.concatenate([near["v"] + 1, np.full(n, (tolerance + 1) * (n + 1))])
    rows = np.concatenate([near["i"], np.arange(n)]).astype(np.int32)
    columns = np.concatenate([near["j"], len(truth) + np.arange(n)]).astype(np.int32)
    first, second = min_weight_full_bipartite_matching(coo_array((cost, (rows, columns))).tocsr())
    return first[second < len(truth)], second[second < len(truth)]


def tally(found: Floats, truth: Floats, tolerance: float, inner: Floats | None = None) -> Ints:
    """Count the hits, the extra centres and the missed ones, within the box of two corners `inner`.

    Matching comes before the border is dropped, so a pair astride its edge is not two errors.
    """

    def is_inside(points: Floats) -> Mask:
        return (
            np.ones(len(points), bool)
            if inner is None
            else ((points >= inner[0]) & (points <= inner[1])).all(axis=1)
        )

    first, second = match(found, truth, tolerance)
    hits = is_inside(truth[second]).sum()
    return np.array(
        [hits, is_inside(np.delete(found, first, axis=0)).sum(), is_inside(truth).sum() - hits]
    )
