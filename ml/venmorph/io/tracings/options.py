"""What the user can state about a file that the file does not say."""

import re
from typing import Annotated, Literal

from pydantic import Field, field_validator

from venmorph.core.types import Record
from venmorph.io.limits import MAX_CELLS
from venmorph.io.tracings.units import MICROMETRES_PER, unit_named

_SIZE = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*([^\W\d]*)")


class ReadOptions(Record):
    """How to scale a file's numbers to micrometres of living tissue, and which cell to take."""

    units: (
        Literal["um", "nm", "mm", "cm", "m"] | Annotated[float, Field(ge=1e-6, le=1e6)] | None
    ) = None
    """The unit of coordinates and radii: a name, or the micrometres in one unit (pixel size).
    Left out, it is what an SWC header states, or else the micrometre."""
    z_shrinkage: Annotated[float, Field(ge=0.01, le=100)] = 1.0
    """What to multiply Z by: 2 for a section that shrank to half its thickness."""
    cell: Annotated[int, Field(ge=1, le=MAX_CELLS)] | None = None
    """Which cell to read from a file of several, counted from 1."""

    @field_validator("z_shrinkage", mode="before")
    @classmethod
    def _with_either_decimal_mark(cls, value: object) -> object:
        return (value.replace(",", ".").strip() or 1.0) if isinstance(value, str) else value

    @field_validator("units", mode="before")
    @classmethod
    def _as_people_type_it(cls, value: object) -> object:
        """Read a unit as people type it, such as "nanometres", "0,25" or "0.25 µm"."""
        if not isinstance(value, str):
            return value
        if (name := unit_named(value)) in MICROMETRES_PER or not name:
            return name or None
        found = _SIZE.fullmatch(value.strip().replace(",", "."))
        if not found or (name := unit_named(found[2] or "um")) not in MICROMETRES_PER:
            raise ValueError("The unit must be µm, nm, mm, cm or m, or a size such as 0.25 µm")
        if not 1e-6 <= (size := float(found[1]) * MICROMETRES_PER[name]) <= 1e6:
            raise ValueError("One unit must be between a millionth of a micrometre and a metre")
        return size

    @property
    def micrometres_per_unit(self) -> float | None:
        return MICROMETRES_PER[self.units] if isinstance(self.units, str) else self.units
