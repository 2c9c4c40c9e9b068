"""A file's points as they were written: what every format's parser returns."""

from dataclasses import dataclass, field

import numpy as np

from venmorph.core.flags import Flag, Severity, flag_at
from venmorph.core.neuron import Ending, Kind
from venmorph.core.types import Floats, Ints, Mask
from venmorph.errors import ReadError
from venmorph.io import limits

# The SWC types that some programs write on forks and tips in place of the neurite's type.
FORK_MARK, END_MARK = 5, 6
# High and Low are the faces of the section. Neurolucida writes Generated where nobody chose.
ENDINGS = {
    "normal": Ending.NATURAL,
    "origin": Ending.NATURAL,
    "midpoint": Ending.NATURAL,
    "generated": Ending.UNMARKED,
    "incomplete": Ending.CUT,
    "high": Ending.CUT,
    "low": Ending.CUT,
}
TREE_KINDS = {
    "axon": Kind.AXON,
    "dendrite": Kind.BASAL,
    "apical": Kind.APICAL,
    "apical dendrite": Kind.APICAL,
}


@dataclass
class Tracing:
    """Points in file order, with no cycle. `assemble` repairs them in place.

    Attributes
    ----------
    parent
        The index of each point's parent, -1 where it has none.
    links_to_soma
        Whether the format joins trees to their soma. Neurolucida leaves that implied.
    repairs
        What has been changed so far: the points concerned, and the rest of their flag.
    """

    ids: Ints
    kind: Ints
    xyz: Floats
    radius: Floats
    parent: Ints
    ending: Ints
    links_to_soma: bool
    repairs: list[tuple[Ints, str, Severity, str, str]] = field(default_factory=list)

    def report(
        self, points: Ints | Mask, code: str, severity: Severity, message: str, advice: str
    ) -> None:
        """Record a repair, if it concerns any point."""
        indices = np.flatnonzero(points) if points.dtype == bool else np.asarray(points, np.intp)
        if len(indices):
            self.repairs.append((indices, code, severity, message, advice))

    def flags_within(self, cell: Mask) -> tuple[Flag, ...]:
        """The repairs that touch one cell of the file."""
        touched = [(points[cell[points]], rest) for points, *rest in self.repairs]
        return tuple(
            flag_at(self.ids[points], self.xyz[points], *rest)  # type: ignore[arg-type]
            for points, rest in touched
            if len(points)
        )


class TracingBuilder:
    """Collects the points of a format that lists branches and outlines rather than nodes."""

    def __init__(self) -> None:
        self.points: list[tuple[float, float, float, float]] = []
        self.kinds: list[int] = []
        self.parents: list[int] = []
        self.endings: dict[int, Ending] = {}

    def add(
        self, point: tuple[float, float, float, float], kind: int, parent: int, line: int | None
    ) -> int:
        """Add x, y, z and diameter below a parent, and return the new point's index."""
        if not all(abs(value) < limits.MAX_COORDINATE for value in point):
            raise ReadError("A point has a value that is not a usable number.", line)
        limits.check_node_count(len(self.points) + 1)
        self.points.append(point)
        self.kinds.append(kind)
        self.parents.append(parent)
        return len(self.points) - 1

    def add_to_branch(
        self, point: tuple[float, float, float, float], kind: int, parent: int, line: int | None
    ) -> int:
        """As `add`, but skip the copy of the fork that these formats may start a branch with."""
        if parent >= 0 and self.points[parent][:3] == point[:3]:
            return parent
        return self.add(point, kind, parent, line)

    def build(self, unstated_ending: Ending) -> Tracing:
        if not self.points:
            raise ReadError("The file holds no soma outline and no traced tree.")
        points = np.array(self.points)
        ending = np.full(len(points), unstated_ending)
        ending[list(self.endings)] = list(self.endings.values())
        return Tracing(
            ids=np.arange(1, len(points) + 1),
            kind=np.array(self.kinds),
            xyz=points[:, :3],
            radius=points[:, 3] / 2,
            parent=np.array(self.parents),
            ending=ending,
            links_to_soma=False,
        )
