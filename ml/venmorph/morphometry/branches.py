"""A cell's stems, branches and branch orders, one row each.

A dendrite does not fork where the axon leaves it, and that axon is a stem of its own.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from venmorph.core import parents
from venmorph.core.neuron import Ending, Neuron, norm
from venmorph.core.types import Floats, Ints, Mask
from venmorph.errors import TooLargeError
from venmorph.morphometry.morphometrics import OF_EACH_PART, PARTS, plain
from venmorph.morphometry.part import Part

MAX_STEMS = 2000
# fmt: off
STEM_COLUMNS = ("stem", "part", "first_node", "is_attached", "first_diameter_um",
    "first_branch_length_um", *(q.key for q in OF_EACH_PART if q.key != "n_stems"))
BRANCH_COLUMNS = ("stem", "part", "branch", "parent_branch", "order", "first_node", "length_um",
    "mean_diameter_um", "contraction", "start_path_um", "end_reach_um", "ending", "n_spines")
ORDER_COLUMNS = ("part", "order", "n_branches", "total_length_um", "mean_length_um",
    "mean_diameter_um", "n_tips", "n_spines")
# fmt: on
_ENDINGS = {Ending.NATURAL: "natural", Ending.INCOMPLETE: "cut", Ending.AT_A_FACE: "cut"}


@dataclass(frozen=True, eq=False)
class Branches:
    neuron: Neuron

    @cached_property
    def starts(self) -> Ints:
        return np.flatnonzero(self._starts_branch)

    @cached_property
    def above(self) -> Ints:
        """Each branch's parent, -1 for a stem's first."""
        parent = self._branch_of[self.neuron.parent[self.starts]]
        return np.where(self._starts_stem[self.starts], -1, parent)

    @cached_property
    def length(self) -> Floats:
        return self._summed(self.neuron.segment_length)

    @cached_property
    def parts(self) -> list[str]:
        names = np.full(len(self.starts), "dendrite")
        for part in ("apical", "basal", "axon"):
            names[PARTS[f"{part}_"][1](self.neuron)[self.starts]] = part
        return list(names.tolist())

    def stem_rows(self) -> Iterator[dict[str, Any]]:
        neuron, firsts = self.neuron, np.flatnonzero(self.above < 0)
        if len(firsts) > MAX_STEMS:
            raise TooLargeError(
                f"The cell has more than the limit of {MAX_STEMS:,} stems and pieces."
            )
        for number, branch in enumerate(firsts.tolist(), start=1):
            start, part = self.starts[branch], Part(neuron, self._stem_of == number)
            about = {
                "stem": number,
                "part": self.parts[branch],
                "first_node": neuron.ids[start],
                "is_attached": int(neuron.is_attached[start] and neuron.soma is not None),
                "first_diameter_um": 2 * neuron.radius[start] if neuron.has_radii else None,
                "first_branch_length_um": self.length[branch],
            }
            yield plain(about | {quantity.key: quantity.measure(part) for quantity in OF_EACH_PART})

    def branch_rows(self) -> Iterator[dict[str, Any]]:
        neuron, starts, length = self.neuron, self.starts, self.length
        ends = np.zeros(len(starts), int)
        np.maximum.at(ends, self._branch_of[neuron.is_neurite], np.flatnonzero(neuron.is_neurite))
        origins = np.where(neuron.has_segment[starts], neuron.parent[starts], starts)
        chord, depth = (
            norm(neuron.xyz[ends] - neuron.xyz[origins]),
            neuron.sum_above(self._starts_branch),
        )
        order = depth - depth[parents.nearest_ancestor(neuron.parent, self._starts_stem)]
        area = self._summed(neuron.segment_length * (neuron.radius + neuron.radius[neuron.parent]))
        spines = None if neuron.spines is None else self._summed(neuron.spines)
        forks = np.isin(np.arange(len(starts)), self.above)
        for i, (start, end) in enumerate(zip(starts.tolist(), ends.tolist(), strict=True)):
            row = {
                "stem": self._stem_of[start],
                "part": self.parts[i],
                "branch": i + 1,
                "parent_branch": self.above[i] + 1 or None,
                "order": round(order[start]),
                "first_node": neuron.ids[start],
                "length_um": length[i],
                "mean_diameter_um": area[i] / length[i] if length[i] and neuron.has_radii else None,
                "contraction": chord[i] / length[i] if length[i] else None,
                "start_path_um": round(neuron.path_distance[origins[i]], 6) + 0.0,
                "end_reach_um": neuron.radial_distance[end] if neuron.soma else None,
                "ending": "fork" if forks[i] else _ENDINGS.get(neuron.ending[end], "tip"),
                "n_spines": None if spines is None else round(spines[i]),
            }
            yield plain(row)

    def order_rows(self) -> Iterator[dict[str, Any]]:
        members = defaultdict(list)
        for row in self.branch_rows():
            members[row["part"], row["order"]].append(row)
        for (part, order), rows in sorted(members.items()):
            length = sum(row["length_um"] for row in rows)
            area = sum(row["length_um"] * (row["mean_diameter_um"] or 0) for row in rows)
            yield {
                "part": part,
                "order": order,
                "n_branches": len(rows),
                "total_length_um": length,
                "mean_length_um": length / len(rows),
                "mean_diameter_um": area / length if area else None,
                "n_tips": sum(row["ending"] != "fork" for row in rows),
                "n_spines": None
                if self.neuron.spines is None
                else sum(row["n_spines"] for row in rows),
            }

    @cached_property
    def _starts_stem(self) -> Mask:
        neuron = self.neuron
        changes = neuron.is_axon != neuron.is_axon[neuron.parent]
        return np.asarray(neuron.is_neurite & (~neuron.has_segment | changes))

    @cached_property
    def _starts_branch(self) -> Mask:
        neuron = self.neuron
        goes_on = neuron.is_neurite & ~self._starts_stem
        n_children = np.bincount(neuron.parent[goes_on], minlength=len(neuron))
        return np.asarray(self._starts_stem | (goes_on & (n_children[neuron.parent] > 1)))

    @cached_property
    def _branch_of(self) -> Ints:
        return self._numbered(self._starts_branch) - 1

    @cached_property
    def _stem_of(self) -> Ints:
        return self._numbered(self._starts_stem)

    def _numbered(self, is_start: Mask) -> Ints:
        """For each node, which of these starts it lies below, from 1. The soma has 0."""
        return np.cumsum(is_start.astype(int))[
            parents.nearest_ancestor(self.neuron.parent, is_start)
        ]

    def _summed(self, values: Floats | Ints) -> Floats:
        return np.bincount(self._branch_of + 1, values, len(self.starts) + 1)[1:].astype(float)
