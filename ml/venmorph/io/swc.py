"""SWC files: check the table of nodes and link it into trees; write a standard file."""

import re

import numpy as np
from scipy.spatial import KDTree

from venmorph.core import parents
from venmorph.core.neuron import Kind, Neuron
from venmorph.core.types import Floats, Ints
from venmorph.errors import ReadError
from venmorph.io import limits
from venmorph.io.swc_text import COLUMNS, parse_table
from venmorph.io.text import decode
from venmorph.io.tracing import Tracing
from venmorph.io.units import stated_unit_um

_LARGEST_EXACT_ID = 2**53
_HEADER = re.compile(r"(?:\s*+#[^\r\n]{0,2000}+){0,5000}+")
_REPAIR_LINE = re.compile(r"^# ([a-z_]{1,30} at the input's [^\r\n]*)", re.MULTILINE)


def parse_swc(data: bytes) -> Tracing:
    """Read the nodes of an SWC file, in any row order and any numbering."""
    text = decode(data)
    header = _HEADER.match(text)[0]  # type: ignore[index]
    table, lines = parse_table(text)
    _check_values(table, lines)
    table, lines, repeated_ids = _drop_repeated_rows(table, lines)
    ids, parent_ids = table[:, 0].astype(np.int64), table[:, 6].astype(np.int64)

    by_id = np.argsort(ids, kind="stable")
    parent = by_id[np.minimum(np.searchsorted(ids[by_id], parent_ids), len(ids) - 1)]
    is_absent = ids[parent] != parent_ids
    # Some programs make the first node its own parent to say that it has none.
    parent[is_absent | ((parent_ids == ids) & (ids == ids.min()))] = -1
    _check_for_cycles(parent, ids, lines)

    tracing = Tracing(
        ids=ids,
        kind=table[:, 1].astype(np.int64),
        xyz=table[:, 2:5].copy(),
        radius=table[:, 5].copy(),
        parent=parent,
        ending=np.zeros(len(ids), np.int8),
        links_to_soma=True,
        history=tuple(_REPAIR_LINE.findall(header)),
        stated_unit_um=stated_unit_um(header.replace("\r", "\n")) or 1,
    )
    tracing.report(
        by_id[np.searchsorted(ids[by_id], repeated_ids)],
        "duplicate_point",
        "info",
        "The same row is in the file more than once. The copies were left out.",
        "Nothing is lost. Delete the repeated rows to clear this flag.",
    )
    tracing.report(
        is_absent & (parent_ids > 0),
        "missing_parent",
        "warning",
        "A node names a parent that is not in the file, so it was read as the start of a tree.",
        "Rows were probably deleted or cut off. Export the file again.",
    )
    return tracing


def _check_values(table: Floats, lines: Ints) -> None:
    whole = table[:, [0, 1, 6]]
    is_bad = np.zeros(table.shape, bool)
    is_bad[:, [0, 1, 6]] = ~(np.abs(whole) < _LARGEST_EXACT_ID) | (whole != np.round(whole))
    is_bad[:, 2:5] = ~(np.abs(table[:, 2:5]) < limits.MAX_COORDINATE)
    is_bad[:, 5] = np.abs(table[:, 5]) >= limits.MAX_COORDINATE
    if is_bad.any():
        row, column = np.argwhere(is_bad)[0]
        wanted = "a usable number" if 2 <= column <= 5 else "a whole number of at most 15 digits"
        raise ReadError(
            f"The {COLUMNS[column]} value {table[row, column]:g} is not {wanted}.", int(lines[row])
        )


def _drop_repeated_rows(table: Floats, lines: Ints) -> tuple[Floats, Ints, Floats]:
    ids = table[:, 0]
    if (ids[1:] > ids[:-1]).all():
        return table, lines, ids[:0]
    _, first, inverse = np.unique(ids, return_index=True, return_inverse=True)
    original = first[inverse]
    differs = ~np.isclose(table, table[original], rtol=0, atol=0, equal_nan=True).all(axis=1)
    if differs.any():
        row = np.argmax(differs)
        raise ReadError(
            f"The id {ids[row]:.0f} is used for two different points, here and on line "
            f"{lines[original[row]]}. If files were joined, give each its own ids or its own file.",
            int(lines[row]),
        )
    is_first = original == np.arange(len(ids))
    return table[is_first], lines[is_first], np.unique(ids[~is_first])


def _check_for_cycles(parent: Ints, ids: Ints, lines: Ints) -> None:
    if (parent < np.arange(len(parent))).all():
        return
    ends = parents.roots(parent)
    on_cycle = np.unique(ends[parent[ends] >= 0])
    if len(on_cycle):
        named = ", ".join(map(str, ids[on_cycle[:8]])) + (", …" if len(on_cycle) > 8 else "")
        no_root = "" if (parent < 0).any() else " The file has no root: no row has parent -1."
        raise ReadError(
            f"The parent links form a cycle through nodes {named}.{no_root}",
            int(lines[on_cycle[0]]),
        )


def format_swc(neuron: Neuron, comment: str = "") -> str:
    """Write SWC by the INCF specification: ids from 1, parents first, the soma as the root.

    It allows no outlines. So a soma with a shape is a chain of nodes along its long axis, with its
    length, width and area.

    Examples
    --------
    >>> cell = venmorph.read(venmorph.Upload("cell.swc", b"7,3,0,9,0,1,5\\n5,1,0,0,0,8,-1"))
    >>> print(format_swc(cell), end="")
    # id type x y z radius parent
    1 1 0.0000 0.0000 0.0000 8.0000 -1
    2 3 0.0000 9.0000 0.0000 1.0000 1
    """
    xyz, radius, kind, parent = neuron.xyz, neuron.radius, neuron.kind, neuron.parent
    if neuron.soma is not None and len(neuron.soma.silhouette):
        chain, half_widths = neuron.soma.as_chain()
        n, parent = len(chain), np.where(parent > 0, parent + len(chain) - 1, parent)
        parent[neuron.stems] = KDTree(chain).query(neuron.step[neuron.stems])[1]
        xyz, radius = np.vstack([xyz[0] + chain, xyz[1:]]), np.append(half_widths, radius[1:])
        kind, parent = np.append([Kind.SOMA] * n, kind[1:]), np.append(np.arange(n) - 1, parent[1:])
    rows = zip(kind.tolist(), xyz.tolist(), radius.tolist(), parent.tolist(), strict=True)
    return "".join(f"# {line}\n" for line in [*comment.splitlines(), " ".join(COLUMNS)]) + "".join(
        f"{i} {k} {x:.4f} {y:.4f} {z:.4f} {r:.4f} {p + 1 if p >= 0 else -1}\n"
        for i, (k, (x, y, z), r, p) in enumerate(rows, start=1)
    )
