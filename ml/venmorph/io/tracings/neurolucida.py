"""What Neurolucida's three formats share: trees with spines, and outlines that may be a soma."""

import re
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from venmorph.core.neuron import Contour, Ending, Kind
from venmorph.core.types import Floats
from venmorph.io import limits
from venmorph.io.tracings.tracing import Point, Tracing, TracingBuilder

_SOMA = r"soma(?!to)|cellbody|perikaryon"
# Layer borders and section outlines are contours too, but far larger than any cell body.
_MAX_UNTAGGED_SOMA_UM = 150
_CIRCLE = np.exp(2j * np.pi * np.arange(24) / 24)


def plain(name: str) -> str:
    """Reduce a name to its letters and digits, so that "Cell Body" and "cell_body" are one."""
    return re.sub(r"[\W_]", "", name.lower())


@dataclass
class Outline:
    """A drawn line.

    Its `shape` is a contour, a circle (a centre and a point on it), or a box (two corners).
    """

    name: str
    is_tagged: bool = False
    is_closed: bool = False
    shape: str = "contour"
    points: list[tuple[Point, int]] = field(default_factory=list)
    """Each with its count among the file's points."""

    @property
    def is_circle(self) -> bool:
        return self.shape == "circle" and len(self.points) == 2

    def drawn(self) -> Floats:
        """Return the x, y, z and diameter of each corner."""
        given = np.array([point for point, _ in self.points])
        if self.is_circle:
            ring = np.hypot(*(given[1] - given[0])[:2]) * _CIRCLE
            return np.asarray(given[0] + np.column_stack([ring.real, ring.imag, np.zeros((24, 2))]))
        if self.shape == "box" and len(given) == 2:
            return np.column_stack(
                [given[[0, 1, 1, 0], 0], given[[0, 0, 1, 1], 1], given[[0] * 4, 2:]]
            )
        return given


class Document:
    """What a parser has found so far."""

    def __init__(self) -> None:
        self.outlines: list[Outline] = []
        self.spines: Counter[int] = Counter()
        self._builder = TracingBuilder()
        self._lines = [0]

    def add_to_tree(self, point: Point, kind: Kind, parent: int, line: int = 0) -> int:
        return self._builder.add_to_branch(point, kind, parent, self._count(line))

    def add_to_outline(self, outline: Outline, point: Point, line: int = 0) -> None:
        outline.points.append((point, self._count(line)))

    def end_branch(self, last: int, ending: Ending) -> None:
        if last >= 0:
            self._builder.endings[last] = ending

    def finish(self) -> Tracing:
        """Add the somata to the trees. The other outlines are kept as contours."""
        builder = self._builder
        outlines = [o for o in self.outlines if o.points]
        n_tree_points = len(builder.points)
        somata, is_guessed = self._somata(outlines)
        names = [re.sub(_SOMA, "", plain(outline.name)) for outline in somata]
        n_named = Counter(names)
        name_of_point = [""] * n_tree_points
        for outline, name in zip(somata, names, strict=True):
            corners = outline.drawn()
            previous = -1
            if outline.is_circle and n_named[name] == 1:  # It stands for a soma of unknown shape.
                corners = np.array([[*outline.points[0][0][:3], np.ptp(corners[:, 0])]])
            for i, corner in enumerate(corners.tolist()):
                place = outline.points[min(i, len(outline.points) - 1)][1]
                previous = builder.add(tuple(corner), Kind.SOMA, previous, place)
            name_of_point += [name] * len(corners)

        tracing = builder.build(Ending.UNMARKED)
        tracing.soma_names = np.unique(name_of_point, return_inverse=True)[1]
        tracing.spines = np.array([self.spines[i] for i in range(len(tracing.ids))])
        chosen = set(map(id, somata))
        tracing.contours = tuple(
            Contour(o.name, o.drawn()[:, :3], o.is_closed or o.shape != "contour")
            for o in outlines
            if id(o) not in chosen
        )
        # A line is easier to find than a count, where each point has its own.
        if len(set(self._lines)) == len(self._lines):
            tracing.ids = np.array(self._lines)[tracing.ids]
            tracing.numbering = "line"
        tracing.report(
            np.arange(n_tree_points, len(tracing.ids) if is_guessed else 0),
            "untagged_soma",
            "info",
            "No outline is marked as the cell body, so the one where the trees start was taken.",
            "Set the outline's type to Cell Body in Neurolucida.",
        )
        return tracing

    def _count(self, line: int) -> int:
        limits.check_node_count(len(self._lines))
        self._lines.append(line)
        return len(self._lines) - 1

    def _somata(self, outlines: list[Outline]) -> tuple[list[Outline], bool]:
        """Choose the outlines that are somata.

        They are the tagged ones, or else those named so, or else those where the trees start.
        """
        tagged = [o for o in outlines if o.is_tagged]
        if named := tagged or [
            o for o in outlines if re.fullmatch(rf"({_SOMA})\d*", plain(o.name))
        ]:
            return named, False
        small = [(o, xy) for o in outlines if _could_be_a_soma(xy := o.drawn()[:, :2])]
        if named := [o for o, _ in small if re.search(_SOMA, plain(o.name))]:
            return named, False
        points = zip(self._builder.points, self._builder.parents, strict=True)
        starts = np.array([point[:2] for point, parent in points if parent < 0][: limits.MAX_CELLS])
        return [
            outline
            for outline, xy in (small if len(starts) else ())
            if np.hypot(*(starts - xy.mean(axis=0)).T).min() <= np.ptp(xy, axis=0).max()
        ], True


def _could_be_a_soma(xy: Floats) -> bool:
    """Tell whether an outline is small and has an area, unlike a line that measures a distance."""
    size = np.ptp(xy, axis=0).max()
    x, y = (xy - xy[0]).T
    return bool(
        size <= _MAX_UNTAGGED_SOMA_UM and abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) > 0.1 * size**2
    )
