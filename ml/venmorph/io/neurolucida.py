"""What Neurolucida's ASC and XML formats share: choosing the soma among the outlines."""

import re
from dataclasses import dataclass, field

import numpy as np

from venmorph.core.neuron import Ending, Kind
from venmorph.io.tracing import Tracing, TracingBuilder

Point = tuple[float, float, float, float]
_SOMA_NAME = re.compile(r"soma(?!to)|cell[\s_-]*body|perikaryon", re.IGNORECASE)
# Layer borders and section outlines are contours too, but far larger than any cell body.
_MAX_UNNAMED_SOMA_UM = 150


@dataclass
class Contour:
    name: str
    line: int
    is_tagged: bool = False
    points: list[Point] = field(default_factory=list)


def finish(builder: TracingBuilder, contours: list[Contour]) -> Tracing:
    """Add the soma's outlines to the trees already in the builder."""
    contours = [contour for contour in contours if contour.points]
    named = [c for c in contours if c.is_tagged or _SOMA_NAME.search(c.name)]
    first_soma_point = len(builder.points)
    for contour in named or _where_trees_start(builder, contours):
        previous = -1
        for point in contour.points:
            previous = builder.add(point, Kind.SOMA, previous, contour.line)
    tracing = builder.build(Ending.UNMARKED)
    if not named:
        tracing.report(
            np.arange(first_soma_point, len(builder.points)),
            "untagged_soma",
            "info",
            "No outline is marked as the cell body, so the one where the trees start was taken.",
            "Set the outline's type to Cell Body in Neurolucida.",
        )
    return tracing


def _where_trees_start(builder: TracingBuilder, contours: list[Contour]) -> list[Contour]:
    starts = np.array(
        [p[:2] for p, up in zip(builder.points, builder.parents, strict=True) if up < 0]
    )
    chosen = []
    for contour in contours if len(starts) else []:
        outline = np.array(contour.points)[:, :2]
        size = np.ptp(outline, axis=0).max()
        nearest = np.linalg.norm(starts - outline.mean(axis=0), axis=1).min()
        if len(outline) >= 3 and nearest <= size <= _MAX_UNNAMED_SOMA_UM:
            chosen.append(contour)
    return chosen
