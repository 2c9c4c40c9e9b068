"""All that is found out about a cell before any vote. Checks, measures and verdicts share it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from venmorph.core.flags import Flag
from venmorph.core.neuron import Kind, Neuron
from venmorph.errors import VenmorphError
from venmorph.models.prepared import PreparedCell
from venmorph.models.table import TableModel
from venmorph.morphometry.poles import Poles
from venmorph.morphometry.stems import carries_axon, typed_as_apical
from venmorph.qc import Thresholds, run_checks
from venmorph.results import Criterion
from venmorph.verdict.criteria import judge_criteria
from venmorph.verdict.preparation import prepare
from venmorph.verdict.scope import unusable_because


@dataclass(frozen=True, eq=False)
class Examination:
    """Each finding is worked out once, when asked."""

    as_read: Neuron
    thresholds: Thresholds | None = None
    apical_model: TableModel | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.thresholds, Thresholds | None):
            raise VenmorphError(
                "The thresholds must be a Thresholds, such as Thresholds(z_jump_um=20)."
            )

    @cached_property
    def prepared(self) -> PreparedCell:
        return prepare(self.as_read, self.thresholds, self.apical_model)

    @cached_property
    def neuron(self) -> Neuron:
        """The cell with its apical stem typed, if the file types none and the model finds one."""
        cell = self.as_read
        if (cell.kind == Kind.APICAL).any() or len(cell.dendritic_tree.stems) < 2:
            return cell
        best = self.prepared.stems[int(np.argmax(self.prepared.apical_scores))]
        is_apical = self.prepared.has_apical and not carries_axon(cell, best)
        return replace(typed_as_apical(cell, best), apical_is_inferred=True) if is_apical else cell

    @cached_property
    def flags(self) -> tuple[Flag, ...]:
        return run_checks(self.neuron, self.thresholds)

    @property
    def obstacles(self) -> list[str]:
        return unusable_because(self.flags)

    @cached_property
    def poles(self) -> Poles | None:
        return Poles.of(self.neuron)

    @cached_property
    def criteria(self) -> dict[str, Criterion]:
        return judge_criteria(self.poles) if self.poles else {}
