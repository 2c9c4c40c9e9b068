"""Tables as spreadsheets open and save them."""

import csv
import gzip
import io
import re
import unicodedata
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np

from venmorph.core.types import Floats
from venmorph.errors import ReadError
from venmorph.io.tables import unquoted
from venmorph.io.text import decode
from venmorph.io.workbooks import rows_of_sheets

_NO_VALUE = {
    "",
    "na",
    "n/a",
    "nan",
    "null",
    "none",
    "#n/a",
    "-",
    "–",
    "?",
    "nd",
    "n.d.",
    "n.a.",
    "unknown",
}
# What labs call a column, the likeliest first. Its own name always wins.
_ALSO_NAMED = {
    "file": "file_name filename name cell_name cell cell_id neuron neuron_name",
    "donor": "donor_id subject subject_id brain brain_id case_id specimen specimen_id patient_id",
    "group": "condition diagnosis cohort group_name",
    "sex": "gender",
    "stain": "staining",
    "region": "brain_region area",
    "age": "age_y age_years age_yrs age_yr age_at_death age_at_death_years",
    "post_mortem_delay": "post_mortem_delay_h pmd pmi pmd_h pmi_h pmd_hours pmi_hours pmi_hrs "
    "post_mortem_interval post_mortem_interval_h postmortem_interval postmortem_delay",
}
_MAX_TITLE_ROWS = 20


class MissingColumnsError(ReadError):
    """A sheet with no header row that has the wanted columns."""


@dataclass(frozen=True)
class Sheet:
    """The rows under a header. Columns go by their names in lower case, spaces as underscores."""

    source: str
    header: list[str]
    """The names as they were written."""
    rows: list[list[str]]
    lines: list[int]
    separator: str

    def __len__(self) -> int:
        return len(self.rows)

    def __contains__(self, column: str) -> bool:
        return self.place_of(column) is not None

    def place_of(self, column: str) -> int | None:
        return _place(self.keys, column)

    @cached_property
    def keys(self) -> list[str]:
        return [column_key(name) for name in self.header]

    def text(self, column: str) -> list[str]:
        if (i := self.place_of(column)) is None:
            raise MissingColumnsError(f"{self.source} has no column {column!r}.")
        return [row[i] for row in self.rows]

    def names(self, column: str) -> list[str]:
        """A column that no row may leave empty. "Control" and "control" are one name."""
        cells = self.text(column)
        if "" in cells:
            self.refuse(cells.index(""), f"The {column} is empty")
        spelling: dict[str, str] = {}
        return [spelling.setdefault(cell.casefold(), cell) for cell in cells]

    def numbers(self, column: str, allow_empty: bool = False) -> Floats:
        """A column of numbers with either decimal mark. Empty cells are NaN where allowed."""
        cells = [cell.replace("\u2212", "-") for cell in self.text(column)]
        with_comma = [cell for cell in cells if "," in cell]
        could_be_thousands = all(
            re.fullmatch(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?", c) for c in with_comma
        )
        is_ambiguous = any("." in cell for cell in cells) or (
            could_be_thousands and self.separator != ";"
        )
        values = np.full(len(cells), np.nan)
        for i, cell in enumerate(cells):
            if allow_empty and is_missing(cell):
                continue
            if "," in cell and is_ambiguous:
                self.refuse(
                    i,
                    f"The comma in {column} {cell!r} may part thousands or decimals. "
                    "Save numbers without thousands separators",
                )
            try:
                values[i] = float(cell.replace(",", "."))
            except ValueError:
                self.refuse(i, f"The {column} value {cell[:40]!r} is not a number")
            if not np.isfinite(values[i]):
                self.refuse(i, f"The {column} value {cell[:40]!r} is not a finite number")
        return values

    def refuse(self, row: int, cause: str) -> None:
        raise ReadError(f"{cause} ({self.source}).", self.lines[row])


def is_missing(cell: str) -> bool:
    return cell.lower() in _NO_VALUE


def _place(keys: list[str], column: str) -> int | None:
    names = [key := column_key(column), *_ALSO_NAMED.get(key, "").split()]
    return next((keys.index(name) for name in names if name in keys), None)


def column_key(name: str) -> str:
    """ "X (µm)" and "x_um" are one column."""
    return re.sub(r"[\W_]+", "_", name.casefold().replace("μ", "u")).strip("_")


def load_sheet(path: Path, required: Sequence[str], may_be_empty: bool = False) -> Sheet:
    try:
        data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    except (OSError, EOFError, zlib.error) as error:
        raise ReadError(
            f"{path} cannot be opened: {getattr(error, 'strerror', None) or error}."
        ) from None
    return read_sheet(data, path.name, required, may_be_empty)


def read_sheet(
    data: bytes, source: str, required: Sequence[str], may_be_empty: bool = False
) -> Sheet:
    """Read CSV, TSV or .xlsx. The header is the first row that has all the required columns."""
    try:
        for separator, numbered in _readings(data, source):
            for _, header in islice(numbered, _MAX_TITLE_ROWS):
                keys = list(map(column_key, header))
                if all(_place(keys, column) is not None for column in required):
                    names = [name.strip() for name in header]
                    sheet = _sheet(source, names, list(numbered), separator)
                    if not (sheet.rows or may_be_empty):
                        raise ReadError(f"{source} has no rows under its header.")
                    return sheet
    except csv.Error as error:
        raise ReadError(f"{source} is not readable as CSV: {error}.") from None
    raise MissingColumnsError(
        f"{source} needs a header row with the columns {', '.join(required)}."
    )


def _readings(data: bytes, source: str) -> Iterator[tuple[str, Iterator[tuple[int, list[str]]]]]:
    """Each way to part the file into numbered rows: by a separator, or by a workbook's sheets."""
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise ReadError(f"{source} is an old .xls workbook, or has a password. Save it as .xlsx.")
    if data.startswith(b"PK\x03\x04"):
        yield from (("", enumerate(rows, start=1)) for rows in rows_of_sheets(data, source))
        return
    text = decode(data)
    for separator in ",;\t|":
        reader = csv.reader(
            io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True
        )
        yield separator, ((reader.line_num, row) for row in reader)


def _sheet(
    source: str, header: list[str], numbered: list[tuple[int, list[str]]], separator: str
) -> Sheet:
    while not header[-1]:
        header.pop()
    keys = [column_key(name) for name in header if name]
    if repeated := sorted({key for key in keys if keys.count(key) > 1}):
        raise ReadError(f"{source} has more than one column named {', '.join(repeated)}.")
    rows, lines = [], []
    for line, cells in numbered:
        # macOS writes ü as u and a mark.
        row = [unicodedata.normalize("NFC", unquoted(cell.strip())) for cell in cells]
        if separator and any(row[len(header) :]):
            raise ReadError(
                f"A row of {source} has more cells than the header. Put text or numbers that "
                f"hold {separator!r} in quotes.",
                line,
            )
        if any(row) and row[: len(header)] != header:
            rows.append(row[: len(header)] + [""] * (len(header) - len(row)))
            lines.append(line)
    return Sheet(source, header, rows, lines, separator)
