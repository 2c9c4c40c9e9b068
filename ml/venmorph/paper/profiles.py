"""Sholl profiles of cells and of groups, as tables."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from venmorph.core.neuron import Neuron
from venmorph.core.types import Floats, Ints
from venmorph.errors import ReadError
from venmorph.io.sheets import Sheet
from venmorph.io.tables import Row, Table
from venmorph.morphometry.sholl import SHOLL_PARTS, STEP_UM, sholl_profiles
from venmorph.qc import Thresholds
from venmorph.qc.size import is_misscaled
from venmorph.stats.cells import Cell
from venmorph.stats.design import Design, Plan
from venmorph.verdict.examination import Examination

if TYPE_CHECKING:
    from venmorph.stats.donors import Estimate


@dataclass(frozen=True)
class Profile:
    cell: Cell
    step_um: float
    crossings: dict[str, Ints]

    @classmethod
    def of(
        cls,
        neuron: Neuron,
        name: str,
        step_um: float = STEP_UM,
        thresholds: Thresholds | None = None,
    ) -> Self:
        seen = Examination(neuron, thresholds)
        for flag in seen.flags:  # A profile has no column to carry a flag in.
            if flag.code == "multiple_somata" or is_misscaled([flag]):
                raise ReadError(f"{flag.message} {flag.advice}")
        cell = Cell(name, flags=frozenset(flag.code for flag in seen.flags))
        return cls(cell, step_um, sholl_profiles(seen.neuron, step_um))

    def rows(self) -> Iterator[Row]:
        for part, counts in self.crossings.items():
            for i, n in enumerate(counts.tolist(), start=1):
                yield {
                    "file_name": self.cell.name,
                    "part": part,
                    "radius_um": i * self.step_um,
                    "intersections": n,
                }


@dataclass(frozen=True)
class Curve:
    """One part's mean profile in a group. Each unit, a donor or a cell, counts once."""

    group: str
    part: str
    radii_um: Floats
    n_units: int
    estimates: list["Estimate"]


def cell_table(profiles: Iterable[Profile]) -> Table:
    rows = (row for profile in profiles for row in profile.rows())
    return Table(["file_name", "part", "radius_um", "intersections"], rows)


def group_table(curves: Iterable[Curve]) -> Table:
    rows = (
        {
            "group": c.group,
            "part": c.part,
            "radius_um": radius,
            "n_donors": c.n_units,
            **dict(estimate),
        }
        for c in curves
        for radius, estimate in zip(c.radii_um.tolist(), c.estimates, strict=True)
    )
    return Table(["group", "part", "radius_um", "n_donors", "mean", "low", "high"], rows)


def by_donor(
    profiles: Iterable[Profile], sheet: Sheet, plan: Plan
) -> tuple[list[Curve], list[str]]:
    """The groups' curves, and notes on the cells that are not in them."""
    profiles = list(profiles)
    design, profile_of = (
        Design.of((p.cell for p in profiles), sheet, plan),
        {id(p.cell): p for p in profiles},
    )
    groups = {
        g: [(m.donor, profile_of[id(m.cell)]) for m in design.compared(g)] for g in design.groups
    }
    left_out = [
        f"Left out of {g}: {n} ({cause})."
        for g in groups
        for cause, n in design.left_out(g).items()
    ]
    return curves_of(groups), design.notes + left_out


def curves_of(groups: Mapping[str, Iterable[tuple[str, Profile]]]) -> list[Curve]:
    """Each profile comes with its unit. Beyond its reach a cell has no crossings; a cell without
    a part has no say in that part's curve."""
    from venmorph.stats.donors import mean_of_donors  # statsmodels is slow to import.

    curves = []
    for group, members in groups.items():
        for part in SHOLL_PARTS:
            units, step = defaultdict(list), STEP_UM
            for unit, profile in (m for m in members if part in m[1].crossings):
                units[unit].append(profile.crossings[part])
                step = profile.step_um
            if units:
                n = max(len(counts) for own in units.values() for counts in own)
                means = [
                    np.mean([np.pad(c, (0, n - len(c))) for c in own], axis=0)
                    for own in units.values()
                ]
                estimates = [mean_of_donors(at, (0, np.inf)) for at in np.transpose(means).tolist()]
                curves.append(Curve(group, part, step * np.arange(1, n + 1), len(units), estimates))
    return curves
