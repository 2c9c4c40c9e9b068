"""Cross-validation: how cells are parted into folds, and the table models' votes on each."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from venmorph.core.parallel import in_processes
from venmorph.core.types import Floats, Ints, Mask
from venmorph.models.table import TABLE_MODELS
from venmorph.training.study_table import Names
from venmorph.training.tables import fit_table_models


def stratified_folds(strata: Names, n_folds: int, seed: int) -> Ints:
    """Each cell's fold. Every stratum is dealt round the folds like cards."""
    shuffled = np.random.default_rng(seed).permutation(len(strata))
    folds = np.empty(len(strata), int)
    folds[shuffled[np.argsort(strata[shuffled], kind="stable")]] = np.arange(len(strata)) % n_folds
    return folds


def grouped_folds(labels: Names, groups: Names, n_folds: int, seed: int) -> Ints:
    """Each cell's fold, with no group in two. Groups are dealt by their commonest label."""
    names, group_of = np.unique(groups, return_inverse=True)
    classes, class_of = np.unique(labels, return_inverse=True)
    counts = np.zeros((len(names), len(classes)), int)
    np.add.at(counts, (group_of, class_of), 1)
    return stratified_folds(classes[counts.argmax(axis=1)], n_folds, seed)[group_of]


def out_of_fold(
    features: Floats, labels: Names, groups: Names, plans: Sequence[Ints]
) -> list[dict[str, Floats]]:
    """For each plan of folds, each model's probabilities for unseen cells, by sorted class."""
    n_classes = len(set(labels))
    votes: list[dict[str, Floats]] = [
        {name: np.zeros((len(labels), n_classes)) for name in TABLE_MODELS} for _ in plans
    ]
    tasks = [(seed, plan == fold) for seed, plan in enumerate(plans) for fold in np.unique(plan)]
    found = in_processes(partial(_vote_on, features, labels, groups), tasks)
    for (seed, held_out), of_fold in zip(tasks, found, strict=True):
        for name, probabilities in of_fold.items():
            votes[seed][name][held_out] = probabilities
    return votes


def _vote_on(
    features: Floats, labels: Names, groups: Names, task: tuple[int, Mask]
) -> dict[str, Floats]:
    seed, held_out = task
    classes, seen = np.unique(labels), np.unique(labels[~held_out])
    # A class that only the held-out fold has was never learned, and gets no vote.
    to_all_classes = (seen[:, None] == classes).astype(float)
    if len(seen) == 1:
        return dict.fromkeys(TABLE_MODELS, np.repeat(to_all_classes, held_out.sum(), axis=0))
    models = fit_table_models(features[~held_out], labels[~held_out], groups[~held_out], seed)
    return {
        name: m.predict_proba(features[held_out]) @ to_all_classes for name, m in models.items()
    }
