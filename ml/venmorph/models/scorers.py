"""Fitted two-class models as plain arrays: what is saved, and all that serving needs."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit, ndtr

from venmorph.core.types import Floats, Ints

# Each link, by the name of the scale on which the leaves add up.
_LINKS: dict[str, Callable[[Floats], Floats]] = {
    "probability": lambda total: np.clip(total, 0, 1),
    "log_odds": expit,
    "probit": ndtr,
}


class Tree(NamedTuple):
    """One decision tree, root first. A row goes left if its feature is at most the threshold."""

    left: list[int]
    """-1 at a leaf."""
    right: list[int]
    feature: list[int]
    threshold: list[float]
    value: list[float]
    cover: list[float]
    """How much of the training data reaches each node."""


class _Leaves(NamedTuple):
    """A column for each leaf and a row for each feature on its path; and a quadrature for them."""

    feature: Ints
    passing: Floats
    lower: Floats
    upper: Floats
    value: Floats
    points: Floats
    weights: Floats


@dataclass(frozen=True)
class TreeSum:
    """A sum of trees through a link, averaged over posterior draws where there are several.

    Each leaf is a box, `lower < x <= upper`. `passing` is, for each feature, the share of the
    training data that the splits on that feature send towards the leaf.
    """

    lower: Floats
    upper: Floats
    passing: Floats
    value: Floats
    draw: Ints
    offset: float
    scale: str

    @classmethod
    def of(
        cls, draws: Iterable[Iterable[Tree]], n_features: int, offset: float, scale: str
    ) -> Self:
        leaves = [
            (*leaf, draw)
            for draw, trees in enumerate(draws)
            for tree in trees
            for leaf in _leaves(tree, n_features)
        ]
        lower, upper, passing, value, draw = (np.array(part) for part in zip(*leaves, strict=True))
        return cls(lower, upper, passing, value, draw, offset, scale)

    def probability(self, rows: Floats) -> Floats:
        rows = rows.astype(np.float32)
        inside = np.ones((len(rows), len(self.value)), bool)
        for feature, lower, upper in zip(self._splits[1], *self._bounds, strict=True):
            values = rows.take(feature, axis=1)
            inside &= (values > lower) & (values <= upper)
        totals = np.add.reduceat(inside * self.value, self._draw_starts, axis=1)
        mean: Floats = self.link(totals + self.offset).mean(axis=1)
        return mean

    def link(self, total: Floats) -> Floats:
        """Turn a sum of leaves into the probability that it stands for."""
        return _LINKS[str(self.scale)](total)

    def shap(self, row: Floats) -> tuple[float, Floats]:
        """Find the expected score, and the exact path-dependent SHAP value of each feature.

        A leaf's game is a product with one factor for each feature, so each Shapley value is the
        integral of a polynomial over [0, 1], which Gauss-Legendre quadrature gives exactly.
        """
        row = row.astype(np.float32)
        values = np.zeros(len(row))
        for leaves in self._by_depth:
            x = row.take(leaves.feature)
            gain = ((x > leaves.lower) & (x <= leaves.upper)) - leaves.passing
            factors = np.maximum(leaves.passing + gain * leaves.points[:, None, None], 1e-300)
            whole = leaves.weights[:, None] * factors.prod(axis=1)
            shares = (whole[:, None] / factors).sum(axis=0) * gain * leaves.value
            values += np.bincount(leaves.feature.ravel(), shares.ravel(), len(row))
        return self._expected, values

    @cached_property
    def _expected(self) -> float:
        return float(self.offset + self.passing.prod(axis=1) @ self.value / len(self._draw_starts))

    @cached_property
    def _by_depth(self) -> list[_Leaves]:
        """The leaves, grouped by the length of their paths, since short ones need less work."""
        (_, feature, passing) = self._splits
        (lower, upper) = self._bounds
        n_points = (np.isfinite(lower) | np.isfinite(upper)).sum(axis=0) // 2 + 1
        groups = []
        for n in np.unique(n_points).tolist():
            is_own = n_points == n
            points, weights = np.polynomial.legendre.leggauss(n)
            own = np.s_[: 2 * n - 1, is_own]
            value = self.value[is_own] / len(self._draw_starts)
            groups.append(
                _Leaves(
                    feature[own].copy(),
                    passing[own].copy(),
                    lower[own].copy(),
                    upper[own].copy(),
                    value,
                    (points + 1) / 2,
                    weights / 2,
                )
            )
        return groups

    @cached_property
    def _bounds(self) -> tuple[Floats, Floats]:
        """The lower and upper bounds of the features in `_splits` alone."""
        leaf, feature, _ = self._splits
        return self.lower[leaf, feature], self.upper[leaf, feature]

    @cached_property
    def _draw_starts(self) -> Ints:
        return np.flatnonzero(np.diff(self.draw, prepend=-1))

    @cached_property
    def _splits(self) -> tuple[Ints, Ints, Floats]:
        """The features on each leaf's path, padded with others, whose factor is always 1."""
        is_used = np.isfinite(self.lower) | np.isfinite(self.upper)
        feature = np.argsort(~is_used, axis=1)[:, : max(is_used.sum(axis=1).max(), 1)].T.copy()
        leaf = np.arange(len(self.value))
        return leaf, feature, self.passing[leaf, feature]


