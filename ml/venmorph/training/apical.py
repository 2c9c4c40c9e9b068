"""Fit the apical model, which scores each stem of a cell, to real cells."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from venmorph.core.edits import prune
from venmorph.core.neuron import Kind
from venmorph.core.types import Floats, Mask
from venmorph.labels import PYRAMIDAL
from venmorph.models.stem_features import features_of_stems
from venmorph.models.table import TableModel
from venmorph.morphometry.stems import apical_stem, stems_of, typed_as_apical
from venmorph.qc import run_checks
from venmorph.training.estimators import Svm
from venmorph.training.real_cells import RealCell
from venmorph.verdict.preparation import prepare
from venmorph.verdict.scope import unusable_because

Examples = tuple[Floats, Mask]
# Sections cut most apical dendrites, so each is also shown as a stub and as a shaft.
_CUTS_UM = ((40, 110), (110, 300))
# A false `pyramidal` is cited, and a false `other` is looked at: the first counts this much more.
_COST_OF_A_FALSE_APICAL = 3


def examples_of(cell: RealCell, seed: int) -> list[Examples]:
    """The cell's stems, and which is a pyramidal cell's apical.

    In a pyramidal cell with no apical type, it is taken to be the stem that reaches furthest.
    """
    if not cell.may_train or unusable_because(run_checks(cell.neuron)):
        return []
    prepared, is_pyramidal = prepare(cell.neuron), cell.expect == PYRAMIDAL
    tree, stems = prepared.tree, prepared.stems
    if len(stems) < 2:
        return []
    if is_pyramidal and not apical_stem(stems):
        tree = typed_as_apical(tree, max(stems, key=lambda stem: stem.reach_um))
    trees, rng = [tree], np.random.default_rng(seed)
    for low, high in _CUTS_UM if is_pyramidal else ():
        is_far = tree.has_segment & (tree.radial_distance > rng.uniform(low, high))
        trees.append(prune(tree, is_far & (tree.kind == Kind.APICAL)))
    return [
        (features_of_stems(t, stems), np.array([is_pyramidal and s.is_typed_apical for s in stems]))
        for t, stems in zip(trees, map(stems_of, trees), strict=True)
    ]


def fit_apical_model(examples: Iterable[Examples]) -> TableModel:
    """A kernel's score is smooth, so that tracing a cell again hardly moves it."""
    rows, is_apical = map(np.concatenate, zip(*examples, strict=True))
    model: TableModel = Svm().fit(rows, is_apical).model_
    (scorer,) = model.scorers
    cautious = replace(scorer, offset=scorer.offset - np.log(_COST_OF_A_FALSE_APICAL))
    return replace(model, scorers=[cautious])
