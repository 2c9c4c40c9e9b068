"""The table models alone, on real rows and files that they did not see."""

from pathlib import Path

import numpy as np

from venmorph.core.types import Floats, Mask
from venmorph.io.markdown import table
from venmorph.labels import PYRAMIDAL, VON_ECONOMO
from venmorph.models.folder import load_models
from venmorph.models.table import TableModel
from venmorph.models.voters import TableVoter
from venmorph.training.dataset import of_table
from venmorph.training.metrics import balanced_accuracy
from venmorph.training.real_cells import RealCell, corpus_cells, other_labs_cells
from venmorph.training.shipped import SEED, grown_rows
from venmorph.training.study_table import StudyTable
from venmorph.training.tables import fit_table_models
from venmorph.validation.common import share, with_interval
from venmorph.verdict.examination import Examination
from venmorph.verdict.scope import foreign_because


def on_real_cells(data: Path) -> str:
    """The shipped models, against ones that saw the other labs' rows too."""
    rows = of_table(StudyTable.in_folder(data / "study"))
    labs, is_ven = rows.main_groups, rows.labels == VON_ECONOMO
    files = {
        "Other labs' human pyramidal cells": _features(
            [c for c in other_labs_cells(data) if c.expect == PYRAMIDAL]
        ),
        "The corpus's cells in scope": _features(corpus_cells(data)),
    }
    shipped = {v.seat.key: v.model for v in load_models(None).voters if isinstance(v, TableVoter)}
    grown = grown_rows()

    def with_rows(seen: Mask) -> dict[str, TableModel]:
        labels, groups = np.append(grown[1], rows.labels[seen]), np.append(grown[2], labs[seen])
        return fit_table_models(np.vstack([grown[0], rows.features[seen]]), labels, groups, SEED)

    mixed = np.zeros(len(rows), bool)
    for lab in np.unique(labs):
        mixed[labs == lab] = _is_ven(with_rows(labs != lab), rows.features[labs == lab])
    calls, models = (_is_ven(shipped, rows.features), mixed), (shipped, with_rows(labs != ""))

    lines = [
        ["Balanced accuracy on the 743 rows", *(_balanced(called, is_ven) for called in calls)]
    ]
    for label, lab in sorted(
        set(zip(rows.labels.tolist(), labs.tolist(), strict=True)), reverse=True
    ):
        on = (labs == lab) & (rows.labels == label)
        lines.append([f"Called VEN: {lab}, {label}", *(share(called[on]) for called in calls)])
    lines += [
        [f"Called VEN: {t[0].lower()}{t[1:]}", *(share(_is_ven(m, x)) for m in models)]
        for t, x in files.items()
    ]
    alone = ", ".join(
        f"{key} {_balanced(_is_ven({key: model}, rows.features), is_ven)[:5]}"
        for key, model in shipped.items()
    )
    header = ["", "Grown cells alone (shipped)", "With the other labs' rows"]
    return f"{table(header, lines)}\nEach shipped model's balanced accuracy on the rows: {alone}.\n"


def _features(cells: list[RealCell]) -> Floats:
    usable = (
        seen.prepared for seen in (Examination(c.neuron) for c in cells) if not seen.obstacles
    )
    return np.array([cell.features for cell in usable if not any(foreign_because(cell))])


def _is_ven(models: dict[str, TableModel], features: Floats) -> Mask:
    votes: Floats = np.mean(
        [model.probabilities(features)[:, 1] for model in models.values()], axis=0
    )
    return votes > 0.5


def _balanced(called: Mask, is_ven: Mask) -> str:
    hits = np.bincount(is_ven, called == is_ven).astype(int)
    return with_interval(balanced_accuracy(hits, np.bincount(is_ven)))
