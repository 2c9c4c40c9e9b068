"""NeuroML 2: a tree of segments, and the groups that type them."""

import re
from dataclasses import dataclass, field

import numpy as np

from venmorph.core import parents
from venmorph.core.neuron import Ending, Kind
from venmorph.errors import ReadError
from venmorph.io.tracings.tracing import Point, Tracing, TracingBuilder
from venmorph.io.tracings.xml_walk import Attributes, number_in, usable, walk

# By a name, or by a group's term of the Gene Ontology. The first that fits wins.
_KINDS = {
    Kind.APICAL: re.compile("apic|GO:0097440", re.IGNORECASE),
    Kind.AXON: re.compile("axon|GO:0030424", re.IGNORECASE),
    Kind.BASAL: re.compile("dend|basal|GO:0030425", re.IGNORECASE),
    Kind.SOMA: re.compile("soma|GO:0043025", re.IGNORECASE),
}
# The groups that say what a segment is. Others, such as "soma_and_dendrites", may mix the kinds.
_GROUP_OF_ONE_KIND = re.compile(
    r"(apic(al)?(_dendrite|_dend)?|axon(al)?|basal(_dendrite|_dend)?|dend(rite|ritic)?|soma(tic)?)"
    r"s?(_?group)?[\d_\[\]]*",
    re.IGNORECASE,
)


@dataclass
class _Segment:
    name: str
    line: int
    parent: str | None = None
    fraction: float = 1.0
    ends: dict[str, Point] = field(default_factory=dict)


@dataclass
class _Group:
    kind: Kind | None
    members: list[str] = field(default_factory=list)
    includes: list[str] = field(default_factory=list)


@dataclass
class _Morphology:
    segments: dict[str, _Segment] = field(default_factory=dict)
    groups: dict[str, _Group] = field(default_factory=dict)


def parse_neuroml(data: bytes) -> Tracing:
    cells = list[_Morphology]()
    segment = _Segment("", 0)
    group = _Group(None)

    def start(tag: str, about: Attributes, line: int) -> None:
        nonlocal segment, group
        if tag == "morphology":
            cells.append(_Morphology())
        elif not cells:
            return
        elif tag == "segment":
            if about.get("id", "") in cells[-1].segments:
                raise ReadError("Two segments have one id.", line)
            segment = cells[-1].segments[about.get("id", "")] = _Segment(
                about.get("name", ""), line
            )
        elif tag == "parent":
            segment.parent = about.get("segment")
            segment.fraction = number_in(about, "fractionAlong", line, 1)
        elif tag in ("proximal", "distal"):
            x, y, z, width = (number_in(about, key, line) for key in ("x", "y", "z", "diameter"))
            segment.ends[tag] = usable((x, y, z, width), line)
        elif tag == "segmentGroup":
            name = about.get("id", "")
            told = about.get("neuroLexId", "")
            told += name if _GROUP_OF_ONE_KIND.fullmatch(name[:80]) else ""
            group = cells[-1].groups[name] = _Group(_kind_named(told))
        elif tag == "member":
            group.members.append(about.get("segment", ""))
        elif tag == "include" and "segmentGroup" in about:
            group.includes.append(about["segmentGroup"])

    walk(data, start)
    if not any(cell.segments for cell in cells):
        raise ReadError(
            "This NeuroML file holds no morphology of version 2. Send the cell's own file, which "
            "usually ends in .cell.nml, or convert it to SWC."
        )
    builder = TracingBuilder()
    for cell in cells:
        _add(cell, builder)
    tracing = builder.build(Ending.NOT_RECORDED)
    tracing.links_to_soma = True
    tracing.numbering = "line"
    return tracing


def _kind_named(text: str) -> Kind | None:
    return next((kind for kind, pattern in _KINDS.items() if pattern.search(text)), None)


def _kinds(cell: _Morphology) -> dict[str, Kind]:
    """Find each segment's kind.

    A group's word goes before a segment's name, and "apical" before "dendrite".
    """
    kinds = {key: _kind_named(segment.name) for key, segment in cell.segments.items()}
    named_apical = {key: kind for key, kind in kinds.items() if kind == Kind.APICAL}
    for kind in reversed(_KINDS):
        waiting = [name for name, group in cell.groups.items() if group.kind == kind]
        seen = set(waiting)
        while waiting:
            group = cell.groups[waiting.pop()]
            kinds |= dict.fromkeys(group.members, kind)
            waiting += (new := (set(group.includes) & cell.groups.keys()) - seen)
            seen |= new
    return {key: kind for key, kind in (kinds | named_apical).items() if kind is not None}


def _add(cell: _Morphology, builder: TracingBuilder) -> None:
    keys = list(cell.segments)
    kinds = _kinds(cell)
    place_of = {key: place for place, key in enumerate(keys)}
    for segment in cell.segments.values():
        if "distal" not in segment.ends or (segment.parent and segment.parent not in place_of):
            raise ReadError("A segment lacks its distal end, or its parent.", segment.line)
    above = np.array([place_of.get(s.parent or "", -1) for s in cell.segments.values()], int)
    if (above[parents.roots(above)] >= 0).any():
        raise ReadError("The segments' parents form a cycle.")
    has_soma = Kind.SOMA in kinds.values()
    ends = dict[str, tuple[int, int]]()
    for key in (keys[place] for place in parents.preorder(above)):
        segment = cell.segments[key]
        kind = kinds.get(key, Kind.UNTYPED if has_soma or segment.parent else Kind.SOMA)
        # No node lies part of the way along a segment, so the nearer end stands in.
        first = ends[segment.parent][segment.fraction >= 0.5] if segment.parent else -1
        if (start := segment.ends.get("proximal")) and _is_a_new_point(builder, first, start, kind):
            first = builder.add(start, kind, first, segment.line)
        last = builder.add_to_branch(segment.ends["distal"], kind, first, segment.line)
        ends[key] = first if first >= 0 else last, last


def _is_a_new_point(builder: TracingBuilder, parent: int, point: Point, kind: Kind) -> bool:
    """Tell whether a segment's start is a point of its own.

    Most repeat where their parent ends, but a stem's start counts even so.
    """
    if parent < 0 or (builder.kinds[parent] == Kind.SOMA) != (kind == Kind.SOMA):
        return True
    return builder.points[parent][:3] != point[:3]
