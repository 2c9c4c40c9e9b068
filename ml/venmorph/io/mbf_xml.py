"""Neurolucida XML: contours, and trees of nested branches."""

from dataclasses import dataclass
from xml.parsers import expat

from venmorph.core.neuron import Ending, Kind
from venmorph.errors import ReadError
from venmorph.io.neurolucida import Contour, Point, finish
from venmorph.io.tracing import ENDINGS, TREE_KINDS, Tracing, TracingBuilder


@dataclass
class _Element:
    tag: str
    in_tree: bool = False
    last: int = -1
    ending: Ending = Ending.UNMARKED


def parse_xml(data: bytes) -> Tracing:
    """Read the trees and the soma. Spines, markers and other outlines are not part of the cell."""
    reader = _Reader()
    try:
        reader.parser.Parse(data, True)
    except expat.ExpatError as error:
        cause = expat.ErrorString(error.code)
        raise ReadError(f"The XML is damaged or cut short: {cause}.", error.lineno) from None
    except (LookupError, ValueError):
        raise ReadError(
            "The XML names an encoding that is not known. Save it as UTF-8.", 1
        ) from None
    return finish(reader.builder, reader.contours)


class _Reader:
    def __init__(self) -> None:
        self.builder = TracingBuilder()
        self.contours: list[Contour] = []
        self.open: list[_Element] = []
        self.kind = Kind.UNTYPED
        self.parser = expat.ParserCreate()
        self.parser.StartElementHandler = self.start
        self.parser.EndElementHandler = self.end
        self.parser.EntityDeclHandler = self.refuse_entity

    def refuse_entity(self, *_: object) -> None:
        raise ReadError(
            "The XML declares entities, which Neurolucida never does.",
            self.parser.CurrentLineNumber,
        )

    def start(self, name: str, attributes: dict[str, str]) -> None:
        line = self.parser.CurrentLineNumber
        element = _Element(name.rpartition(":")[2])
        if not self.open and element.tag != "mbf":
            raise ReadError(f"This is not Neurolucida XML: it starts with <{name[:40]}>.", line)
        outer = self.open[-1] if self.open else element
        if element.tag == "tree" or (element.tag == "branch" and outer.in_tree):
            if element.tag == "tree":
                self.kind = TREE_KINDS.get(attributes.get("type", "").lower(), Kind.UNTYPED)
            element.in_tree, element.last = True, outer.last
            element.ending = ENDINGS.get(attributes.get("leaf", "").lower(), Ending.UNMARKED)
        elif element.tag == "contour":
            self.contours.append(Contour(attributes.get("name", ""), line))
        elif element.tag == "point" and outer.in_tree:
            point = _point(attributes, line)
            outer.last = self.builder.add_to_branch(point, self.kind, outer.last, line)
        elif element.tag == "point" and outer.tag == "contour":
            self.contours[-1].points.append(_point(attributes, line))
        self.open.append(element)

    def end(self, _name: str) -> None:
        element = self.open.pop()
        if element.in_tree and element.last >= 0:
            self.builder.endings[element.last] = element.ending


def _point(attributes: dict[str, str], line: int) -> Point:
    try:
        x, y, z, diameter = (float(attributes[key].replace(",", ".")) for key in "xyzd")
    except (KeyError, ValueError):
        raise ReadError("A point needs numbers for x, y, z and d.", line) from None
    return x, y, z, diameter
