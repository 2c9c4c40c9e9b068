"""How one cell of a job is scored."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from venmorph.errors import ModelError
from venmorph.io import read
from venmorph.models.description import describe
from venmorph.models.folder import Models, load_models
from venmorph.morphometry.sholl import usual_profiles
from venmorph.qc import Thresholds
from venmorph.results import Refusal, or_refusal
from venmorph.verdict.examination import Examination
from venmorph.verdict.judge import judge
from venmorph_app.jobs.outcomes import Outcome, stored_refusal, stored_verdict
from venmorph_app.jobs.store import WaitingCell


@dataclass(frozen=True)
class Scoring:
    model: Path | None
    model_version: str
    thresholds: Thresholds

    def models(self) -> Models:
        if (models := load_models(self.model)).manifest.version != self.model_version:
            load_models.cache_clear()  # The right folder may come back.
            raise ModelError("The folder holds another model.")
        return models

    def __call__(self, cell: WaitingCell) -> Outcome:
        outcome = or_refusal(cell.name, partial(self._scored, cell, self.models()))
        return stored_refusal(outcome) if isinstance(outcome, Refusal) else outcome

    def _scored(self, cell: WaitingCell, models: Models) -> Outcome:
        seen = Examination(read(cell.source, cell.options), self.thresholds, cell.traits)
        result = judge(seen, cell.name, models, heatmaps=True)
        if seen.obstacles:
            return stored_verdict(result, self.thresholds, {}, None)
        # With these stored, a report or a map need not read the cell again.
        kept = usual_profiles(seen.neuron), describe(seen.prepared)
        return stored_verdict(result, self.thresholds, *kept)
