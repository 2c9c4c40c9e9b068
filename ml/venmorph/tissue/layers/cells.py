"""A table of cells in sections."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from venmorph.core.types import Floats, Ints
from venmorph.errors import ReadError
from venmorph.io.sheets import MissingColumnsError, Sheet, load_sheet

MIN_CELLS_IN_SECTION = 100
SHAPE_COLUMNS = (
    "area_um2",
    "volume_um3",
    "perimeter_um",
    "diameter_um",
    "max_diameter_um",
    "min_diameter_um",
    "circularity",
    "roundness",
    "eccentricity",
)


@dataclass(frozen=True)
class CellTable:
    """The cells of some sections. `unit` is "um", or "px" for a table with x_px and y_px."""

    sheet: Sheet
    xy: Floats
    unit: str
    sections: NDArray[np.str_]

    @classmethod
    def read(cls, path: Path, section_thickness_um: float | None = None) -> Self:
        """Read a table of cells.

        With no `section` column it is one section, or is cut into slabs along z_um.
        """
        try:
            sheet = load_sheet(path, ["x_um", "y_um"])
            unit = "um"
        except MissingColumnsError as error:
            try:
                sheet = load_sheet(path, ["x_px", "y_px"])
                unit = "px"
            except MissingColumnsError:
                raise error from None
        sections = np.array(sheet.names("section") if "section" in sheet else ["all"] * len(sheet))
        if section_thickness_um is not None:
            if "z_um" not in sheet:
                raise ReadError(f"{sheet.source} needs a z_um column to be cut into sections.")
            slabs = (sheet.numbers("z_um") // section_thickness_um).astype(int).astype(str)
            sections = np.char.add(np.char.add(sections, "/"), slabs)
        table = cls(
            sheet, np.column_stack([sheet.numbers(f"{a}_{unit}") for a in "xy"]), unit, sections
        )
        for name, rows in table.by_section():
            points = np.unique(table.xy[rows], axis=0)
            if len(points) < MIN_CELLS_IN_SECTION:
                raise ReadError(
                    f"The section {name!r} has {len(points)} distinct cells. Layers show only in "
                    f"{MIN_CELLS_IN_SECTION} or more, and best in a thousand or more."
                )
            narrow, wide = np.linalg.eigvalsh(np.cov(points.T))
            if narrow < 1e-8 * wide:
                raise ReadError(f"The cells of section {name!r} lie on one line. Check x and y.")
        return table

    def by_section(self) -> Iterator[tuple[str, Ints]]:
        return (
            (str(name), np.flatnonzero(self.sections == name)) for name in np.unique(self.sections)
        )

    @property
    def shape_columns(self) -> list[str]:
        return [column for column in SHAPE_COLUMNS if column in self.sheet]

    def shapes(self, columns: Sequence[str]) -> dict[str, Floats]:
        if absent := [column for column in columns if column not in self.sheet]:
            raise ReadError(
                f"The model was trained with {', '.join(absent)}, which {self.sheet.source} lacks."
            )
        return {column: self.sheet.numbers(column, allow_empty=True) for column in columns}

    def ratings(self, columns: Sequence[str] = ()) -> dict[str, NDArray[np.str_]]:
        """Read each rater's layers from `layer`, or else from every `layer_…`.

        They are empty where the rater gave none.
        """
        keys = self.sheet.keys
        columns = columns or (
            ["layer"] if "layer" in keys else [k for k in keys if k.startswith("layer_")]
        )
        if absent := [column for column in columns or ["layer"] if column not in self.sheet]:
            raise ReadError(f"{self.sheet.source} has no column {', '.join(absent)}.")
        return {name: np.array([x or "" for x in self.sheet.categories(name)]) for name in columns}
