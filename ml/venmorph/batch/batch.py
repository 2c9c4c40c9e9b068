"""The one object that gives a batch's verdicts, tables, figures and reports."""

import gc
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from venmorph.api import Convention
from venmorph.batch.inputs import File, Files, Input, Inputs, Sources, StoredCell
from venmorph.core.parallel import in_processes
from venmorph.errors import VenmorphError
from venmorph.io import ReadOptions, read, read_cells
from venmorph.io.files.archives import numbered
from venmorph.io.sheets import sheet_from
from venmorph.io.tables import Table
from venmorph.models.folder import Models, load_models
from venmorph.morphometry.sholl import STEP_UM, check_step
from venmorph.paper import profiles, tables
from venmorph.paper.conversions import Facts, Pair, paired
from venmorph.paper.neighbours import TOP, Candidates, Described, neighbour_table
from venmorph.qc import Thresholds
from venmorph.results import Classification, Refusal, or_refusal
from venmorph.stats.cells import Cell
from venmorph.stats.design import Grouping
from venmorph.verdict.case import Case, Place
from venmorph.verdict.entered import EnteredTraits

if TYPE_CHECKING:
    from venmorph.paper.cell_map import CellMap
    from venmorph.paper.comparison import Compared
    from venmorph.paper.figures import Kind
    from venmorph.render.charts import Chart

Result = TypeVar("Result")


class Batch:
    """Many cells, with how to read, check and judge them. Its methods use all cores.

    Every file is accounted for: a table has a row for it, and a figure or a comparison names what
    it left out.

    Parameters
    ----------
    sources
        One source of `classify`, a folder, an archive, a list of those, or a dictionary by name.
    options, thresholds, models
        As for `classify`.
    split
        Whether each cell of a file with several gets a result of its own.
    traits
        A DataFrame or a file, with the column file and any of the fields of `Traits`.

    Examples
    --------
    >>> batch = venmorph.Batch(examples, thresholds=venmorph.Thresholds(z_drift_um=60))
    >>> [result.label for result in batch.verdicts()].count("pyramidal")
    3
    """

    def __init__(
        self,
        sources: Sources | Inputs,
        *,
        options: ReadOptions | None = None,
        split: bool = False,
        thresholds: Thresholds | None = None,
        models: Models | None = None,
        traits: Any = None,
    ) -> None:
        if not isinstance(thresholds, Thresholds | None) or not isinstance(models, Models | None):
            raise VenmorphError("Give a Thresholds, and models from Models.load(folder).")
        self.inputs = sources if isinstance(sources, Inputs) else Files(sources, options, split)
        self.thresholds = thresholds or Thresholds()
        self._models = models
        self.traits = EnteredTraits()
        if traits is not None:
            self.traits = EnteredTraits.of(
                sheet_from(traits, ["file"], "traits"), self.inputs.names
            )

    @property
    def models(self) -> Models:
        return self._models or load_models(None)

    @property
    def paths(self) -> list[Path]:
        """The files that it reads, which nothing may be written over."""
        return self.inputs.paths if isinstance(self.inputs, Files) else []

    def each(
        self, work: Callable[[Case], Result], only: Collection[Place] | None = None
    ) -> Iterator[Result | Refusal]:
        """Do some work on every cell, in order. No fault of one file stops the others."""
        numbers = None if only is None else {number for number, _ in only}
        task = _Task(work, self.thresholds, self._models, self.traits, only)
        inputs = self.inputs.take(numbers)
        n_inputs = len(self.inputs.names if numbers is None else numbers)
        for outcomes in self.watched(self.spread(task, inputs, n_inputs), n_inputs):
            yield from outcomes

    def spread(
        self, task: Callable[[Input], list[Any]], inputs: Iterable[Input], n_inputs: int
    ) -> Iterator[list[Any]]:
        """Do the task for each input, on all cores. The service uses its own processes instead."""
        if self.inputs.can_be_spread:
            return in_processes(task, inputs, n_inputs)
        return map(task, inputs)

    def watched(self, of_each_file: Iterable[list[Any]], n_files: int) -> Iterable[list[Any]]:
        """Pass on every outcome. The command line overrides this to show its progress."""
        return of_each_file

    def verdicts(self, heatmaps: bool = False) -> Iterator[Classification | Refusal]:
        return self.each(partial(Case.verdict, heatmaps=heatmaps))

    def verdict_table(self) -> Table:
        return tables.verdict_table(self.verdicts())

    def measures(self, per: tables.Per = "cell", convention: Convention = "standard") -> Table:
        """Measure the cells, with a row for each cell, stem, branch or branch order."""
        wanted = tables.Measures(per, convention)
        return wanted.table(self.each(wanted.rows_of))

    def sholl(self, step: float = STEP_UM, grouping: Grouping | None = None) -> Table:
        """Count each cell's Sholl intersections by part and radius, or each group's mean."""
        if grouping:
            return self.curves(step, grouping).table()
        return profiles.cell_table(
            self.each(partial(profiles.Profile.of, step_um=check_step(step)))
        )

    def curves(
        self, step: float, grouping: Grouping, with_verdicts: bool = False
    ) -> profiles.Curves:
        """Average the Sholl profiles of each group over its donors."""
        with_verdicts |= grouping.needs_labels
        work = partial(profiles.Profile.of, step_um=check_step(step), with_verdict=with_verdicts)
        return profiles.Curves.by_donor(self.each(work), grouping)

    def plot(
        self,
        kind: "Kind" = "cells",
        step: float = STEP_UM,
        grouping: Grouping | None = None,
        only: Collection[Place] | None = None,
    ) -> "Chart":
        from venmorph.paper import figures

        if grouping and kind != "sholl":
            raise VenmorphError("A sheet groups Sholl curves. The other plots do not use one.")
        if grouping:
            return figures.sholl_curves(self.curves(step, grouping))
        wanted = figures.Plot.of(self.inputs.names, kind, check_step(step))
        return wanted.figure(self.each(wanted.part_of, only))

    def similar(
        self,
        among: "Batch | Literal['reference'] | None" = None,
        top: int = TOP,
        axon: bool = False,
        only: Collection[Place] | None = None,
    ) -> Table:
        """Find each cell's nearest cells in this batch, in another, or among the known cells."""
        if not (isinstance(top, Integral) and top >= 1):
            raise VenmorphError("The number of neighbours must be a whole number from 1.")
        describe = partial(Described.of, with_axon=axon)
        candidates = None
        if isinstance(among, Batch):
            candidates = Candidates.of(list(among.each(describe)))
        elif among:
            candidates = Candidates.known()
        return neighbour_table(list(self.each(describe)), candidates, top, only)

    def map(
        self,
        sheet: Any = None,
        by: str | None = None,
        between: str | Sequence[str] | None = None,
        axon: bool = False,
    ) -> "CellMap":
        """Place the cells in two dimensions, coloured by their label or by a column of a sheet."""
        from venmorph.paper.cell_map import CellMap, Colouring

        colouring = Colouring.of(sheet, by, between)
        work = partial(Described.of, with_axon=axon, with_verdict=not colouring.is_in_the_sheet)
        return CellMap(list(self.each(work)), colouring)

    def against(self, originals: "Batch", to_draw: bool = False) -> Iterator[Pair | Refusal]:
        """Pair each of these converted files with the original of the same name."""
        facts = partial(Facts.of, to_draw=to_draw)
        return paired(self.each(facts), list(originals.each(facts)))

    def compare(self, grouping: Grouping) -> "Compared":
        from venmorph.paper.comparison import Compared

        return Compared.of(map(Cell.of, self.verdicts()), grouping)

    def report(
        self, grouping: Grouping | None = None, title: str = "", remarks: Iterable[str] = ()
    ) -> str:
        """Write one HTML page with figures, tables and methods.

        Given a grouping, it compares groups.
        """
        from venmorph.paper.figures import Plot
        from venmorph.paper.report import Entry, Report

        report = Report(list(self.each(Entry.of)), self.models.manifest, grouping)
        panels = self.each(Plot.of(self.inputs.names).part_of, report.to_draw)
        return report.html(list(panels), title, remarks)


