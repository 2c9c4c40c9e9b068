"""One cell of a batch, with all that is needed to judge, measure or draw it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from venmorph.core.flags import Flag
from venmorph.core.neuron import Neuron
from venmorph.core.types import Floats, Ints
from venmorph.io import ReadOptions
from venmorph.models.folder import Models, load_models
from venmorph.morphometry.traits import Traits
from venmorph.qc import Thresholds
from venmorph.results import Classification, QualityReport, Refusal
from venmorph.verdict.examination import Examination
from venmorph.verdict.judge import judge

Place = tuple[int, int]
"""Which file of the batch, and which cell of that file."""


@dataclass(frozen=True)
class Stored:
    """What a job already holds of a cell."""

    outcome: Classification | Refusal
    """For a cell that has not been scored, a refusal that says so."""
    thresholds: Thresholds | None = None
    """Those that it was scored with, if they are known."""
    crossings: dict[str, Ints] | None = None
    """Its Sholl profile at the usual step."""
    description: Floats | None = None


@dataclass(frozen=True, eq=False)
class Case:
    """The cell is read only for what is not stored."""

    name: str
    place: Place
    read: Callable[[], Neuron]
    options: ReadOptions
    thresholds: Thresholds
    own_models: Models | None = None
    traits: Traits | None = None
    stored: Stored | None = None

    @property
    def models(self) -> Models:
        return self.own_models or load_models(None)

    @cached_property
    def seen(self) -> Examination:
        return Examination(self.read(), self.thresholds, self.traits)

    def checked(self) -> QualityReport:
        return QualityReport(name=self.name, qc=self.flags)

    def verdict(self, heatmaps: bool = False) -> Classification | Refusal:
        if self.stored:
            return self.stored.outcome
        return judge(self.seen, self.name, self.models, heatmaps)

    @property
    def current(self) -> Classification | None:
        """The stored result, if it holds the flags and measures that would be found now."""
        if self.stored is None or isinstance(result := self.stored.outcome, Refusal):
            return None
        is_of_today = result.model_version == self.models.manifest.version
        return result if is_of_today and self.stored.thresholds == self.thresholds else None

    @property
    def flags(self) -> tuple[Flag, ...]:
        return self.current.qc if self.current else self.seen.flags
