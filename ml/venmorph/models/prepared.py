"""A cell as the models see it."""

from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np

import venmorph_models
from venmorph.core.neuron import Neuron
from venmorph.core.types import Floats
from venmorph.models.features import features_of_cell
from venmorph.models.stem_features import features_of_stems
from venmorph.models.table import TableModel
from venmorph.morphometry.stems import Stem, stems_of
from venmorph.render.views import VIEWS, flatten, render_parts

SHIPPED = Path(venmorph_models.__file__).parent
APICAL_MODEL = "apical.npz"
# Of the corpus's open cells, 90 % of the pyramidal have a stem typed apical, and 2 % of the rest.
_ODDS_IF_TYPED = 45


@cache
def shipped_apical_model() -> TableModel:
    """Checks and measures need it too, so it belongs to no one model folder."""
    return TableModel.load(SHIPPED / APICAL_MODEL)


@dataclass(frozen=True, eq=False)
class PreparedCell:
    """What `verdict.preparation.prepare` gives. Each form of it is worked out once, when asked."""

    tree: Neuron
    apical_model: TableModel | None = None
    """In place of the shipped one."""

    @cached_property
    def features(self) -> Floats:
        return features_of_cell(self.tree)

    @cached_property
    def parts(self) -> dict[str, Floats]:
        """Each view, with the soma, the stems and the distal branches drawn apart."""
        return dict(zip(VIEWS, render_parts(self.tree), strict=True))

    @cached_property
    def pictures(self) -> dict[str, Floats]:
        return {view: flatten(parts) for view, parts in self.parts.items()}

    @cached_property
    def stems(self) -> list[Stem]:
        return stems_of(self.tree)

    @cached_property
    def apical_scores(self) -> Floats:
        """How much each of `stems` is like a pyramidal cell's apical dendrite, from 0 to 1."""
        if len(self.stems) < 2:
            return np.zeros(len(self.stems))
        model = self.apical_model or shipped_apical_model()
        against, by_form = model.probabilities(features_of_stems(self.tree, self.stems)).T
        support = by_form * np.where([s.is_typed_apical for s in self.stems], _ODDS_IF_TYPED, 1)
        scores: Floats = support / (support + against)
        return scores

    @property
    def apical_score(self) -> float:
        return float(self.apical_scores.max(initial=0))

    @property
    def has_apical(self) -> bool:
        return self.apical_score > 0.5
