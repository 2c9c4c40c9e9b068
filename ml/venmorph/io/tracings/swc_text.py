"""Turn the text of an SWC file, in any dialect that people save, into a table of numbers."""

import csv
import math
import re
from typing import NoReturn

import numpy as np

from venmorph.core.types import Floats, Ints
from venmorph.errors import ReadError
from venmorph.io import limits
from venmorph.io.tracings.swc_header import COLUMNS, columns_in, columns_of_header_row

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_NO_VALUE = {"", "na", "n/a", "null", "none"}
_STANDARD_ROW = list(zip(COLUMNS, (int, int, float, float, float, float, int), strict=True))
_MAX_TITLE_ROWS = 50
_MAX_FIELDS = 200
# What spreadsheets and word processors leave behind: invisible marks and typeset signs.
_TYPESET = {"\ufeff": "", "\u200b": "", "\u00a0": " ", "\u2212": "-"}
# #REF! and its like are lost numbers. Taken for comments, they would hide the rest of their row.
_SPREADSHEET_ERROR = re.compile(r"#(?=([A-Z/0]{3,8}[!?]|N/A)([,;\t]|$))", re.MULTILINE)
_LONGEST_ERROR = 11
# This leaves room for blank lines and comments.
_LINES_FOR_EACH_NODE = 3


def parse_table(text: str, commented: tuple[list[int], bool] | None) -> tuple[Floats, Ints]:
    """Return the seven SWC columns in their standard order, and the line number of each row.

    `commented` is what a comment says of the columns. A row of names overrules it.
    """
    for mark, plain in _TYPESET.items():
        text = text.replace(mark, plain)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if _SPREADSHEET_ERROR.search(text, 0, text.rfind("#") + _LONGEST_ERROR):
        text = _SPREADSHEET_ERROR.sub("", text)
    rows = text.rstrip().split("\n", _LINES_FOR_EACH_NODE * (limits.MAX_NODES + 1))
    limits.check_node_count(len(rows) // _LINES_FOR_EACH_NODE)
    is_standard = commented in (None, (list(range(7)), False))
    return (is_standard and _parse_plain(rows)) or _parse_dialect(rows, commented)


def _parse_plain(rows: list[str]) -> tuple[Floats, Ints] | None:
    """Read plain numbers and comments quickly. `_parse_dialect` reads or explains anything else."""
    first = next((i for i, row in enumerate(rows) if row[:1] not in ("#", "")), 0)
    if not 7 <= len(rows[first].partition("#")[0].split(maxsplit=_MAX_FIELDS)) <= _MAX_FIELDS:
        return None
    try:
        table = _numbers_in(rows[first:])
    except ValueError:
        return None
    limits.check_node_count(len(table))
    lines = np.arange(first, len(rows)) + 1
    if len(table) < len(lines):
        lines = lines[[bool(row.partition("#")[0].strip()) for row in rows[first:]]]
    return table[:, :7], lines


def _numbers_in(rows: list[str]) -> Floats:
    """Read rows of numbers. Most files have seven, of which three are whole and quicker to read."""
    try:
        records = np.loadtxt(rows, _STANDARD_ROW, ndmin=1)
    except ValueError:
        return np.loadtxt(rows, ndmin=2)
    return np.array([records[column] for column in COLUMNS], float).T


def _parse_dialect(
    rows: list[str], commented: tuple[list[int], bool] | None
) -> tuple[Floats, Ints]:
    rows = [row.partition("#")[0].strip() for row in rows]
    lines = np.flatnonzero([bool(row.strip(',;"\t |')) for row in rows]) + 1
    rows = [rows[line - 1] for line in lines.tolist()]
    if not rows:
        raise ReadError("The file has no data rows: it is empty, or holds only comments.")

    first = next((i for i, row in enumerate(rows[:_MAX_TITLE_ROWS]) if _is_data(row)), None)
    if first is None:
        raise ReadError(
            f"This is not an SWC row: {_quoted(rows[0])}. A row has seven numbers: "
            f"{', '.join(COLUMNS)}.",
            int(lines[0]),
        )
    header = rows[first - 1] if first else ""
    rows = rows[first:]
    lines = lines[first:]
    limits.check_node_count(len(rows))

    separator = _separator(rows[0])
    names = _split(header, separator)
    columns, has_diameters = columns_in(names) or commented or columns_of_header_row(names)
    table = _parse_any(rows, lines, separator, columns)
    table[:, 5] /= 2 if has_diameters else 1
    return table, lines


def _is_data(row: str) -> bool:
    """Tell whether a row is mostly numbers.

    A damaged first row must be refused later, and not skipped as a title.
    """
    fields = [field for field in re.split(r'[\s,;|"]+', row[:2000]) if field]
    numbers = sum(bool(_NUMBER.fullmatch(field)) for field in fields)
    return numbers >= 3 and numbers > len(fields) / 2


def _separator(row: str) -> str | None:
    """Find what parts the fields. None stands for white space, where a comma is a decimal mark."""
    for mark in ";|":
        if mark in row:
            return mark
    if "," in row and (len(row.split()) < 6 or re.search(r",\s", row)):
        return ","
    return None


def _split(row: str, separator: str | None) -> list[str]:
    if separator is None:
        return row.replace('"', " ").split(maxsplit=_MAX_FIELDS)
    if '"' in row and len(row) < csv.field_size_limit():
        fields = next(csv.reader([row], delimiter=separator, skipinitialspace=True))
    else:
        fields = row.split(separator, _MAX_FIELDS)
    while fields and not fields[-1].strip():
        fields.pop()
    return [field.strip() for field in fields]


def _parse_any(rows: list[str], lines: Ints, separator: str | None, columns: list[int]) -> Floats:
    table = np.empty((len(rows), 7))
    needed = max(columns) + 1
    width = 0
    marks: set[str] = set()
    for i, (row, line) in enumerate(zip(rows, lines.tolist(), strict=True)):
        fields = _split(row, separator)
        if len(fields) < needed:
            raise ReadError(
                f"The row has {len(fields)} of {needed} fields ({', '.join(COLUMNS)}): "
                f"{_quoted(row)}.",
                line,
            )
        # A stray space or a lost line break shifts numbers into the wrong columns.
        n_numbers = needed + sum(bool(_NUMBER.fullmatch(field[:80])) for field in fields[needed:])
        width = width or n_numbers
        if n_numbers != width or len(fields) > _MAX_FIELDS:
            raise ReadError(
                f"The row has {n_numbers} numbers where the first row has {width}: {_quoted(row)}. "
                "Look for a stray separator or a lost line break.",
                line,
            )
        values = [fields[column] for column in columns]
        joined = "".join(values)
        marks.update(mark for mark in ".," if mark in joined)
        if len(marks) == 2:
            raise ReadError(
                f"The file's numbers hold both points and commas: {_quoted(row)}. "
                "Save it with one decimal mark and no thousands separator.",
                line,
            )
        table[i] = [_number(value, name, line) for value, name in zip(values, COLUMNS, strict=True)]
    return table


def _number(field: str, column: str, line: int) -> float:
    if column == "radius" and field.lower() in _NO_VALUE:
        return math.nan
    if "_" in field:  # Python alone reads 1_000 as a number.
        _refuse_field(field, column, line)
    try:
        return float(field.replace(",", "."))
    except ValueError:
        _refuse_field(field, column, line)


def _refuse_field(field: str, column: str, line: int) -> NoReturn:
    raise ReadError(f"The {column} value {_quoted(field)} is not a number.", line) from None


def _quoted(text: str) -> str:
    return repr(text if len(text) <= 60 else text[:60] + "…")
