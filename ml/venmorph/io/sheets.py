"""Tables as spreadsheets open and save them."""

import csv
import gzip
import io
import re
import unicodedata
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from venmorph.core.types import Floats
from venmorph.errors import ReadError
from venmorph.io.text import decode

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
_NEGATIVE_NUMBER = re.compile(r"-[\d.,]+([eE][-+]?\d+)?")
_NO_VALUE = {"", "na", "n/a", "nan", "null", "none", "#n/a", "-"}
_MAX_TITLE_ROWS = 20


class MissingColumnsError(ReadError):
    """A sheet with no header row that has the wanted columns."""


def csv_line(values: Iterable[object]) -> str:
    """One row of CSV. Text that a spreadsheet would run as a formula gets a quote in front."""
    line = io.StringIO()
    csv.writer(line).writerow(f"'{v}" if _is_formula(v) else v for v in values)
    return line.getvalue()[:-2] + "\n"


def _is_formula(value: object) -> bool:
    starts_as_one = isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_STARTS)
    return starts_as_one and not _NEGATIVE_NUMBER.fullmatch(str(value))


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
        return column_key(column) in self.keys

    @property
    def keys(self) -> list[str]:
        return [column_key(name) for name in self.header]

    def text(self, column: str) -> list[str]:
        i = self.keys.index(column_key(column))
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
            if allow_empty and cell.lower() in _NO_VALUE:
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
    """Read CSV or TSV. The header is the first row that has all the required columns."""
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise ReadError(f"{source} is a workbook. Save the sheet as CSV (UTF-8).")
    text = unicodedata.normalize("NFC", decode(data))  # macOS writes ü as u and a mark.
    wanted = {column_key(name) for name in required}
    try:
        for separator in ",;\t|":
            reader = csv.reader(
                io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True
            )
            for _, header in zip(range(_MAX_TITLE_ROWS), reader, strict=False):
                if wanted <= set(map(column_key, header)):
                    numbered = [(reader.line_num, row) for row in reader]
                    sheet = _sheet(source, [name.strip() for name in header], numbered, separator)
                    if not (sheet.rows or may_be_empty):
                        raise ReadError(f"{source} has no rows under its header.")
                    return sheet
    except csv.Error as error:
        raise ReadError(f"{source} is not readable as CSV: {error}.") from None
    raise MissingColumnsError(
        f"{source} needs a header row with the columns {', '.join(required)}."
    )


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
        row = [_unquoted(cell.strip()) for cell in cells]
        if any(row[len(header) :]):
            raise ReadError(
                f"A row of {source} has more cells than the header. Put text or numbers that "
                f"hold {separator!r} in quotes.",
                line,
            )
        if any(row) and row[: len(header)] != header:
            rows.append(row[: len(header)] + [""] * (len(header) - len(row)))
            lines.append(line)
    return Sheet(source, header, rows, lines, separator)


def _unquoted(cell: str) -> str:
    """Undo the quote that `csv_line` puts before a formula."""
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(_FORMULA_STARTS) else cell
