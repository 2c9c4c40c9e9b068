"""From the steps' answers to a form and a label."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from math import prod

from venmorph.core.types import Floats
from venmorph.labels import BIPOLAR, UNDETERMINED, VON_ECONOMO, Form
from venmorph.models.folder import Models
from venmorph.models.jury import Answer
from venmorph.models.manifest import Outcome, Rule
from venmorph.verdict.examination import Examination
from venmorph.verdict.scope import NO_DIAMETERS, foreign_because
from venmorph.verdict.traits import can_decide


@dataclass(frozen=True)
class Decision:
    label: str
    scores: dict[str, float] = field(default_factory=dict)
    """By label. Empty for `undetermined`."""
    forms: dict[Form, float] = field(default_factory=dict)
    outcome: Outcome | None = None
    """The likeliest one that has the label."""
    obstacles: tuple[str, ...] = ()
    """Why the cell cannot be judged at all."""

    @property
    def form(self) -> Form | None:
        return max(self.forms, key=self.forms.__getitem__, default=None)

    @property
    def is_candidate(self) -> bool:
        """Whether the cell is bipolar, with nothing recorded that settles if it is a VEN."""
        return self.label == UNDETERMINED and not self.obstacles


def ask(seen: Examination, models: Models) -> tuple[Decision, dict[str, Answer]]:
    """Put a folder's questions to a cell, unless its file forbids."""
    if obstacles := obstacles_to(models.manifest, seen):
        return Decision(UNDETERMINED, obstacles=obstacles), {}
    answers = {key: seen.answer_of(jury) for key, jury in models.juries.items()}
    return decide(models.manifest, {key: a.scores for key, a in answers.items()}, seen), answers


def obstacles_to(rule: Rule, seen: Examination) -> tuple[str, ...]:
    if not seen.obstacles and rule.needs_diameters and not seen.as_read.has_radii:
        return (NO_DIAMETERS,)
    return tuple(seen.obstacles)


def decide(rule: Rule, answers: Mapping[str, Floats], seen: Examination | None) -> Decision:
    """Choose the label and the form with the highest scores. A row of a table is not `seen`."""
    score_of = {
        (step.key, said): score
        for step in rule.steps
        for said, score in zip(step.answers, answers[step.key].tolist(), strict=True)
    }
    scored = [(o, prod(map(score_of.__getitem__, o.answers.items()))) for o in rule.outcomes]
    labels = dict.fromkeys(rule.labels, 0.0)
    forms = defaultdict[Form, float](float)
    for outcome, score in scored:
        labels[outcome.label] += score
        if outcome.form:
            forms[outcome.form] += score
    label = max(labels, key=labels.__getitem__)
    outcome, _ = max(scored, key=lambda pair: (pair[0].label == label, pair[1]))
    decision = Decision(label, labels, dict(forms), outcome)
    if seen is None:
        return decision

    is_bipolar = decision.form == BIPOLAR
    if label not in rule.foreign_classes:
        reasons = tuple(foreign_because(seen.prepared.tree, is_bipolar or seen.has_apical))
        if reasons:
            return Decision(UNDETERMINED, obstacles=reasons)
    # A VEN's score can be the highest only because the rest is split between two labels.
    is_divided = label == VON_ECONOMO and labels[label] < 0.5
    if is_bipolar and (is_divided or not has_deciding_traits(seen)):
        return Decision(UNDETERMINED, forms=decision.forms)
    return decision


def has_deciding_traits(seen: Examination) -> bool:
    return seen.recorded is not None and can_decide(seen.recorded, seen.traits)
