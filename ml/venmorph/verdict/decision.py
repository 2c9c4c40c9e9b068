"""From the combined vote to a label."""

from dataclasses import dataclass

import numpy as np

from venmorph.core.types import Floats
from venmorph.labels import OTHER, PYRAMIDAL, UNDETERMINED
from venmorph.models.folder import Rule
from venmorph.models.prepared import PreparedCell
from venmorph.verdict.scope import foreign_because


@dataclass(frozen=True)
class Decision:
    label: str
    probabilities: dict[str, float]
    """By label. Empty for `undetermined`."""
    obstacles: tuple[str, ...] = ()


def decide(rule: Rule, combined: Floats, cell: PreparedCell | None) -> Decision:
    """The voters choose among their classes. Then `pyramidal` must show an apical dendrite.

    A row of a table has no `cell`, and the vote alone decides.
    """
    label = rule.classes[int(np.argmax(combined))]
    scores = dict.fromkeys(rule.labels, 0.0) | dict(
        zip(rule.classes, combined.tolist(), strict=True)
    )
    if cell is None:
        return Decision(label, scores)
    if label not in rule.foreign_classes and (obstacles := tuple(foreign_because(cell))):
        return Decision(UNDETERMINED, {}, obstacles)
    if rule.needs_apical:
        scores[OTHER] += scores[PYRAMIDAL] * (1 - cell.apical_score)
        scores[PYRAMIDAL] *= cell.apical_score
        label = OTHER if label == PYRAMIDAL and not cell.has_apical else label
    return Decision(label, scores)
