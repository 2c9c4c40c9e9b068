"""The sheets of an .xlsx workbook, as rows of text."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator

from venmorph.errors import ReadError, TooLargeError

_MAX_UNPACKED_BYTES, _MAX_CELLS = 100_000_000, 10_000_000


def rows_of_sheets(data: bytes, source: str) -> Iterator[list[list[str]]]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        _check_size(data, source)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for name in book.sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=True)
            rows = [[_text(cell) for cell in row] for row in sheet.to_python(skip_empty_area=False)]
            for (top, column), (bottom, _) in sheet.merged_cell_ranges or ():
                _fill_down(rows, column, top, bottom)
            yield rows
    except (CalamineError, zipfile.BadZipFile, zlib.error, KeyError, EOFError, RuntimeError):
        raise ReadError(
            f"{source} is not a whole .xlsx workbook. Save it as one, or as CSV."
        ) from None


def _fill_down(rows: list[list[str]], column: int, top: int, bottom: int) -> None:
    """A donor or a group that is merged over several rows holds for each of them."""
    for i in range(top, min(bottom, len(rows) - 1)):
        if column >= len(rows[i]) or not rows[i][column] or rows[i + 1][column]:
            return
        rows[i + 1][column] = rows[i][column]


def _text(cell: object) -> str:
    """A workbook holds donor 7 as the number 7.0."""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def _check_size(data: bytes, source: str) -> None:
    """One cell in a far corner would make the reader fill all before it."""
    too_large = TooLargeError(
        f"{source} is past the limit of 100 MB unpacked, or of ten million cells."
    )
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        archive.getinfo("xl/workbook.xml")
        if sum(member.file_size for member in archive.infolist()) > _MAX_UNPACKED_BYTES:
            raise too_large
        for member in archive.infolist():
            xml = archive.read(member)
            letters = set(re.findall(rb"""\sr=["']([A-Za-z]+)\d""", xml))
            n_rows = max(map(int, re.findall(rb"""\sr=["'][A-Za-z]*(\d{1,12})""", xml)), default=0)
            if n_rows * 26 ** max(map(len, letters), default=0) / 4 > _MAX_CELLS:
                raise too_large
