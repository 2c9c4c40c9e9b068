"""How good a set of predictions is, with intervals that hold for few cells too."""

import numpy as np
from sklearn import metrics

from venmorph.core.types import Floats, Ints, Mask, Names, Record
from venmorph.labels import UNDETERMINED
from venmorph.stats.donors import Estimate, wilson

_N_BINS = 10


class CalibrationBin(Record):
    """The cells whose label's score fell in one range."""

    n: int
    mean_score: float
    share_right: float


class Scores(Record):
    """How well some cells were labelled.

    `confusion` has a row for each true class and a column for each label given.
    """

    overall: dict[str, Estimate]
    by_class: dict[str, dict[str, Estimate]]
    confusion: list[list[int]]
    calibration: list[CalibrationBin]


def score(
    truth: Names, called: Names, probabilities: Floats, classes: list[str], groups: Names | None
) -> Scores:
    """Score some labels.

    Each measure is made of means of values from 0 to 1, and gets Wilson's interval.

    A bootstrap would call four right answers out of four certain. Given `groups`, each cell counts
    for less by as much as the groups differ in accuracy.
    """
    is_right = truth == called
    is_class = truth[:, None] == np.array(classes)
    worth = 1.0 if groups is None else _worth_of_a_cell(is_right, groups)
    confusion = metrics.confusion_matrix(truth, called, labels=classes)
    hits = confusion.diagonal()
    actual = confusion.sum(axis=1)
    given = confusion.sum(axis=0)

    def share(total: float, n: float) -> Estimate:
        return wilson(total / n, n * worth) if n else Estimate()

    by_class = {}
    for k, label in enumerate(classes):
        overlap = share(hits[k], actual[k] + given[k] - hits[k]).model_dump(exclude_none=True)
        # The area's variance is at most that of a share of the smaller side's cells.
        smaller = min(actual[k], len(truth) - actual[k])
        area = smaller and metrics.roc_auc_score(is_class[:, k], probabilities[:, k])
        by_class[label] = {
            "precision": share(hits[k], given[k]),
            "recall": share(hits[k], actual[k]),
            "f1": Estimate(**{bound: 2 * x / (1 + x) for bound, x in overlap.items()}),
            "roc_auc": share(area * smaller, smaller),
        }

    own_score = (probabilities * (called[:, None] == np.array(classes))).sum(axis=1)
    place = np.minimum((own_score * _N_BINS).astype(int), _N_BINS - 1)
    bins = [
        CalibrationBin(n=on.sum(), mean_score=own_score[on].mean(), share_right=is_right[on].mean())
        for on in ((place == i) & (own_score > 0) for i in np.unique(place[own_score > 0]))
    ]
    squared_errors = share(((probabilities - is_class) ** 2).sum() / 2, len(truth))
    return Scores(
        overall={
            "accuracy": share(is_right.sum(), len(truth)),
            "balanced_accuracy": balanced_accuracy(hits[actual > 0], actual[actual > 0], worth),
            "brier_score": Estimate(**{bound: 2 * x for bound, x in squared_errors}),
            "calibration_error": share(
                sum(b.n * abs(b.mean_score - b.share_right) for b in bins), len(truth)
            ),
        },
        by_class={
            label: by_class[label]
            for k, label in enumerate(classes)
            if actual[k] or (given[k] and label != UNDETERMINED)
        },
        confusion=confusion.tolist(),
        calibration=bins,
    )


def balanced_accuracy(hits: Ints, sizes: Ints, worth: float = 1.0) -> Estimate:
    """Average the classes' recalls. Their intervals combine by squaring and adding."""
    recalls = [wilson(k / n, n * worth) for k, n in zip(hits, sizes, strict=True)]
    mean, low, high = np.array([(r.mean, r.low, r.high) for r in recalls]).T / len(recalls)
    below, above = np.linalg.norm([mean - low, high - mean], axis=1)
    return Estimate(mean=mean.sum(), low=mean.sum() - below, high=mean.sum() + above)


def _worth_of_a_cell(is_right: Mask, groups: Names) -> float:
    """Find one over the design effect. Where no group errs, each group counts as a single cell."""
    group_of = np.unique(groups, return_inverse=True)[1]
    accuracy = is_right.mean()
    excess = np.bincount(group_of, is_right - accuracy)
    spread = excess @ excess * len(excess) / (len(excess) - 1)
    worth = len(is_right) * accuracy * (1 - accuracy) / spread if spread > 1e-9 else 0
    return float(np.clip(worth, len(excess) / len(is_right), 1))
