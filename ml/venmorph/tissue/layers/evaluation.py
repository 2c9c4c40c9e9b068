"""Accuracy on tissue that the model never saw. A random split would leak through neighbours."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from venmorph.core.types import Mask, Record
from venmorph.stats.raters import cohen_kappa
from venmorph.tissue.layers.cells import CellTable
from venmorph.tissue.layers.model import Features, LayerModel, Ratings

N_STRIPS = 5
_MAX_FOLDS = 10


class RaterAgreement(Record):
    raters: tuple[str, str]
    n_cells: int
    share_equal: float
    cohen_kappa: float | None


class LayerEvaluation(Record):
    """How well the layers were found. Every label of every rater counts once."""

    method: str
    n_cells: int
    accuracy: float
    accuracy_by_fold: dict[str, float]
    accuracy_by_rater: dict[str, float]
    recall_by_layer: dict[str, float]
    rater_agreement: list[RaterAgreement]


def rater_agreement(ratings: Ratings) -> list[RaterAgreement]:
    found = []
    for a, b in combinations(ratings, 2):
        if (both := (ratings[a] != "") & (ratings[b] != "")).any():
            first = ratings[a][both]
            second = ratings[b][both]
            kappa = cohen_kappa(first.tolist(), second.tolist()).mean
            equal = first == second
            about = {"n_cells": len(equal), "share_equal": equal.mean(), "cohen_kappa": kappa}
            found.append(RaterAgreement(raters=(a, b), **about))
    return found


def evaluate(table: CellTable, ratings: Ratings, buffer: float, seed: int = 0) -> LayerEvaluation:
    """Hold out sections or, in a single one, strips across the layers, with a buffer."""
    features = Features.of(table, table.shape_columns)
    labels = np.array(list(ratings.values()))
    is_rated = labels != ""
    sections = np.unique(table.sections[is_rated.any(axis=0)])
    if len(sections) > 1:
        method = "Held-out sections."
        folds = _sections(table, sections.tolist())
    else:
        method = (
            f"{N_STRIPS} held-out strips across the layers, "
            f"each with a buffer of {buffer:g} {table.unit}."
        )
        folds = _strips(features, is_rated.any(axis=0), buffer)
    is_right = np.zeros(labels.shape, bool)
    by_fold = {}
    for name, train, test in folds:
        model = LayerModel.fit(
            table, features, {r: np.where(train, x, "") for r, x in ratings.items()}, seed
        )
        called = np.array(model.layers)[model.probabilities(features.values[test]).argmax(axis=1)]
        is_right[:, test] = labels[:, test] == called
        by_fold[name] = is_right[is_rated & test].mean()
    return LayerEvaluation(
        method=method,
        n_cells=is_rated.any(axis=0).sum(),
        accuracy=is_right[is_rated].mean(),
        accuracy_by_fold=by_fold,
        accuracy_by_rater={
            r: right[rated].mean()
            for r, right, rated in zip(ratings, is_right, is_rated, strict=True)
            if rated.any()
        },
        recall_by_layer={
            str(layer): is_right[labels == layer].mean() for layer in np.unique(labels[is_rated])
        },
        rater_agreement=rater_agreement(ratings),
    )


def _sections(table: CellTable, names: list[str]) -> Iterator[tuple[str, Mask, Mask]]:
    for fold in range(min(len(names), _MAX_FOLDS)):
        test = np.isin(table.sections, names[fold::_MAX_FOLDS])
        yield ", ".join(names[fold::_MAX_FOLDS]), ~test, test


def _strips(features: Features, is_rated: Mask, buffer: float) -> Iterator[tuple[str, Mask, Mask]]:
    across = features.across
    edges = np.quantile(across[is_rated], np.linspace(0, 1, N_STRIPS + 1))
    strip = np.searchsorted(edges[1:-1], across)
    for i in range(N_STRIPS):
        train = (across < edges[i] - buffer) | (across > edges[i + 1] + buffer)
        yield f"strip {i + 1}", train, is_rated & (strip == i)
