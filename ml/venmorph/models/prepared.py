"""A cell as the voters see it."""

from dataclasses import dataclass
from functools import cached_property

from venmorph.core.neuron import Neuron
from venmorph.core.types import Floats
from venmorph.models.features import features_of_cell
from venmorph.render.views import VIEWS, flatten, render_parts


@dataclass(frozen=True, eq=False)
class PreparedCell:
    """What `verdict.preparation.prepare` gives. Each form of it is worked out once, when asked."""

    tree: Neuron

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
