"""What an SWC file's header says of its units and columns. This is the one place that reads it."""

import re

import numpy as np

from venmorph.core.types import Floats
from venmorph.errors import ReadError
from venmorph.io.tracings.units import unit_um

COLUMNS = ("id", "type", "x", "y", "z", "radius", "parent")
OUTDATED = "The input said:"
"""Starts a line of a copy's header that was true only of the original."""
_NAMES = {
    "id": "id n index nodeid node pointno sample sampleid samplenumber no",
    "type": "type t label structure structureid structureidentifier swctype nodetype",
    "x": "x xposition",
    "y": "y yposition",
    "z": "z zposition",
    "radius": "radius r radii rad",
    "diameter": "diameter d diam w width",
    "parent": "parent p pid parentid parentindex parentnode parentsample link",
}
_COLUMN_NAMED = {name: column for column, names in _NAMES.items() for name in names.split()}
# The specification's "coordinate nanometers", a plain "units: nm", SNT's line, and navis's.
_KEY = (
    r"^(?:coordinates?[ _]?(?:units?)?|units?|all positions and radii)[ \t]*(?:[:=]|in\b|are in\b)?"
    r'|^.{0,500}"units": ?"'
)
_SIZES = r"\[[\d.eE+ ,-]{1,80}\]|\d+\.?\d*(?:[eE][-+]?\d+)?"
_UNIT = re.compile(
    rf'(?:{_KEY})[ \t]*[(\[]??({_SIZES})?[ \t]*([a-zµμ]+)[ \t]*(?:[)\]".,;(]|$)', re.IGNORECASE
)


def stated_unit(comment: str) -> Floats | None:
    """Read from a header line the micrometres in one unit along x, y and z.

    Pixels give NaN, and a line that does not tell gives None.
    """
    if comment.startswith(OUTDATED) or not (found := _UNIT.search(comment)):
        return None
    try:
        sizes = np.array(re.findall(r"[^\[\], ]+", found[1] or "1"), float)
        stated = np.broadcast_to(sizes, 3) * unit_um(found[2])
    except (ValueError, KeyError):
        return None
    return None if ((stated < 1e-6) | (stated > 1e6)).any() else stated


def columns_in(names: list[str]) -> tuple[list[int], bool] | None:
    """Find each standard column in a row of names, and whether the sixth holds diameters."""
    found = _places(names)
    has_diameters = "radius" not in found and "diameter" in found
    if has_diameters:
        found["radius"] = found["diameter"]
    if not all(column in found for column in COLUMNS):
        return None
    return [found[column] for column in COLUMNS], has_diameters


def columns_of_header_row(names: list[str]) -> tuple[list[int], bool]:
    """Find the columns from a header row.

    One that lacks some names must leave the standard order in no doubt.
    """
    if named := columns_in(names):
        return named
    found = _places(names)
    if any(i != COLUMNS.index(column) for column, i in found.items() if column in COLUMNS[2:5]):
        missing = ", ".join(column for column in COLUMNS if column not in found)
        raise ReadError(
            f"The columns are not in SWC order, and none is named {missing}. "
            f"Name them {', '.join(COLUMNS)}."
        )
    return list(range(7)), "radius" not in found and "diameter" in found


def columns_of_comment(comment: str) -> tuple[list[int], bool] | None:
    """Find the columns from a comment, if it starts with the seven names and nothing else."""
    names = re.split(r"[\s,;|]+", re.sub(r"\(.*?\)|\[.*?\]", "", comment[:300]).strip())
    return None if comment.startswith(OUTDATED) else columns_in(names[:7])


def _places(names: list[str]) -> dict[str, int]:
    keys = [re.sub(r"\(.*\)|\[.*\]|[_ ][uµμ]m$|[\W_]", "", name[:80].lower()) for name in names]
    # Read from the left, so that the index column that pandas puts first loses to a real id.
    return {_COLUMN_NAMED[key]: i for i, key in enumerate(keys) if key in _COLUMN_NAMED}
