"""How good a set of predictions is, with bootstrap intervals."""

import numpy as np
from scipy.stats import rankdata

from venmorph.core.types import Floats, Ints, Record
from venmorph.stats.donors import Estimate

_N_DRAWS = 1000
_N_BINS = 5


class CalibrationBin(Record):
    """The cells whose winning score fell in one range."""

    n: int
    mean_score: float
    share_right: float


class Scores(Record):
    """`confusion` has a row for each true class and a column for each predicted one."""

    overall: dict[str, Estimate]
    by_class: dict[str, dict[str, Estimate]]
    confusion: list[list[int]]
    calibration: list[CalibrationBin]


def score(truth: Ints, probabilities: Floats, classes: list[str], units: Ints) -> Scores:
    """`units` numbers what is resampled whole: each cell, or each lab or donor."""
    rng = np.random.default_rng(0)
    members = [np.flatnonzero(units == unit) for unit in np.unique(units)]
    resamples = (
        np.concatenate([members[i] for i in rng.integers(len(members), size=len(members))])
        for _ in range(_N_DRAWS)
    )
    point = _metrics(truth, probabilities)
    draws = [_metrics(truth[rows], probabilities[rows]) for rows in resamples]

    def estimate(name: str, k: int) -> Estimate:
        values = np.array([draw[name][k] for draw in draws])
        if np.isnan(point[name][k]):
            return Estimate()
        low, high = np.percentile(values[~np.isnan(values)], [2.5, 97.5])
        return Estimate(mean=point[name][k], low=low, high=high)

    return Scores(
        overall={name: estimate(name, 0) for name, values in point.items() if len(values) == 1},
        by_class={
            label: {name: estimate(name, k) for name, values in point.items() if len(values) > 1}
            for k, label in enumerate(classes)
        },
        confusion=_confusion(truth, probabilities).tolist(),
        calibration=[
            CalibrationBin(n=n, mean_score=total / n, share_right=right / n)
            for n, total, right in _bins(truth, probabilities).T
            if n
        ],
    )


def _confusion(truth: Ints, probabilities: Floats) -> Ints:
    n = probabilities.shape[1]
    return np.bincount(truth * n + probabilities.argmax(axis=1), minlength=n * n).reshape(n, n)


def _bins(truth: Ints, probabilities: Floats) -> Floats:
    """For each range of the winning score: the cells, their summed score, and those right."""
    best, chance = probabilities.max(axis=1), 1 / probabilities.shape[1]
    place = np.clip(((best - chance) / (1 - chance) * _N_BINS).astype(int), 0, _N_BINS - 1)
    weights = (np.ones(len(best)), best, probabilities.argmax(axis=1) == truth)
    return np.array([np.bincount(place, w, _N_BINS) for w in weights])


def _metrics(truth: Ints, probabilities: Floats) -> dict[str, Floats]:
    """One value for the whole, or one for each class; NaN where a class is absent."""
    confusion = _confusion(truth, probabilities)
    hits, actual, called = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
    is_class = truth[:, None] == np.arange(len(hits))
    rank_sums = (rankdata(probabilities, axis=0) * is_class).sum(axis=0)
    _, summed_scores, n_right = _bins(truth, probabilities)
    with np.errstate(invalid="ignore", divide="ignore"):
        return {
            "accuracy": np.array([hits.sum() / len(truth)]),
            "balanced_accuracy": np.array([np.nanmean(hits / actual)]),
            "brier_score": np.array([((probabilities - is_class) ** 2).sum(axis=1).mean()]),
            "calibration_error": np.array([np.abs(summed_scores - n_right).sum() / len(truth)]),
            "precision": hits / called,
            "recall": hits / actual,
            "f1": 2 * hits / (actual + called),
            "roc_auc": (rank_sums - actual * (actual + 1) / 2) / (actual * (len(truth) - actual)),
        }
