"""Fresh synthetic cells: their verdicts, and how they compare with the study's table."""

from pathlib import Path

import numpy as np

from venmorph.core.neuron import Neuron
from venmorph.io.markdown import table
from venmorph.labels import PYRAMIDAL, VON_ECONOMO
from venmorph.models.features import FEATURES, READABLE_NAMES, features_of_rows
from venmorph.synthetic import CELL_TYPES, grow
from venmorph.training.study_table import StudyTable
from venmorph.validation.common import classify_all, share
from venmorph.verdict.preparation import prepare

# No training run and no calibration used this seed.
_SEED = 2026


def _fresh(cell_type: str, n_cells: int) -> list[Neuron]:
    return [grow(cell_type, (_SEED, i)) for i in range(n_cells)]


def verdicts(_data: Path) -> str:
    rows = []
    for cell_type in CELL_TYPES:
        results = classify_all(_fresh(cell_type, 100))
        rows.append(
            [
                cell_type,
                share(result.label == VON_ECONOMO for result in results),
                share(result.label == PYRAMIDAL for result in results),
                share(result.classical_criteria == "met" for result in results),
                share(result.label == VON_ECONOMO and not result.review for result in results),
            ]
        )
    return table(
        [
            "Synthetic type",
            "Labelled VEN",
            "Labelled pyramidal",
            "Criteria met",
            "VEN with no review reason",
        ],
        rows,
    )


def against_the_table(data: Path) -> str:
    rows = StudyTable.in_folder(data / "study")
    rows = rows.where(rows.is_sound)
    real = features_of_rows(rows.columns)
    pairs = {
        "ven_few_stems": ("Allman VEN", (rows.labels == VON_ECONOMO) & (rows.archives == "allman")),
        "ven_many_stems": ("Zagreb VEN", rows.archives == "zagreb"),
        "pyramidal": ("Allman pyramidal", (rows.labels == PYRAMIDAL) & (rows.archives == "allman")),
    }
    columns = {}
    for cell_type, (title, members) in pairs.items():
        columns[f"{title}, n = {members.sum()}"] = real[members]
        columns[f"{cell_type}, n = 300"] = np.array(
            [prepare(n).features for n in _fresh(cell_type, 300)]
        )
    spreads = [np.percentile(values, [50, 10, 90], axis=0) for values in columns.values()]
    return table(
        ["", *columns],
        (
            [
                READABLE_NAMES[name],
                *("{:.3g} ({:.3g}–{:.3g})".format(*spread[:, i]) for spread in spreads),
            ]
            for i, name in enumerate(FEATURES)
        ),
    )