def _leaves(tree: Tree, n_features: int) -> Iterable[tuple[Floats, Floats, Floats, float]]:
    open_nodes = [
        (0, np.full(n_features, -np.inf), np.full(n_features, np.inf), np.ones(n_features))
    ]
    while open_nodes:
        node, lower, upper, passing = open_nodes.pop()
        if tree.left[node] < 0:
            yield lower, upper, passing, tree.value[node]
            continue
        feature = tree.feature[node]
        threshold = tree.threshold[node]
        left = tree.left[node]
        right = tree.right[node]
        both = tree.cover[left] + tree.cover[right]
        share = tree.cover[left] / both if both else 0.5
        below = upper.copy()
        above = lower.copy()
        below[feature] = min(upper[feature], threshold)
        above[feature] = max(lower[feature], threshold)
        for child, box, part in ((left, (lower, below), share), (right, (above, upper), 1 - share)):
            narrowed = passing.copy()
            narrowed[feature] *= part
            open_nodes.append((child, *box, narrowed))


@dataclass(frozen=True)
class KernelSum:
    """Gaussian kernels on standardised features, through a logistic link."""

    mean: Floats
    deviation: Floats
    support: Floats
    weight: Floats
    gamma: float
    offset: float

    def probability(self, rows: Floats) -> Floats:
        x = (rows - self.mean) / self.deviation
        support, support_squared = self._support
        # A matrix product would wake BLAS's threads, which then keep the other cores busy.
        products = np.einsum("rf,fs->rs", x, support)
        distance = (x**2).sum(axis=1)[:, None] - 2 * products + support_squared
        probability: Floats = expit(np.exp(-self.gamma * distance) @ self.weight + self.offset)
        return probability

    @cached_property
    def _support(self) -> tuple[Floats, Floats]:
        """The support vectors as columns, and the square of each one's length."""
        columns = self.support.T.astype(float, order="C")
        return columns, (columns**2).sum(axis=0)


@dataclass(frozen=True)
class HingeSum:
    """Terms `max(0, sign * (x - knot))`, or plain `x` where sign is 0, through a logistic link."""

    feature: Ints
    knot: Floats
    sign: Floats
    weight: Floats
    offset: float

    def terms(self, rows: Floats) -> Floats:
        x = rows[:, self.feature]
        return np.where(self.sign == 0, x, np.maximum(0, self.sign * (x - self.knot)))

    def probability(self, rows: Floats) -> Floats:
        probability: Floats = expit(self.terms(rows) @ self.weight + self.offset)
        return probability


Scorer = TreeSum | KernelSum | HingeSum
