"""What else is known of the compared cells' donors: described, and as numbers to adjust for."""

from collections import Counter
from itertools import combinations
from statistics import fmean

import numpy as np
import pandas as pd

from venmorph.core.flags import listed
from venmorph.core.types import Floats
from venmorph.errors import ReadError
from venmorph.io.sheets import column_key
from venmorph.io.sheets.columns import CATEGORIES, NUMBERS
from venmorph.labels import words
from venmorph.stats.design import Design


def described_columns(design: Design) -> list[str]:
    sheet = design.sheet
    by_place = dict[int | None, str]()
    for name in (*CATEGORIES, *NUMBERS, *design.plan.adjust):
        by_place.setdefault(sheet.place_of(name), name)
    return [
        n for place, n in by_place.items() if place not in (None, sheet.place_of(design.plan.by))
    ]


def describe(design: Design, group: str, name: str) -> str:
    """Sum up a covariate in one group.

    Each donor counts once for each value that they have. What is no number stays as text.
    """
    column = design.sheet.column(name)
    rows = {(m.donor, column.categories[m.row]): m.row for m in design.compared(group)}.values()
    values = column.numbers.values if column.holds_numbers else np.full(len(design.sheet), np.nan)
    numbers = [values[row] for row in rows if not np.isnan(values[row])]
    others = Counter(column.categories[row] or "not given" for row in rows if np.isnan(values[row]))
    spread = [f"{fmean(numbers):.3g} ({min(numbers):g} to {max(numbers):g})"] if numbers else []
    return ", ".join([*spread, *(f"{value} ({n})" for value, n in others.most_common())])


def cautions(design: Design) -> list[str]:
    sheet = design.sheet
    notes = []
    for name in (name for name in described_columns(design) if name in CATEGORIES):
        values = sheet.column(name).categories
        seen = {g: {values[m.row] for m in design.compared(g)} - {None} for g in design.groups}
        notes += [
            f"{words(a)} and {words(b)} share no {name}, so a difference may be one of {name}."
            for a, b in combinations(seen, 2)
            if seen[a] and seen[b] and not seen[a] & seen[b]
        ]
    used = ("file", "donor", "reviewed_label", design.plan.by, *described_columns(design))
    places = {sheet.place_of(name) for name in used}
    if ignored := [name for i, name in enumerate(sheet.header) if name and i not in places]:
        notes.append(f"Columns of the sheet that were not used: {', '.join(ignored)}.")
    return notes


def to_adjust_for(design: Design) -> tuple[Floats, dict[str, str]]:
    """Turn the covariates into columns, and say how each was taken.

    There is a row for each of the sheet's, and a column for each number and each category. What is
    not known is NaN.
    """
    sheet = design.sheet
    members = [m for group in design.groups.values() for m in group]
    frame = sheet.typed([name for name in design.plan.adjust if name in sheet])
    how = {}
    for name in design.plan.adjust:
        if name not in sheet:
            found = {m.row: m.cell.numbers.get(column_key(name)) for m in members}
            frame[name] = pd.Series(found, dtype=float)
            if frame[name].isna().all():
                raise ReadError(
                    f"There is no column {name!r} to adjust for. {sheet.source} has "
                    f"{', '.join(sheet.header)}."
                )
        if isinstance(frame[name].dtype, pd.CategoricalDtype):
            how[name] = f"as categories: {listed(list(frame[name].cat.categories) or ['none'])}"
        else:
            unit = sheet.column(name).numbers.unit if name in sheet else ""
            how[name] = f"as a number, in {unit}" if unit else "as a number"
    values = pd.get_dummies(frame).to_numpy(float, copy=True) if how else np.empty((len(sheet), 0))
    values[frame.isna().any(axis=1).to_numpy()] = np.nan
    return values, how
