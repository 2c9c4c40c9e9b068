"""Boil the repeats down to accuracies, rankings and the cells that are missed."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import combinations
from typing import Any

import numpy as np
from scipy.stats import mannwhitneyu, spearmanr

from venmorph.core.types import Floats, Mask
from venmorph.io.sheets import Sheet, column_key
from venmorph.stats.raters import fleiss_kappa
from venmorph.study import variables
from venmorph.study.protocol import SCHEMES, Repeat
from venmorph.training.estimators import TABLE_MODELS
from venmorph.training.study_table import StudyTable

MISSED_BY = 5
Summary = dict[str, Any]


def summarise(repeats: Iterable[Repeat], table: StudyTable, is_ven: Mask) -> Summary:
    accuracies: dict[str, list[Floats]] = defaultdict(list)
    n_wrong, n_tested = np.zeros((2, len(TABLE_MODELS), len(is_ven)))
    ranks = []
    for repeat in repeats:
        ranks.append(repeat.ranks)
        for scheme, right in repeat.right.items():
            tested = right[0] >= 0
            recalls = [
                right[:, tested & (is_ven == wanted)].mean(axis=1) for wanted in (False, True)
            ]
            accuracies[scheme].append(
                np.array([right[:, tested].mean(axis=1), np.mean(recalls, axis=0)])
            )
            n_wrong += right == 0
            n_tested += tested
    n_models_wrong = (n_wrong > n_tested / 2).sum(axis=0)
    return {
        **{scheme: _accuracy(np.array(accuracies[scheme])) for scheme in SCHEMES},
        "importance": _importance(np.array(ranks)),
        "missed": _missed(table, is_ven, n_models_wrong),
    }


def _accuracy(by_repeat: Floats) -> Summary:
    low, high = np.percentile(by_repeat[:, 0], [2.5, 97.5], axis=0)
    accuracy, balanced = by_repeat.mean(axis=0)
    return {
        name: {
            "accuracy": accuracy[i],
            "balanced_accuracy": balanced[i],
            "low": low[i],
            "high": high[i],
            "published": variables.PUBLISHED_ACCURACY[name],
            "repeats": len(by_repeat),
        }
        for i, name in enumerate(TABLE_MODELS)
    }


def _importance(ranks: Floats) -> Summary:
    was_drawn = np.isfinite(ranks[:, 0]).sum(axis=0) > 0
    names = [name for name, drawn in zip(variables.ALL, was_drawn, strict=True) if drawn]
    by_model = dict(zip(TABLE_MODELS, np.nanmean(ranks[:, :, was_drawn], axis=0), strict=True))
    overall = np.mean(list(by_model.values()), axis=0)
    return {
        "mean_rank": {names[i]: overall[i] for i in np.argsort(overall)},
        "by_model": {
            model: dict(zip(names, mean, strict=True)) for model, mean in by_model.items()
        },
        "model_agreement": {
            f"{a} / {b}": _spearman(by_model[a], by_model[b])[0]
            for a, b in combinations(by_model, 2)
        },
    }


def _missed(table: StudyTable, is_ven: Mask, n_models_wrong: Floats) -> Summary:
    """Describe the cells that the models get wrong.

    A model gets a cell wrong if it does so in more than half of the times that it is tested.
    """
    is_missed = n_models_wrong >= MISSED_BY
    values = variables.matrix(table, variables.ALL)
    by_class = {}
    for label, members in (("von_economo", is_ven), ("pyramidal", ~is_ven)):
        missed = values[members & is_missed]
        rest = values[members & ~is_missed]
        tests = []
        if len(missed) and len(rest):
            p = np.minimum(
                np.nan_to_num(mannwhitneyu(missed, rest).pvalue, nan=1) * len(variables.ALL), 1
            )
            rows = zip(
                variables.ALL, np.median(missed, axis=0), np.median(rest, axis=0), p, strict=True
            )
            keys = ("variable", "missed", "rest", "p_bonferroni")
            tests = [dict(zip(keys, row, strict=True)) for row in rows]
        by_class[label] = {
            "cells": table.names[members & is_missed].tolist(),
            "n_rest": len(rest),
            "tests": sorted(tests, key=lambda test: test["p_bonferroni"]),
        }
    theirs = {
        str(n): int(k)
        for n, k in zip(table.names, n_models_wrong, strict=True)
        if n in variables.ALWAYS_MISSED
    }
    return {"by_class": by_class, "models_wrong_on_the_studys_four": theirs}


def agreement_with_experts(mean_rank: dict[str, float], experts: Sheet) -> Summary:
    """Compare the models' ranking of variables with the experts'.

    The sheet has `variables` and `order`, where 1 is the most important, and perhaps `rater` and
    `driven`.
    """
    known = {column_key(name): name for name in mean_rank}
    known |= {column_key(a): b for a, b in variables.SYNONYMS.items() if b in mean_rank}
    driven = experts.text("driven") if "driven" in experts else ["human"] * len(experts)
    orders = defaultdict(list)
    unknown = set()
    for name, order, source in zip(
        experts.text("variables"), experts.numbers("order"), driven, strict=True
    ):
        if source.lower().startswith("human"):
            if column_key(name) in known:
                orders[known[column_key(name)]].append(order)
            else:
                unknown.add(name)
    rho, p = _spearman(
        np.array([np.mean(o) for o in orders.values()]), np.array([mean_rank[n] for n in orders])
    )
    ratings = [list(map(str, o)) for o in orders.values()]
    kappa = fleiss_kappa(ratings).mean if "rater" in experts else None
    return {
        "n_variables": len(orders),
        "spearman": rho,
        "p": p,
        "fleiss_kappa": kappa,
        "not_ranked": sorted(unknown),
    }


def _spearman(first: Floats, second: Floats) -> tuple[float | None, float | None]:
    if len(first) < 3 or not (np.ptp(first) and np.ptp(second)):
        return None, None
    result = spearmanr(first, second)
    return float(result.statistic), float(result.pvalue)
