"""A step's voters, and the one function that pools their votes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from scipy.special import softmax

from venmorph.core.types import Floats
from venmorph.models.manifest import Seat, Step
from venmorph.models.voters import Subject, Vote, Voter

# A tree's leaf can score 0, and no one voter may have a veto.
LEAST_SCORE = 0.002


@dataclass(frozen=True)
class Answer:
    """What a step's voters said of one cell."""

    step: Step
    votes: dict[str, Vote]
    scores: Floats
    """Pooled and calibrated, in the order of the step's answers."""

    @property
    def winner(self) -> int:
        return int(self.scores.argmax())

    @property
    def yes(self) -> float:
        """The score of the second of two answers."""
        return float(self.scores[1])

    def pooled(self, seats: Iterable[Seat]) -> Floats:
        """Pool the votes of only some of the seats."""
        return pool(self.step, {seat.key: self.votes[seat.key].scores for seat in seats})


@dataclass(frozen=True)
class Jury:
    """The loaded voters of one step of one folder."""

    step: Step
    folder: Path
    voters: tuple[Voter, ...] = field(compare=False)

    def answer(self, cell: Subject) -> Answer:
        votes = {voter.seat.key: voter.vote(cell) for voter in self.voters}
        return Answer(self.step, votes, pool(self.step, {k: v.scores for k, v in votes.items()}))


def pool(step: Step, votes: Mapping[str, Floats]) -> Floats:
    """Pool the votes that were cast into the step's scores, for one cell or for many."""
    cast = [seat for seat in step.voters if seat.key in votes]
    scores = np.array([votes[seat.key] for seat in cast])
    weights = np.array([seat.weight for seat in cast]) / sum(seat.weight for seat in cast)
    if step.pooling == "scores":
        pooled: Floats = (scores.T @ weights).T
        return pooled
    least = LEAST_SCORE if len(step.voters) > 1 else 1e-9
    logs = (np.log(np.maximum(scores, least)).T @ weights).T
    if line := step.calibration:
        logs = line.slope * logs + [0, line.offset]
    return np.asarray(softmax(logs, axis=-1))
