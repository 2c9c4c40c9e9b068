"""A sheet of traits that were measured at the microscope, matched to the cells."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import isnan
from typing import Self

from pydantic import ValidationError

from venmorph.errors import ReadError
from venmorph.io.files.name_matching import NameIndex
from venmorph.io.sheets import Sheet
from venmorph.morphometry.traits import Traits

_CELL_NUMBER = re.compile(r"#\d+$")


@dataclass(frozen=True)
class EnteredTraits:
    """Traits by the name of the cell's result."""

    by_name: dict[str, Traits] = field(default_factory=dict)

    @classmethod
    def of(cls, sheet: Sheet, names: Sequence[str]) -> Self:
        """Read the traits from a sheet.

        Every row with a measure must fit exactly one of the files.
        """
        columns = {key: sheet.numbers(key, True) for key in Traits.model_fields if key in sheet}
        if not columns:
            raise ReadError(
                f"{sheet.source} has no column of traits. They are "
                f"{', '.join(Traits.model_fields)}."
            )
        index = NameIndex(names)
        by_name = dict[str, Traits]()
        for row, written in enumerate(sheet.text("file")):
            values = {key: float(x[row]) for key, x in columns.items() if not isnan(x[row])}
            if not values:
                continue
            file = written if index.find(written) else _CELL_NUMBER.sub("", written)
            if len(found := index.find(file)) != 1:
                fits = "fits several files; give its folder" if found else "is none of the files"
                sheet.refuse(row, f"{written!r} {fits}")
            if (name := names[found[0]] + written.removeprefix(file)) in by_name:
                sheet.refuse(row, f"{written!r} has two rows of traits")
            try:
                by_name[name] = Traits(**values)
            except ValidationError as error:
                problem = error.errors()[0]
                cause = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
                sheet.refuse(row, " ".join([*map(str, problem["loc"]), cause]))
        return cls(by_name)

    def of_cell(self, name: str) -> Traits | None:
        if name not in self.by_name and _CELL_NUMBER.sub("", name) in self.by_name:
            raise ReadError(f"The file has several cells. Name one in the traits, as in {name!r}.")
        return self.by_name.get(name)
