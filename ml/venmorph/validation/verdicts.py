"""The whole verdict on real cells: is it right, and does it hold when the tracing changes?"""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np

from venmorph.core import edits
from venmorph.io.markdown import table
from venmorph.labels import PYRAMIDAL, UNDETERMINED, VON_ECONOMO
from venmorph.models.features import features_of_rows
from venmorph.models.folder import SHIPPED, load_models
from venmorph.results import Classification
from venmorph.training.real_cells import RealCell, all_real_cells, other_labs_cells, study_cells
from venmorph.training.shipped import INT8_CHECK, SEED
from venmorph.training.study_table import StudyTable
from venmorph.training.tables import fit_table_models
from venmorph.validation.common import classify_all, share
from venmorph.validation.retracing import SAME_CELL, without_thinnest_basal_stems


def on_study_cells(data: Path) -> str:
    cells, rows = study_cells(data), StudyTable.in_folder(data / "study")
    own_rows = np.isin(rows.names, [cell.name.split(".")[0] for cell in cells])
    rest = rows.where(rows.is_sound & ~own_rows)
    tables = fit_table_models(features_of_rows(rest.columns), rest.labels, rest.archives, SEED)
    models = load_models(None)
    voters = tuple(replace(v, model=tables.get(v.seat.key, v.model)) for v in models.voters)
    shipped = classify_all(cell.neuron for cell in cells)
    unseen = classify_all((cell.neuron for cell in cells), replace(models, voters=voters))

    def n_right(results: list[Classification]) -> str:
        return share(
            result.label == cell.expect for cell, result in zip(cells, results, strict=True)
        )

    header = ["Cell", "Source's label", "Score", "Score without the cells' own rows"]
    listed = (
        [c.name.split(".")[0], c.expect, f"{a.p_von_economo:.2f}", f"{b.p_von_economo:.2f}"]
        for c, a, b in zip(cells, shipped, unseen, strict=True)
    )
    criteria = ([*row, a.classical_criteria] for row, a in zip(listed, shipped, strict=True))
    listing = table([*header, "Classical criteria"], criteria)
    return (
        f"{listing}\nRight: {n_right(shipped)}. "
        f"With table models trained without these cells' rows: {n_right(unseen)}.\n"
    )


def on_other_labs(data: Path) -> str:
    cells = other_labs_cells(data)
    scored = list(zip(cells, classify_all(cell.neuron for cell in cells), strict=True))
    groups = {
        PYRAMIDAL: "Human pyramidal",
        "not_von_economo": "Interneurons, stellate and non-human pyramidal",
        UNDETERMINED: "Not cortical: Purkinje, motor, retinal, fly, microglia, axon only",
    }
    rows = []
    for expect, title in groups.items():
        results = [result for cell, result in scored if cell.expect == expect]
        labels = (
            share(r.label == label for r in results)
            for label in (PYRAMIDAL, VON_ECONOMO, UNDETERMINED)
        )
        rows.append([title, *labels, share(bool(result.review) for result in results)])
    wrong = [
        f"{cell.name.split('.')[0]} ({cell.kind}, score {result.p_von_economo:.2f}, "
        f"{len(result.review)} review reasons)"
        for cell, result in scored
        if result.label == VON_ECONOMO
    ]
    missed = [
        (cell, r) for cell, r in scored if cell.expect == UNDETERMINED and r.label == PYRAMIDAL
    ]
    kinds = ", ".join(sorted({cell.kind for cell, _ in missed}))
    return (
        table(["Cells", "pyramidal", "von_economo", "undetermined", "With a review reason"], rows)
        + f"\nCalled VEN: {'; '.join(wrong) or 'none'}. Not cortical but called pyramidal: "
        f"{len(missed)} ({kinds}), {sum(bool(r.review) for _, r in missed)} of them "
        "with a review reason.\n"
    )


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
        ["Cells", "Edits", "Cells that always keep their label", "Largest change of score"], rows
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


def under_poor_staining(data: Path) -> str:
    cells: list[RealCell] = [cell for cell in all_real_cells(data) if cell.expect == PYRAMIDAL]
    damaged = {
        "Up to half of the basal stems removed, thinnest first": [
            classify_all(without_thinnest_basal_stems(cell.neuron)) for cell in cells
        ],
        "Z shrunk by half": [
            [r] for r in classify_all(edits.shrink_z(c.neuron, 0.5) for c in cells)
        ],
    }
    return table(
        ["Damage to the real human pyramidal cells", "Ever VEN", "Ever VEN with no review reason"],
        (
            [
                damage,
                share(any(r.label == VON_ECONOMO for r in results) for results in by_cell),
                share(
                    any(r.label == VON_ECONOMO and not r.review for r in results)
                    for results in by_cell
                ),
            ]
            for damage, by_cell in damaged.items()
        ),
    )


def of_int8(_data: Path) -> str:
    check = json.loads((SHIPPED / INT8_CHECK).read_bytes())
    return (
        f"Model version {load_models(None).manifest.version}. On the {check['n_cells']} real cells "
        f"that can be judged, int8 changes the network's label for {check['n_changed_labels']}, "
        f"and its mean score over the three views by {check['max_change']:.3f} at most.\n"
    )
