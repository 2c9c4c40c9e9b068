"""The table models alone, on rows that they did not see."""

from pathlib import Path

import numpy as np

from venmorph.core.types import Mask
from venmorph.io.markdown import table
from venmorph.labels import VON_ECONOMO
from venmorph.models.features import features_of_rows
from venmorph.training.folds import folds_of, out_of_fold
from venmorph.training.study_table import StudyTable
from venmorph.validation.common import share

_REPEATS = 10


def cross_validated(data: Path) -> str:
    rows = StudyTable.in_folder(data / "study")
    rows = rows.where(rows.is_sound)
    features, is_ven = features_of_rows(rows.columns), rows.labels == VON_ECONOMO
    strata = np.char.add(rows.labels, rows.archives)
    by_lab = np.unique(rows.archives, return_inverse=True)[1]
    plans = [*(folds_of(strata, 5, seed) for seed in range(_REPEATS)), by_lab]
    *repeats, unseen_lab = (
        (np.mean(list(votes.values()), axis=0)[:, 1] > 0.5) == is_ven
        for votes in out_of_fold(features, rows.labels, rows.archives, plans)
    )
    everything, allman = np.ones(len(is_ven), bool), rows.archives == "allman"
    summary = table(
        ["Held out", "Scored on", "VEN + pyramidal", "Balanced accuracy"],
        (
            [
                held_out,
                title,
                f"{is_ven[on].sum()} + {(~is_ven[on]).sum()}",
                _balanced(right, is_ven, on),
            ]
            for held_out, title, right, on in (
                ("A fifth of every lab", "All labs", repeats, everything),
                ("A fifth of every lab", "Allman alone", repeats, allman),
                ("One whole lab", "All labs", [unseen_lab], everything),
            )
        ),
    )
    groups = sorted(set(zip(rows.archives.tolist(), rows.labels.tolist(), strict=True)))
    labs = table(
        ["Lab left out", "Class", "Right"],
        (
            [lab, label, share(unseen_lab[(rows.archives == lab) & (rows.labels == label)])]
            for lab, label in groups
        ),
    )
    return f"{summary}\n{labs}"


def _balanced(rounds: list[Mask], is_ven: Mask, on: Mask) -> str:
    """The mean over the rounds, with a bootstrap over the cells of each class."""
    rng, right = np.random.default_rng(0), np.mean(rounds, axis=0)
    classes = [right[on & is_ven], right[on & ~is_ven]]
    draws = np.mean([rng.choice(c, (2000, len(c))).mean(axis=1) for c in classes], axis=0)
    low, high = np.percentile(draws, [2.5, 97.5])
    return f"{np.mean([c.mean() for c in classes]):.3f} ({low:.2f}–{high:.2f})"