@dataclass(frozen=True)
class _Task:
    """Some work for each cell of one input."""

    work: Callable[[Case], Any]
    thresholds: Thresholds
    models: Models | None
    traits: EnteredTraits
    only: Collection[Place] | None

    def __call__(self, given: Input) -> list[Any]:
        outcomes = self._outcomes(given)
        # A cell and what was found in it refer to each other, so only the collector can free them.
        # It counts objects and not bytes, and left alone would let many cells' arrays pile up.
        if isinstance(given, File):  # A job's stored cells are mostly not read at all.
            gc.collect(generation=1)
        return outcomes

    def _outcomes(self, given: Input) -> list[Any]:
        cases = (
            given
            if isinstance(given, Refusal)
            else or_refusal(given.name, partial(self._cases, given))
        )
        if isinstance(cases, Refusal):
            return [cases]
        wanted = (case for case in cases if self.only is None or case.place in self.only)
        return [or_refusal(case.name, partial(self.work, case)) for case in wanted]

    def _cases(self, given: File | StoredCell) -> list[Case]:
        case = partial(
            Case, options=given.options, thresholds=self.thresholds, own_models=self.models
        )
        if isinstance(given, StoredCell):
            return [case(given.name, (given.number, 0), given.read, stored=given.stored)]
        source = given.source
        options = given.options
        cells = read_cells(source, options) if given.split else [read(source, options)]
        return [
            case(
                name,
                (given.number, i),
                partial(cells.__getitem__, i),
                traits=self.traits.of_cell(name),
            )
            for i, name in enumerate(numbered(given.name, len(cells)))
        ]
