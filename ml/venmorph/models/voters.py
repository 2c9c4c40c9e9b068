"""The voters of a model folder, and the one function that combines their votes."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from pydantic import Field
from scipy.special import softmax

from venmorph.core.types import Floats, Record
from venmorph.models.cnn import ServedNetwork
from venmorph.models.prepared import PreparedCell
from venmorph.models.table import TableModel


class Seat(Record):
    """A voter, as a manifest lists it."""

    key: str
    title: str
    weight: float = Field(ge=0)
    """Its share of the vote."""
    kind: str
    file: str
    view: str | None = None
    """The picture that a network is shown."""


@dataclass(frozen=True)
class Vote:
    probabilities: Floats
    """In the order of the manifest's classes."""
    evidence: Floats | None = None
    """By class, each place of the picture's part in the vote."""


@dataclass(frozen=True)
class Voter(ABC):
    seat: Seat
    model: Any

    family: ClassVar[str]
    """What a sentence calls all the voters of this kind."""
    load: ClassVar[Any]
    """Takes the path of a voter's file, and gives its `model`."""

    @abstractmethod
    def vote(self, cell: PreparedCell) -> Vote: ...


class TableVoter(Voter):
    family, load = "the table models", TableModel.load

    def vote(self, cell: PreparedCell) -> Vote:
        return Vote(self.model.probabilities(cell.features[None])[0])


class NetworkVoter(Voter):
    family, load = "the network", ServedNetwork

    def vote(self, cell: PreparedCell) -> Vote:
        logits, evidence = self.model.read(cell.pictures[str(self.seat.view)])
        return Vote(softmax(logits), evidence)


KINDS: dict[str, type[Voter]] = {"table": TableVoter, "network": NetworkVoter}


def combine(seats: Iterable[Seat], votes: Mapping[str, Floats]) -> Floats:
    """The weighted mean of the votes that these seats have cast, for one cell or for many."""
    cast = [seat for seat in seats if seat.key in votes]
    mean: Floats = np.average([votes[seat.key] for seat in cast], 0, [seat.weight for seat in cast])
    return mean


def seats_of(tables: Mapping[str, str], network: str | None, table_weight: float) -> list[Seat]:
    """Table models, by key and title, share their weight; a network's three views have the rest."""
    share = table_weight if network else 1.0
    views = {"original": "thin lines", "diameter": "diameters", "soma": "soma"} if network else {}
    return [
        Seat(key=key, title=title, weight=share / len(tables), kind="table", file=f"{key}.npz")
        for key, title in tables.items()
    ] + [
        Seat(
            key=f"{Path(str(network)).stem}_{view}",
            title=f"Network, {title}",
            weight=(1 - share) / len(views),
            kind="network",
            file=network,
            view=view,
        )
        for view, title in views.items()
    ]
