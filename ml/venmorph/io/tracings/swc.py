"""SWC files: check the table of nodes, and link it into trees."""

import numpy as np

from venmorph.core import parents
from venmorph.core.types import Floats, Ints
from venmorph.errors import ReadError
from venmorph.io import limits
from venmorph.io.text import decode
from venmorph.io.tracings.swc_comments import Comments
from venmorph.io.tracings.swc_header import COLUMNS
from venmorph.io.tracings.swc_notes import take_back
from venmorph.io.tracings.swc_text import parse_table
from venmorph.io.tracings.tracing import Tracing

_LARGEST_EXACT_ID = 2**53
# Which of the seven columns hold whole numbers: the id, the type and the parent.
_IS_WHOLE = np.array([True, True, False, False, False, False, True])


def parse_swc(data: bytes) -> Tracing:
    """Read the nodes of an SWC file, in any row order and any numbering."""
    text = decode(data)
    comments = Comments.of(text)
    table, lines = parse_table(text, comments.columns)
    table = np.asfortranarray(table)  # It is used column by column.
    _check_values(table, lines)
    table, lines, repeated_ids = _drop_repeated_rows(table, lines)
    ids = table[:, 0].astype(np.int64)
    parent_ids = table[:, 6].astype(np.int64)

    by_id = np.argsort(ids, kind="stable")
    parent = by_id[np.minimum(np.searchsorted(ids[by_id], parent_ids), len(ids) - 1)]
    is_absent = ids[parent] != parent_ids
    # Some programs make the first node its own parent to say that it has none.
    parent[is_absent | ((parent_ids == ids) & (ids == ids.min()))] = -1
    _check_for_cycles(parent, ids, lines)

    tracing = Tracing(
        ids=ids,
        kind=table[:, 1].astype(np.int64),
        xyz=table[:, 2:5].copy("F"),
        radius=table[:, 5].copy(),
        parent=parent,
        ending=np.zeros(len(ids), np.int8),
        links_to_soma=True,
        history=comments.history,
        stated_unit_um=comments.unit_um,
        remarks=comments.remarks(table),
    )
    if comments.notes:
        take_back(comments.notes, tracing, table)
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
    is_bad = ~(np.abs(table) < np.where(_IS_WHOLE, _LARGEST_EXACT_ID, limits.MAX_COORDINATE))
    is_bad |= _IS_WHOLE & (table != np.rint(table))
    is_bad[:, 5] &= ~np.isnan(table[:, 5])  # A missing radius is filled in later.
    if is_bad.any():
        row, column = np.argwhere(is_bad)[0]
        wanted = "a whole number of at most 15 digits" if _IS_WHOLE[column] else "a usable number"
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
    # Unlike `parents.roots`, this reaches every node of a cycle, so that the message can name them.
    ends = parents.follow(np.where(parent < 0, np.arange(len(parent)), parent))
    on_cycle = np.unique(ends[parent[ends] >= 0])
    if len(on_cycle):
        named = ", ".join(map(str, ids[on_cycle[:8]])) + (", …" if len(on_cycle) > 8 else "")
        no_root = "" if (parent < 0).any() else " The file has no root: no row has parent -1."
        raise ReadError(
            f"The parent links form a cycle through nodes {named}.{no_root}",
            int(lines[on_cycle[0]]),
        )
