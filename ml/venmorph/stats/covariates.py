"""What else is known of the compared cells' donors: described, and as numbers to adjust for."""

import re
from collections import Counter
from itertools import combinations
from statistics import fmean

import numpy as np

from venmorph.core.types import Floats
from venmorph.errors import ReadError
from venmorph.io.sheets import column_key, is_missing
from venmorph.labels import words
from venmorph.stats.cells import looks_numeric
from venmorph.stats.design import Design

_CATEGORIES = ("region", "layer", "stain", "sex")
_NUMBERS = ("age", "post_mortem_delay")
_WITH_UNIT = re.compile(r"(\d+(?:[.,]\d+)?)\s?([^\W\d]+|%)")


def described_columns(design: Design) -> list[str]:
    sheet, by_place = design.sheet, dict[int | None, str]()
    for column in (*_CATEGORIES, *_NUMBERS, *design.plan.adjust):
        by_place.setdefault(sheet.place_of(column), column)
    return [
        c for place, c in by_place.items() if place not in (None, sheet.place_of(design.plan.by))
    ]


def describe(design: Design, group: str, column: str) -> str:
    """Each donor counts once for each value that they have."""
    texts = _without_unit(design, column)
    values = [
        text for _, text in dict.fromkeys((m.donor, texts[m.row]) for m in design.compared(group))
    ]
    is_number = [
        column not in _CATEGORIES and looks_numeric(x) and not is_missing(x) for x in values
    ]
    numbers = [_number(x) for x, numeric in zip(values, is_number, strict=True) if numeric]
    others = Counter(
        "not given" if is_missing(x) else x
        for x, numeric in zip(values, is_number, strict=True)
        if not numeric
    )
    spread = [f"{fmean(numbers):.3g} ({min(numbers):g} to {max(numbers):g})"] if numbers else []
    return ", ".join([*spread, *(f"{value} ({n})" for value, n in others.most_common())])


def cautions(design: Design) -> list[str]:
    sheet, notes = design.sheet, []
    for column in (c for c in described_columns(design) if c in _CATEGORIES):
        texts = sheet.text(column)
        seen = {
            group: {
                texts[m.row].casefold()
                for m in design.compared(group)
                if not is_missing(texts[m.row])
            }
            for group in design.groups
        }
        notes += [
            f"{words(a)} and {words(b)} share no {column}, so a difference may be one of {column}."
            for a, b in combinations(seen, 2)
            if seen[a] and seen[b] and not seen[a] & seen[b]
        ]
    used = ("file", "donor", "reviewed_label", design.plan.by, *described_columns(design))
    places = {sheet.place_of(column) for column in used}
    if ignored := [name for i, name in enumerate(sheet.header) if name and i not in places]:
        notes.append(f"Columns of the sheet that were not used: {', '.join(ignored)}.")
    return notes


def to_adjust_for(design: Design) -> Floats:
    """By row of the sheet: a column for a number, or one for each category. NaN where not known."""
    sheet, columns = design.sheet, []
    members = [member for group in design.groups for member in design.compared(group)]
    for column in design.plan.adjust:
        values, key = np.full((len(sheet), 1), np.nan), column_key(column)
        if column in sheet:
            texts = _without_unit(design, column)
            known = {
                m.row: texts[m.row].casefold() for m in members if not is_missing(texts[m.row])
            }
            n_numbers = sum(
                looks_numeric(text) or (column in _NUMBERS and bool(_WITH_UNIT.fullmatch(text)))
                for text in known.values()
            )
            is_number = column not in _CATEGORIES and 2 * n_numbers > len(known)
            kinds = [] if is_number else sorted(set(known.values()))
            values = np.full((len(sheet), len(kinds) or 1), np.nan)
            for row, text in known.items():
                if is_number and not looks_numeric(text):
                    sheet.refuse(
                        row, f"To adjust for {column}, {text!r} must be a number, or empty"
                    )
                values[row] = _number(text) if is_number else np.equal(kinds, text)
        elif any(key in member.cell.numbers for member in members):
            values[[m.row for m in members], 0] = [m.cell.numbers.get(key, np.nan) for m in members]
        else:
            raise ReadError(
                f"There is no column {column!r} to adjust for. {sheet.source} has "
                f"{', '.join(sheet.header)}."
            )
        columns.append(values)
    return np.hstack([np.empty((len(sheet), 0)), *columns])


def _without_unit(design: Design, column: str) -> list[str]:
    """Values such as "54 y" are numbers, if the column has only that one unit."""
    texts = design.sheet.text(column)
    matches = [_WITH_UNIT.fullmatch(text) for text in texts]
    if column in _CATEGORIES or len({match[2].casefold() for match in matches if match}) != 1:
        return texts
    return [match[1] if match else text for match, text in zip(matches, texts, strict=True)]


def _number(text: str) -> float:
    return float(text.replace("−", "-").replace(",", "."))
