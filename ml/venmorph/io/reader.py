"""Choose the parser for a file, and refuse what is not a reconstruction."""

import gzip
import io
import json
import os
import re
import zlib
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any, Protocol

from venmorph.core.neuron import Neuron
from venmorph.errors import ReadError
from venmorph.io import limits
from venmorph.io.asc import parse_asc
from venmorph.io.assemble import assemble, largest_of
from venmorph.io.mbf_xml import parse_xml
from venmorph.io.options import ReadOptions
from venmorph.io.sections import from_morphology, parse_h5
from venmorph.io.swc import parse_swc
from venmorph.io.tracing import Tracing

_EXPORT_DAT = (
    "This is a binary Neurolucida .DAT file, which only Neurolucida reads. Open it there, choose "
    "File > Save As (or Export), and save it as XML or ASC. Both keep the soma's outline; a "
    "conversion to SWC usually loses it."
)
_WRONG_BYTES = {
    b"\x04V3 DAT": _EXPORT_DAT,
    b"\x1f\x8b": "This is gzip data, not text. Add .gz to the file's name, or unpack it.",
    b"PK\x03\x04": "This is a zip archive or a workbook. Unpack it, or save the sheet as text.",
    b"\x89HDF": "This is an H5 file. Give it a name that ends in .h5.",
}
_NOT_SWC = {
    r"<!doctype html|<html": "This is a web page, not SWC. The download probably failed.",
    r"<\?xml|<mbf": "This is XML, not SWC. If it is from Neurolucida, name it .xml.",
    r"\{|\[\s*[\[{\"]": "This is JSON, not SWC. The download probably failed.",
    r";(?![;\s]*$)(?!;)|\(": "This looks like Neurolucida ASC, not SWC. Name it .asc.",
}


@dataclass(frozen=True)
class Upload:
    """A file held in memory. Its name tells its format."""

    name: str
    data: bytes


class Morphology(Protocol):
    """A `neurom.Morphology` or a `morphio.Morphology`."""

    @property
    def soma(self) -> Any: ...


Source = str | os.PathLike[str] | Upload | Neuron | Morphology


def read(source: Source, options: ReadOptions | None = None) -> Neuron:
    """Read one cell from a path, an `Upload`, or a NeuroM or MorphIO morphology.

    The name's ending tells the format: .asc, .xml, .h5, or else SWC; each may end in .gz too.
    Of several cells in a file, the largest is returned with a `multiple_somata` flag.

    Raises
    ------
    ReadError
        If the file cannot be read. It names the cause, and the line where there is one.
    """
    cells = read_cells(source, options)
    if options is None or options.cell is None:
        return largest_of(cells)
    if options.cell > len(cells):
        raise ReadError(f"There is no cell {options.cell}: the file holds {len(cells)}.")
    return cells[options.cell - 1]


def read_cells(source: Source, options: ReadOptions | None = None) -> list[Neuron]:
    """Read every cell of a file, one for each soma. See `read`."""
    if isinstance(source, Neuron):
        return [source]
    if isinstance(source, str | os.PathLike):
        source = load(Path(source))
    tracing = _parse(source) if isinstance(source, Upload) else from_morphology(source)
    if options is not None:
        tracing.xyz *= options.micrometres_per_unit
        tracing.radius *= options.micrometres_per_unit
        tracing.xyz[:, 2] *= options.z_shrinkage
    return assemble(tracing)


def load(path: Path) -> Upload:
    """Read a file into memory, within the size limit."""
    try:
        limits.check_size(path.stat().st_size)
        with path.open("rb") as stream:
            return Upload(path.name, limits.read_bounded(stream))
    except OSError as error:
        raise ReadError(f"The file cannot be opened: {error.strerror}.") from None


def _parse(upload: Upload) -> Tracing:
    name, data = upload.name.lower(), upload.data
    limits.check_size(len(data))
    if name.endswith(".gz"):
        name, data = name.removesuffix(".gz"), _gunzip(data)
    suffix = PurePath(name).suffix
    if suffix == ".h5":
        return parse_h5(data)
    for magic, cause in _WRONG_BYTES.items():
        if data.startswith(magic):
            raise ReadError(cause, 1)
    if suffix == ".dat" and b"\x00" in data[:4096]:
        raise ReadError(_EXPORT_DAT)
    if suffix == ".xml":
        return parse_xml(data)

    text = data.decode(json.detect_encoding(data), errors="replace")
    if suffix == ".asc":
        return parse_asc(text)
    for pattern, cause in _NOT_SWC.items():
        if re.match(pattern, text[:1000].lstrip(), re.IGNORECASE):
            raise ReadError(cause, 1)
    return parse_swc(text)


def _gunzip(data: bytes) -> bytes:
    try:
        with gzip.open(io.BytesIO(data)) as stream:
            return limits.read_bounded(stream)  # type: ignore[arg-type]
    except (OSError, EOFError, zlib.error):
        raise ReadError("The name ends in .gz, but the gzip data is absent or damaged.") from None
