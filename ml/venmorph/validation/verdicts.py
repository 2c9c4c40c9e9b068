"""The whole verdict on real cells: is it right, and does it hold when the tracing changes?"""

from collections import defaultdict
from pathlib import Path

import numpy as np

from venmorph.core import edits
from venmorph.io.markdown import table
from venmorph.labels import PYRAMIDAL, UNDETERMINED
from venmorph.models.folder import load_models
from venmorph.results import Classification
from venmorph.training.real_cells import other_labs_cells, study_cells
from venmorph.validation.common import classify_all, label_table, share
from venmorph.validation.retracing import SAME_CELL


def version(_data: Path) -> str:
    return f"These figures are of model version {load_models(None).manifest.version}.\n"


def on_study_cells(data: Path) -> str:
    cells = study_cells(data)
    scored = list(zip(cells, classify_all(cell.neuron for cell in cells), strict=True))
    rows = (
        [c.name, c.expect, r.label, f"{r.p_von_economo:.2f}", r.classical_criteria, len(r.review)]
        for c, r in scored
    )
    header = [
        "Cell",
        "Source's label",
        "Label",
        "VEN score",
        "Classical criteria",
        "Review reasons",
    ]
    return f"{table(header, rows)}\nRight: {share(r.label == c.expect for c, r in scored)}.\n"


def on_other_labs(data: Path) -> str:
    cells, groups = other_labs_cells(data), defaultdict(list)
    for cell, result in zip(cells, classify_all(cell.neuron for cell in cells), strict=True):
        groups[cell.kind if cell.kind == "non-human pyramidal" else cell.expect].append(result)
    titles = {
        PYRAMIDAL: "Human pyramidal",
        "non-human pyramidal": "Non-human pyramidal",
        "not_von_economo": "Interneurons and stellate cells",
        UNDETERMINED: "Purkinje, motor, retinal, fly, microglia, axon only",
    }
    return label_table({title: groups[key] for key, title in titles.items()})


def under_retracing(data: Path) -> str:
    others = other_labs_cells(data)
    results = classify_all(cell.neuron for cell in others)
    others = [cell for cell, r in zip(others, results, strict=True) if r.label != UNDETERMINED]
    groups = [
        ("The study's", study_cells(data), range(1, 11)),
        ("Other labs', human pyramidal", [c for c in others if c.expect == PYRAMIDAL], (1, 3, 10)),
        (
            "Other labs', all else that is judged",
            [c for c in others if c.expect != PYRAMIDAL],
            (1, 3, 10),
        ),
    ]
    rng, rows = np.random.default_rng(0), []
    for title, cells, spacings in groups:
        before = classify_all(cell.neuron for cell in cells)
        same = [
            classify_all([edit(cell.neuron, rng) for cell in cells]) for edit in SAME_CELL.values()
        ]
        resampled = [
            classify_all(edits.resample(cell.neuron, um) for cell in cells) for um in spacings
        ]
        rows.append([title, "The seven", *_changes(before, same)])
        rows.append(
            [
                title,
                f"Resampled to {', '.join(map(str, spacings))} µm",
                *_changes(before, resampled),
            ]
        )
    return table(
        ["Cells", "Edits", "Cells that always keep their label", "Largest change of VEN score"],
        rows,
    )


def _changes(before: list[Classification], rounds: list[list[Classification]]) -> tuple[str, str]:
    by_cell = list(zip(before, zip(*rounds, strict=True), strict=True))
    kept = share(all(after.label == first.label for after in others) for first, others in by_cell)
    largest = max(
        abs(after.p_von_economo - (first.p_von_economo or 0))
        for first, others in by_cell
        for after in others
        if after.p_von_economo is not None
    )
    return kept, f"{largest:.3f}"
