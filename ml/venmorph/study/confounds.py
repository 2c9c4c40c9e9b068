"""Do the study's models know the cell, or the lab that traced it?"""

from functools import partial
from typing import Any

import numpy as np

from venmorph.core.parallel import in_processes
from venmorph.core.types import Floats, Ints, Mask
from venmorph.study import variables
from venmorph.study.protocol import balanced_sample, called_ven
from venmorph.training.estimators import TABLE_MODELS
from venmorph.training.evaluation import label_from_group
from venmorph.training.folds import folds_of
from venmorph.training.study_table import StudyTable

MAX_REPEATS = 10


def lab_confounds(table: StudyTable, is_ven: Mask, n_repeats: int, seed: int) -> dict[str, Any]:
    """Test how much of the accuracy comes from the labs.

    Every test trains on balanced subsamples, as the study does.
    """
    labs = table.archives
    leading, tracing = (
        variables.matrix(table, v) for v in (variables.LEADING, variables.TRACING_ONLY)
    )
    seeds = range(seed, seed + min(n_repeats, MAX_REPEATS))
    strata = np.char.add(table.labels, labs)

    def held_out(features: Floats, plans: list[Ints]) -> Mask:
        tasks = list(zip(seeds, plans, strict=True))
        return np.array(list(in_processes(partial(_right_when_held_out, features, is_ven), tasks)))

    random_folds = [folds_of(strata, 5, s) for s in seeds]
    mixed = held_out(leading, random_folds)
    unseen = held_out(leading, [np.unique(labs, return_inverse=True)[1]] * len(seeds))
    has_both = [lab for lab in np.unique(labs).tolist() if len(set(is_ven[labs == lab])) == 2]
    everything = np.ones(len(labs), bool)
    groups = sorted(set(zip(labs.tolist(), table.labels.tolist(), strict=True)))
    members = {group: (labs == group[0]) & (table.labels == group[1]) for group in groups}
    return {
        "confound_repeats": len(seeds),
        "lab_only_rule": {"balanced_accuracy": label_from_group(table.labels, labs)},
        "all_labs_mixed": _balanced(mixed, is_ven, everything),
        "tracing_variables_only": _balanced(held_out(tracing, random_folds), is_ven, everything),
        "within_lab": {lab: _balanced(mixed, is_ven, labs == lab) for lab in has_both},
        "leave_one_lab_out": _balanced(unseen, is_ven, everything),
        "recall_in_unseen_lab": [
            {"lab": lab, "label": label, "n": int(on.sum())}
            | dict(zip(TABLE_MODELS, unseen[:, :, on].mean(axis=(0, 2)), strict=True))
            for (lab, label), on in members.items()
        ],
    }


def _right_when_held_out(features: Floats, is_ven: Mask, task: tuple[int, Ints]) -> Mask:
    seed, folds = task
    rng = np.random.default_rng(seed)
    calls = np.zeros((len(TABLE_MODELS), len(is_ven)), bool)
    for test in (folds == fold for fold in np.unique(folds)):
        if min(is_ven[~test].sum(), (~is_ven[~test]).sum()) < 3:
            calls[:, test] = is_ven[~test].sum() > (~is_ven[~test]).sum()  # Only one class is left.
        else:
            calls[:, test] = called_ven(
                features, is_ven, balanced_sample(is_ven, ~test, rng), test, seed
            )
    right: Mask = calls == is_ven
    return right


def _balanced(right: Mask, is_ven: Mask, on: Mask) -> dict[str, dict[str, float]]:
    recalls = [right[:, :, on & (is_ven == wanted)].mean(axis=(0, 2)) for wanted in (False, True)]
    return {
        name: {"balanced_accuracy": value}
        for name, value in zip(TABLE_MODELS, np.mean(recalls, axis=0), strict=True)
    }
