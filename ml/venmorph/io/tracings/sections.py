"""Morphologies stored as sections: H5 files, and NeuroM or MorphIO objects."""

import io
import math
import zlib
from typing import Any

import numpy as np

from venmorph.core.neuron import Ending, Kind
from venmorph.core.types import Floats, Ints
from venmorph.errors import ReadError, TooLargeError
from venmorph.io import limits
from venmorph.io.tracings.tracing import Tracing, TracingBuilder

_MAX_CHUNKS = 20_000
_MAX_CHUNK_BYTES = 64_000_000
_DEFLATE = 1
_SHUFFLE = 2
_CHECKSUM = 3


def parse_h5(data: bytes) -> Tracing:
    """Read the H5 v1 layout: `points` (x, y, z, diameter), `structure` (offset, type, parent)."""
    import h5py  # Slow to import, and few files need it.

    def dataset(file: h5py.File, name: str, width: int) -> Floats:
        # Links and external storage would make us read other files of this machine.
        found = file[name] if isinstance(file.get(name, getlink=True), h5py.HardLink) else None
        if not isinstance(found, h5py.Dataset) or found.external or found.is_virtual:
            raise ReadError(f"The H5 file is not a morphology: it has no {name!r} table.")
        if found.ndim != 2 or found.shape[1] != width or found.dtype.kind not in "fiu":
            raise ReadError(f"The H5 table {name!r} must have {width} columns of numbers.")
        limits.check_node_count(found.shape[0])
        if found.chunks:
            _check_chunks(found)
        return np.asarray(found, float)

    try:
        with h5py.File(io.BytesIO(data), "r") as file:
            if "neuron1" in file:
                raise ReadError(
                    "This is the old H5 layout, version 2. Only version 1 is read: convert it "
                    "with MorphIO 2, or export it as SWC."
                )
            points = dataset(file, "points", 4)
            structure = dataset(file, "structure", 3)
    except (OSError, KeyError, RuntimeError, ValueError, TypeError, OverflowError, zlib.error):
        raise ReadError("The file is not H5, or it is damaged or cut short.") from None
    if not (np.abs(structure) <= limits.MAX_NODES).all():
        raise ReadError("The H5 table 'structure' holds values out of range.")
    return _from_sections(points, *structure.astype(int).T)


def _check_chunks(table: Any) -> None:
    """Refuse chunks that would cost too much.

    HDF5 spends memory on every chunk, and unpacks one to whatever size it turns out to have.
    """
    size = math.prod(table.chunks) * table.dtype.itemsize
    layout = table.id.get_create_plist()
    filters = [layout.get_filter(i)[0] for i in range(layout.get_nfilters())]
    n_chunks = math.prod(-(-n // k) for n, k in zip(table.shape, table.chunks, strict=True))
    too_large = TooLargeError(
        f"An H5 table is past the limit of {_MAX_CHUNKS:,} chunks, or of "
        f"{_MAX_CHUNK_BYTES / 1e6:g} "
        "MB in one. Save it without chunks and compression."
    )
    if size > _MAX_CHUNK_BYTES or n_chunks > _MAX_CHUNKS or size * n_chunks > limits.MAX_BYTES:
        raise too_large
    if filters != [known for known in (_SHUFFLE, _DEFLATE, _CHECKSUM) if known in filters]:
        raise ReadError("An H5 table is packed in an unusual way. Save it plain, or with gzip.")
    for chunk in table.iter_chunks() if _DEFLATE in filters and table.size else ():
        skipped, packed = table.id.read_direct_chunk(tuple(axis.start for axis in chunk))
        is_packed = not skipped >> filters.index(_DEFLATE) & 1
        if is_packed and len(zlib.decompressobj().decompress(packed, size + 1)) > size:
            raise too_large


def from_morphology(morphology: Any) -> Tracing:
    """Take the points of a `neurom.Morphology` or a `morphio.Morphology`."""
    source = morphology.to_morphio() if hasattr(morphology, "to_morphio") else morphology
    parts = [source.soma, *source.iter()]
    index = {section.id: i for i, section in enumerate(parts[1:], start=1)}
    return _from_sections(
        np.vstack([np.column_stack([part.points, part.diameters]) for part in parts]),
        np.cumsum([0, *(len(part.points) for part in parts[:-1])]),
        np.array([Kind.SOMA, *(int(section.type) for section in parts[1:])]),
        np.array([-1, *(0 if s.is_root else index[s.parent.id] for s in parts[1:])]),
    )


def _from_sections(points: Floats, offsets: Ints, kinds: Ints, parents: Ints) -> Tracing:
    ends = np.append(offsets[1:], len(points))
    in_order = (offsets <= ends).all() and (parents < np.arange(len(parents))).all()
    if not (len(offsets) and offsets[0] == 0 and in_order):
        raise ReadError("The sections are out of order: offsets must rise, parents come first.")
    if not (np.abs(points) < limits.MAX_COORDINATE).all():
        raise ReadError("A point has a value that is not a usable number.")
    builder = TracingBuilder()
    last_points: list[int] = []
    for start, end, kind, parent in zip(offsets, ends, kinds.tolist(), parents, strict=True):
        last = -1 if parent < 0 or kinds[parent] == Kind.SOMA else last_points[parent]
        # MorphIO starts every branch with the fork, and lends that the next point's diameter.
        if last >= 0 and end - start > 1 and points[start, 3] == points[start + 1, 3]:
            start += tuple(points[start, :3]) == builder.points[last][:3]
        for row, (x, y, z, diameter) in enumerate(points[start:end].tolist(), start + 1):
            last = builder.add_to_branch((x, y, z, diameter), kind, last, row)
        last_points.append(last)
    return builder.build(Ending.NOT_RECORDED)
