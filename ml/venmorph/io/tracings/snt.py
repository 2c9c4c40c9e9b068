"""SNT's .traces files: XML with paths, each of which may start on another."""

from dataclasses import dataclass, field

import numpy as np

from venmorph.core import parents
from venmorph.core.neuron import Ending
from venmorph.errors import ReadError
from venmorph.io.tracings.tracing import Point, Tracing, TracingBuilder
from venmorph.io.tracings.units import unit_um
from venmorph.io.tracings.xml_walk import Attributes, number_in, usable, walk


@dataclass
class _Path:
    about: Attributes
    line: int
    points: list[tuple[Point, int]] = field(default_factory=list)


def parse_traces(data: bytes) -> Tracing:
    """Read an SNT file.

    Where SNT shows a path's fitted version, that is read, since only it has radii.
    """
    paths = list[_Path]()
    spacing = {"x": "1", "y": "1", "z": "1", "units": "um"}

    def start(tag: str, attributes: Attributes, line: int) -> None:
        if tag == "samplespacing":
            spacing.update(attributes)
        elif tag == "path":
            paths.append(_Path(attributes, line))
        elif tag == "point" and paths:
            paths[-1].points.append((_point(attributes, spacing, line), line))

    walk(data, start)
    tracing = _linked(paths)
    try:
        tracing.stated_unit_um = np.full(3, unit_um(spacing["units"]))
    except KeyError:  # ImageJ calls the unit of an uncalibrated image by many names.
        tracing.stated_unit_um = np.full(3, np.nan)
    return tracing


def _point(attributes: Attributes, spacing: Attributes, line: int) -> Point:
    """Read one point. Old files give only its voxel."""
    x, y, z = (
        number_in(attributes, f"{axis}d", line)
        if f"{axis}d" in attributes
        else number_in(attributes, axis, line) * number_in(spacing, axis, line)
        for axis in "xyz"
    )
    has_radius = attributes.get("r", "NaN") != "NaN"
    return usable((x, y, z, 2 * number_in(attributes, "r", line) if has_radius else 0), line)


def _linked(paths: list[_Path]) -> Tracing:
    by_id = {path.about.get("id"): path for path in paths}
    builder = TracingBuilder()
    nodes_of = dict[str | None, range]()
    joins = []
    for path in (path for path in paths if "fittedversionof" not in path.about):
        is_fitted = path.about.get("usefitted") == "true"
        shown = by_id.get(path.about.get("fitted", ""), path) if is_fitted else path
        # A path that was traced towards its parent ends on it.
        side = "ends" if "endson" in path.about and "startson" not in path.about else "starts"
        kind = int(number_in(path.about, "swctype", path.line, 0))
        first = len(builder.points)
        last = -1
        for point, line in shown.points[:: 1 if side == "starts" else -1]:
            last = builder.add_to_branch(point, kind if 0 <= kind < 1000 else 0, last, line)
        for same in (path, shown):
            nodes_of[same.about.get("id")] = range(first, len(builder.points))
        if f"{side}on" in path.about and last >= 0:
            joins.append((first, path, side))

    tracing = builder.build(Ending.NOT_RECORDED)
    for first, path, side in joins:
        if not (hosts := nodes_of.get(path.about[f"{side}on"])):
            raise ReadError("A path starts on another that is not in the file.", path.line)
        own = tracing.xyz[first]
        place = [
            number_in(path.about, side + axis, path.line, x)
            for axis, x in zip("xyz", own, strict=True)
        ]
        gaps = ((tracing.xyz[hosts.start : hosts.stop] - place) ** 2).sum(axis=1)
        tracing.parent[first] = hosts[int(gaps.argmin())]
    if (tracing.parent[parents.roots(tracing.parent)] >= 0).any():
        raise ReadError("The paths start on one another in a circle.")
    tracing.numbering = "line"
    return tracing
