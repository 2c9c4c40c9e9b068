"""Tables on their way out: as CSV, as a workbook, or as a DataFrame. Users' text stays text."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from venmorph.errors import VenmorphError

if TYPE_CHECKING:
    import pandas as pd

Row = Mapping[str, Any]
# A spreadsheet parts a row at its own country's separator, so a cell can start after any of them.
_STARTS_A_CELL = r"(^|[,;|\t\r\n])"
_FORMULA = r"""(?=[ "]*(?:[=+@]|-(?![\d.,]+(?:[eE][-+]?\d+)?(?:$|[;|\t\r\n]))))"""
_BEFORE_FORMULA = re.compile(_STARTS_A_CELL + _FORMULA)
_QUOTED_FORMULA = re.compile(_STARTS_A_CELL + "'" + _FORMULA)
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_MAX_WORKBOOK_ROWS = 1_048_576


def csv_line(values: Iterable[object], separator: str = ",") -> str:
    """One row of CSV. Text that a spreadsheet would run as a formula gets a quote in front."""
    line = io.StringIO()
    csv.writer(line, delimiter=separator).writerow(
        _BEFORE_FORMULA.sub(r"\1'", v) if isinstance(v, str) else v for v in values
    )
    return line.getvalue()[:-2] + "\n"


def unquoted(cell: str) -> str:
    """Undo the quote that `csv_line` puts before a formula."""
    return _QUOTED_FORMULA.sub(r"\1", cell) if "'" in cell else cell


@dataclass(frozen=True)
class Table:
    """A row may lack columns, or have more. The rows may be an iterator, to be used once."""

    columns: Sequence[str]
    rows: Iterable[Row]

    def values(self) -> Iterator[list[Any]]:
        for row in self.rows:
            yield [
                float(f"{v:.7g}") if isinstance(v, float) else v for v in map(row.get, self.columns)
            ]

    def csv_lines(self) -> Iterator[str]:
        """The header waits for the first row, so that a fault before it leaves no output."""
        lines = map(csv_line, self.values())
        yield csv_line(self.columns) + next(lines, "")
        yield from lines

    def as_file(self, ending: str) -> bytes:
        """Excel takes a CSV file for UTF-8 only if it starts with a byte order mark."""
        if ending.lower().endswith("xlsx"):
            return workbook({"Table": self})
        return "".join(self.csv_lines()).encode("utf-8-sig")

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(list(self.rows), columns=list(self.columns))


def workbook(tables: Mapping[str, Table]) -> bytes:
    """An .xlsx file with a sheet for each table."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book = Workbook(write_only=True)
    for title, table in tables.items():
        sheet = book.create_sheet(title)
        sheet.freeze_panes = "B2"

        def cell(value: Any, sheet: Any = sheet) -> Any:
            if not isinstance(value, str):
                return value
            text = WriteOnlyCell(sheet, _NOT_IN_XML.sub("?", value))
            text.data_type = "s"
            return text

        sheet.append(list(map(cell, table.columns)))
        for number, row in enumerate(table.values(), start=2):
            if number > _MAX_WORKBOOK_ROWS:
                raise VenmorphError("The table has more rows than a workbook can hold. Use CSV.")
            sheet.append(list(map(cell, row)))
    book.save(file := io.BytesIO())
    return file.getvalue()
