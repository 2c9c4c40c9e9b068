"""An SWC file's comments: which are the lab's own, and so go into every copy."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.spatial import KDTree

from venmorph.core.neuron import Kind, Neuron
from venmorph.core.remarks import Remarks, Synapses
from venmorph.core.types import Floats, Ints, Mask
from venmorph.io.tracings import swc_notes
from venmorph.io.tracings.swc_header import OUTDATED, columns_of_comment, stated_unit
from venmorph.io.tracings.tracing import END_MARK, FORK_MARK

IN_MICROMETRES = "coordinate micrometers"
IN_PIXELS = "coordinate pixels"
OURS = "venmorph:"
"""Starts a line that is true of one copy alone, and is not handed on."""
_HEADER = re.compile(r"(?:\s*+#[^\r\n]*+)*+")
_COMMENT = re.compile(r"(?<![^\r\n])[ \t]*#+[ \t]*([^\r\n]*)")
_REPAIR = re.compile(r"[a-z_]{1,30} at the input's ")
_MAX_LINES_READ = 5000


@dataclass(frozen=True)
class Comments:
    header: list[str]
    footer: list[str]

    @classmethod
    def of(cls, text: str) -> Self:
        end = _HEADER.match(text).end()  # type: ignore[union-attr]
        footer = _COMMENT.findall(text, end) if text.find("#", end) >= 0 else []
        return cls([line.rstrip() for line in _COMMENT.findall(text, 0, end)], footer)

    @property
    def unit_um(self) -> Floats | None:
        units = map(stated_unit, self.header[:_MAX_LINES_READ])
        return next((unit for unit in units if unit is not None), None)

    @property
    def columns(self) -> tuple[list[int], bool] | None:
        named = map(columns_of_comment, self.header[::-1][:_MAX_LINES_READ])
        return next(filter(None, named), None)

    @property
    def notes(self) -> list[str]:
        return [line for line in self.header if line.startswith(swc_notes.MARK)]

    @property
    def history(self) -> tuple[str, ...]:
        return tuple(filter(_REPAIR.match, self.header))

    def remarks(self, rows: Floats) -> Remarks:
        is_custom = (rows[:, 1] < Kind.SOMA) | (rows[:, 1] > Kind.APICAL)
        ids, types = rows[is_custom, :2].astype(np.int64).T
        own = (
            x for x in self.header if not (x.startswith((OURS, swc_notes.MARK)) or _REPAIR.match(x))
        )
        synapses = _synapses(self.footer, rows) if self.footer else Synapses()
        return Remarks(tuple(own), tuple(self.footer), synapses, ids, types)


def _synapses(footer: list[str], rows: Floats) -> Synapses:
    """Read the synapses of the specification's footer.

    A row starts with an id, x, y, z and a node.
    """
    found = []
    is_within = False
    row_of = {node: i for i, node in enumerate(rows[:, 0].tolist())}
    for number, line in enumerate(footer):
        if (words := line.casefold().split())[1:] == ["synapse"]:
            is_within = words[0] == "start"
        elif is_within:
            try:
                x, y, z, node = map(float, words[1:5])
                found.append([number, node, x, y, z, *([x, y, z] - rows[row_of[node], 2:5])])
            except (ValueError, KeyError):
                continue
    table = np.reshape(found, (-1, 8))
    table = table[np.isfinite(table).all(axis=1)]
    return Synapses(
        table[:, 0].astype(int), table[:, 1].astype(np.int64), table[:, 2:5], table[:, 5:]
    )


def header_of_a_copy(remarks: Remarks) -> Iterator[str]:
    """Yield the header lines that go into a copy.

    A copy is in micrometres and in the standard columns, whatever the original said.
    """
    for line in remarks.header:
        if line in (IN_MICROMETRES, IN_PIXELS) or columns_of_comment(line):
            continue
        unit = stated_unit(line)
        yield line if unit is None or (unit == 1).all() else f"{OUTDATED} {line}"


def footer_of_a_copy(neuron: Neuron, new_ids: Ints) -> list[str]:
    """Rewrite the footer for a copy.

    Each synapse names its node's new id, or the nearest node's if its own is gone.
    """
    lines = list(neuron.remarks.footer)
    synapses = neuron.remarks.synapses
    if not len(synapses.lines):
        return lines
    nodes, is_kept = _nodes_with(neuron, synapses.node_ids)
    nodes[~is_kept] = KDTree(neuron.xyz).query(synapses.positions[~is_kept])[1]
    moves_with_it = is_kept & neuron.is_neurite[nodes]
    places = np.where(
        moves_with_it[:, None], neuron.xyz[nodes] + synapses.offsets, synapses.positions
    )
    for number, node, place in zip(synapses.lines, nodes, places.round(4) + 0.0, strict=True):
        words = lines[number].split()
        words[1:5] = [*(f"{x:.10g}" for x in place), str(new_ids[node])]
        lines[number] = " ".join(words)
    return lines


def types_of_a_copy(neuron: Neuron) -> Ints:
    """Choose the types that a copy has.

    Custom types stay. Marks of forks and ends are not standard, and get their neurite's type.
    """
    types = neuron.kind.copy()
    remarks = neuron.remarks
    nodes, is_kept = _nodes_with(neuron, remarks.custom_ids)
    is_mark = np.isin(remarks.custom_types, (FORK_MARK, END_MARK)) & (types[nodes] != Kind.UNTYPED)
    is_kept &= ~is_mark & neuron.is_neurite[nodes]
    types[nodes[is_kept]] = remarks.custom_types[is_kept].clip(0)
    return types


def _nodes_with(neuron: Neuron, ids: Ints) -> tuple[Ints, Mask]:
    by_id = np.argsort(neuron.ids, kind="stable")
    nodes = by_id[np.searchsorted(neuron.ids[by_id], ids).clip(max=len(neuron) - 1)]
    return nodes, neuron.ids[nodes] == ids
