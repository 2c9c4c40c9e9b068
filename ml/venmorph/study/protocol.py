"""The study's protocol: balanced subsamples, cross-validation, and random sets of ten variables."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.random import Generator
from scipy.stats import rankdata
from sklearn.inspection import permutation_importance

from venmorph.core.parallel import in_processes
from venmorph.core.types import Floats, Ints, Mask
from venmorph.study import variables
from venmorph.training.estimators import TABLE_MODELS
from venmorph.training.folds import folds_of
from venmorph.training.study_table import StudyTable

CLASS_SIZE = 50
SET_SIZE = 10
# Cross-validation costs seven fits, and its mean settles sooner, since it tests all 100 cells.
CROSS_VALIDATE_EVERY = 5
SCHEMES = ("paper_protocol", "two_fold", "five_fold")


@dataclass(frozen=True)
class Repeat:
    """One subsample.

    Attributes
    ----------
    right
        For each scheme, by model and cell: 1 right, 0 wrong, -1 not tested.
    ranks
        By model and variable: 1 for the most important of the ten drawn, NaN if not drawn.
    """

    right: dict[str, Ints]
    ranks: Floats


def balanced_sample(is_ven: Mask, allowed: Mask, rng: Generator) -> Ints:
    """Draw up to 50 cells of each class, as many of one as of the other."""
    classes = [np.flatnonzero(allowed & (is_ven == wanted)) for wanted in (False, True)]
    size = min(CLASS_SIZE, *(len(members) - 1 for members in classes))
    return np.concatenate([rng.choice(members, size, replace=False) for members in classes])


def called_ven(features: Floats, is_ven: Mask, train: Ints, test: Ints | Mask, seed: int) -> Mask:
    """Fit each model, and say which tested cells it calls a VEN."""
    fitted = (model(seed).fit(features[train], is_ven[train]) for model in TABLE_MODELS.values())
    return np.array([model.predict(features[test]) for model in fitted])


def run_repeats(table: StudyTable, is_ven: Mask, n_repeats: int, seed: int) -> Iterator[Repeat]:
    leading, every = (variables.matrix(table, v) for v in (variables.LEADING, variables.ALL))
    return in_processes(
        partial(_repeat, leading, every, is_ven, seed), range(n_repeats), n_repeats // 2
    )


def _repeat(leading: Floats, every: Floats, is_ven: Mask, seed: int, number: int) -> Repeat:
    rng = np.random.default_rng((seed, number))
    sample = balanced_sample(is_ven, np.ones(len(is_ven), bool), rng)
    splits = {"paper_protocol": [(sample, np.setdiff1d(np.arange(len(is_ven)), sample))]}
    if number % CROSS_VALIDATE_EVERY == 0:
        for scheme, n_folds in (("two_fold", 2), ("five_fold", 5)):
            folds = folds_of(is_ven[sample].astype(str), n_folds, number)
            splits[scheme] = [
                (sample[folds != fold], sample[folds == fold]) for fold in np.unique(folds)
            ]
    right = {scheme: np.full((len(TABLE_MODELS), len(is_ven)), -1, np.int8) for scheme in splits}
    for scheme, pairs in splits.items():
        for train, test in pairs:
            right[scheme][:, test] = (
                called_ven(leading, is_ven, train, test, number) == is_ven[test]
            )
    return Repeat(dict(right), rank_variables(every[sample], is_ven[sample], rng, number))


def rank_variables(features: Floats, is_ven: Mask, rng: Generator, seed: int) -> Floats:
    """Rank ten variables by how much shuffling each one raises the model's squared error.

    The study used each R package's own measure. One measure for all six makes them comparable.
    """
    drawn = rng.choice(features.shape[1], SET_SIZE, replace=False)
    rows = features[:, drawn]
    ranks = np.full((len(TABLE_MODELS), features.shape[1]), np.nan)
    for of_model, model in zip(ranks, TABLE_MODELS.values(), strict=True):
        found = permutation_importance(
            model(seed).fit(rows, is_ven),
            rows,
            is_ven,
            scoring="neg_brier_score",
            n_repeats=1,
            random_state=seed,
        )
        of_model[drawn] = rankdata(-found.importances_mean)
    return ranks
