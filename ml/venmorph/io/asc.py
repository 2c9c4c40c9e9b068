"""Neurolucida ASC: nested lists of outlines, trees, markers and properties."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from venmorph.core.neuron import Kind
from venmorph.errors import ReadError
from venmorph.io import limits
from venmorph.io.neurolucida import Contour, Point, finish
from venmorph.io.text import decode
from venmorph.io.tracing import ENDINGS, TREE_KINDS, Tracing, TracingBuilder

# A list with no list inside it, such as a point or a tag, is one token.
_TOKEN = re.compile(r'\n|;[^\n]*|"[^"]*"|\([^()";|<>\n]*\)|[()|<>]|[^\s()|<>;"]+|"')
_STARTS_AS_NUMBER = re.compile(r"[-+.\d]")

Token = tuple[str, int]


@dataclass
class _Level:
    """An open tree, or an open split within it."""

    fork: int
    last: int


def parse_asc(data: bytes) -> Tracing:
    """Read the trees and the soma. Spines, markers and other outlines are not part of the cell."""
    builder, contours = TracingBuilder(), []
    tokens = _tokens(decode(data))
    for token, line in tokens:
        if token == "(":
            contours += _read_object(tokens, line, builder)
        elif not token.startswith("("):
            raise ReadError(
                f"Found {token[:40]!r} outside any bracket: this is not Neurolucida ASC, or a "
                "bracket above is lost. An SWC file must be named .swc.",
                line,
            )
    return finish(builder, contours)


def _tokens(text: str) -> Iterator[Token]:
    line = 1
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    limits.check_node_count(text.count("(") // 3)  # Room for splits, spines and markers.
    for match in _TOKEN.finditer(text):
        token = match.group()
        if token[0] not in ";\n":
            yield token, line
        line += token.count("\n")


def _next(tokens: Iterator[Token], opened_on: int) -> Token:
    for token in tokens:
        return token
    raise ReadError("The bracket opened here is never closed: the file is cut short.", opened_on)


def _skip(tokens: Iterator[Token], token: str, line: int, opener: str, closer: str) -> list[str]:
    """Pass over the rest of a list whose first token has been read. Return its own tokens."""
    depth = 1
    own: list[str] = []
    while depth := depth + (token == opener) - (token == closer):
        if depth == 1 and len(own) < 8:
            own.append(token)
        token, _ = _next(tokens, line)
    return own


def _read_object(tokens: Iterator[Token], opened_on: int, builder: TracingBuilder) -> list[Contour]:
    """Read one top-level list. A tree goes to the builder; an outline is returned."""
    token, line = _next(tokens, opened_on)
    if token[0] not in '("':
        _skip(tokens, token, opened_on, "(", ")")
        return []
    contour = Contour(token, opened_on) if token[0] == '"' else None
    kind, levels = Kind.UNTYPED, [_Level(-1, -1)]
    while True:
        level = levels[-1]
        if token == "(":
            token, line = _next(tokens, opened_on)
            if token[0] in "(|<" or token.lower() in ENDINGS:
                levels.append(_Level(level.last, level.last))
                continue
            # A marker, a property, or a point that is broken over several lines.
            token = f"({' '.join(_skip(tokens, token, line, '(', ')'))})"
        if token == ")":
            levels.pop()
            if not levels:
                return [contour] if contour else []
        elif token == "|":
            level.last = level.fork
        elif token == "<":
            _skip(tokens, _next(tokens, line)[0], line, "<", ">")
        elif token[0] == "(":
            tag = token[1:-1].strip().lower()
            if point := _point(token, line):
                if contour:
                    contour.points.append(point)
                else:
                    level.last = builder.add_to_branch(point, kind, level.last, line)
            elif tag in TREE_KINDS:
                _require_top_level(levels, line)
                contour, kind = None, TREE_KINDS[tag]
            elif tag in ("cellbody", "closed"):
                _require_top_level(levels, line)
                contour = contour or Contour("", opened_on)
                contour.is_tagged |= tag == "cellbody"
        elif token.lower() in ENDINGS and level.last >= 0:
            builder.endings[level.last] = ENDINGS[token.lower()]
        elif _STARTS_AS_NUMBER.match(token):
            raise ReadError(f"The number {token[:40]!r} stands outside a point's brackets.", line)
        token, line = _next(tokens, opened_on)


def _require_top_level(levels: list[_Level], line: int) -> None:
    if len(levels) > 1:
        raise ReadError("A new object starts inside another: a bracket above is not closed.", line)


def _point(token: str, line: int) -> Point | None:
    """Read "(x y z diameter)", perhaps with a section's name after it. None for a property."""
    fields = token[1:-1].replace(", ", " ").split()
    looks_numeric = [bool(_STARTS_AS_NUMBER.match(field)) for field in fields[:4]]
    if not fields or not (looks_numeric[0] or sum(looks_numeric) == 3):
        return None
    try:
        x, y, z, diameter = (float(field.replace(",", ".")) for field in fields[:4])
    except ValueError:
        raise ReadError(
            f"A point needs four numbers (x, y, z, diameter): {token[:60]!r}.", line
        ) from None
    return x, y, z, diameter
