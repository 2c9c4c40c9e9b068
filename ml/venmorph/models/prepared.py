"""A cell as the models see it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from venmorph.core.neuron import Neuron
from venmorph.core.types import Floats
from venmorph.models.features import MEASURED_BY
from venmorph.models.size_features import AXON_FEATURES
from venmorph.models.stem_features import STEM_FEATURES, stem_features
from venmorph.morphometry.stems import Stem, stems_of
from venmorph.render.views import Drawing, Views, draw_views


@dataclass(frozen=True, eq=False)
class PreparedCell:
    """What `verdict.preparation.prepare` gives. Each form of it is worked out once, when asked."""

    tree: Neuron
    has_soma_size: bool
    """Whether the soma's radius in `tree` is the file's own, and no stand-in."""
    whole: Neuron
    """The cell as it was read. Only the features of the axon are of this."""
    _drawn: dict[int, tuple[Views, dict[str, Drawing]]] = field(default_factory=dict)

    @property
    def stems(self) -> list[Stem]:
        return stems_of(self.tree)

    def row(self, features: Sequence[str]) -> Floats:
        return np.array(
            [
                (self.whole if key in AXON_FEATURES else self.tree).once(MEASURED_BY[key])[key]
                for key in features
            ]
        )

    def stem_rows(self, features: Sequence[str]) -> Floats:
        """Make a row of features for each of two or more `stems`.

        A feature of the whole cell is in every row.
        """
        of_stems = dict(zip(STEM_FEATURES, self.tree.once(stem_features).T, strict=True))
        rows = np.empty((len(self.stems), len(features)))
        for column, key in enumerate(features):
            rows[:, column] = of_stems[key] if key in of_stems else self.row([key])
        return rows

    def drawings(self, views: Views) -> dict[str, Drawing]:
        if id(views) not in self._drawn:
            self._drawn[id(views)] = views, draw_views(self.tree, views)
        return self._drawn[id(views)][1]
