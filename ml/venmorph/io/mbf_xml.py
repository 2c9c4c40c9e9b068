"""Neurolucida XML: contours, and trees of nested branches."""

from dataclasses import dataclass
from xml.parsers import expat

from venmorph.core.neuron import Ending, Kind
from venmorph.errors import ReadError, TooLargeError
from venmorph.io import limits
from venmorph.io.neurolucida import Document, Outline, plain
from venmorph.io.tracing import ENDINGS, TREE_KINDS, Point, Tracing, is_usable

_MAX_DEPTH = 100_000


@dataclass
class _Element:
    tag: str
    in_tree: bool = False
    last: int = -1
    outline: Outline | None = None
    ending: Ending = Ending.UNMARKED


def parse_xml(data: bytes) -> Tracing:
    """Read the trees, their spines and the outlines. Markers are passed over."""
    limits.check_node_count(data.count(b"<") // 2)  # Room for branches, spines and properties.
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
    return reader.document.finish()


class _Reader:
    def __init__(self) -> None:
        self.document = Document()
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
        if len(self.open) > _MAX_DEPTH:
            raise TooLargeError(f"The XML is nested more than {_MAX_DEPTH:,} deep.", line)
        outer = self.open[-1] if self.open else element
        if element.tag == "tree" or (element.tag == "branch" and outer.in_tree):
            if element.tag == "tree":
                self.kind = TREE_KINDS.get(plain(attributes.get("type", "")), Kind.UNTYPED)
            element.in_tree, element.last = True, outer.last
            element.ending = ENDINGS.get(attributes.get("leaf", "").lower(), Ending.UNMARKED)
        elif element.tag == "contour":
            element.outline = Outline(
                attributes.get("name", ""),
                is_closed=attributes.get("closed", "").lower() == "true",
                shape=attributes.get("shape", "contour").lower(),
            )
            self.document.outlines.append(element.outline)
        elif element.tag == "property" and outer.outline:
            outer.outline.is_tagged |= plain(attributes.get("name", "")) == "cellbody"
        elif element.tag == "spine" and outer.in_tree:
            self.document.spines[outer.last] += 1
        elif element.tag == "point" and outer.in_tree:
            point = _point(attributes, line)
            outer.last = self.document.add_to_tree(point, self.kind, outer.last, line)
        elif element.tag == "point" and outer.outline:
            self.document.add_to_outline(outer.outline, _point(attributes, line), line)
        self.open.append(element)

    def end(self, _name: str) -> None:
        element = self.open.pop()
        if element.in_tree:
            self.document.end_branch(element.last, element.ending)


def _point(attributes: dict[str, str], line: int) -> Point:
    try:
        x, y, z, diameter = (float(attributes[key].replace(",", ".")) for key in "xyzd")
    except (KeyError, ValueError):
        raise ReadError("A point needs numbers for x, y, z and d.", line) from None
    if not is_usable((x, y, z, diameter)):
        raise ReadError("A point has a value that is not a usable number.", line)
    return x, y, z, diameter
