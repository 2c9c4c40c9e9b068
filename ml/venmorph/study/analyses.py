"""All of the study's analyses of a table."""

from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from venmorph.errors import VenmorphError
from venmorph.io.sheets import Sheet, load_sheet
from venmorph.labels import PYRAMIDAL, VON_ECONOMO
from venmorph.study.confounds import lab_confounds
from venmorph.study.protocol import Repeat, run_repeats
from venmorph.study.summary import Summary, agreement_with_experts, summarise
from venmorph.training.study_table import StudyTable

_MIN_CELLS_IN_CLASS = 10


def read_study(
    path: Path, cells: Path | None, experts: Path | None
) -> tuple[StudyTable, Sheet | None]:
    """Read the table, and the experts' ranking that is named or lies beside it."""
    table = StudyTable.read(path, cells)
    labels, counts = np.unique(table.labels, return_counts=True)
    if set(labels) != {VON_ECONOMO, PYRAMIDAL} or counts.min() < _MIN_CELLS_IN_CLASS:
        raise VenmorphError(
            f"The study needs the labels {VON_ECONOMO} and {PYRAMIDAL} alone, "
            f"{_MIN_CELLS_IN_CLASS} or more of each."
        )
    ranking = experts or next(path.parent.glob("expert_ranking.csv"), None)
    return table, load_sheet(ranking, ["variables", "order"]) if ranking else None


def analyse_table(
    table: StudyTable,
    experts: Sheet | None,
    n_repeats: int,
    seed: int,
    progress: Callable[[Iterable[Repeat]], Iterable[Repeat]] = iter,
) -> Summary:
    is_ven = table.labels == VON_ECONOMO
    summary = {
        "repeats": n_repeats,
        "seed": seed,
        "n_von_economo": int(is_ven.sum()),
        "n_pyramidal": int((~is_ven).sum()),
        **summarise(progress(run_repeats(table, is_ven, n_repeats, seed)), table, is_ven),
    }
    if experts:
        summary["experts"] = agreement_with_experts(summary["importance"]["mean_rank"], experts)
    if len(set(table.archives)) > 1:
        summary |= lab_confounds(table, is_ven, n_repeats, seed)
    return summary
