"""The table of Banovac et al. 2025: L-Measure columns, labels and archives of 761 real cells."""

import csv
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from venmorph.types import Floats, Mask

Names = NDArray[np.str_]
_NOT_MEASURES = ("file_name", "cell_name", "cell_type1")


@dataclass(frozen=True)
class StudyTable:
    """One entry a cell in every array."""

    names: Names
    labels: Names
    archives: Names
    is_sound: Mask
    columns: dict[str, Floats]

    @classmethod
    def read(cls, morphometrics_csv: Path, cells_csv: Path) -> Self:
        """Join the published table to the sheet of labels, archives and suspect topologies."""
        rows = _rows(morphometrics_csv)
        about = {row["cell_name"]: row for row in _rows(cells_csv)}
        cells = [about[row["cell_name"]] for row in rows]
        return cls(
            names=np.array([cell["cell_name"] for cell in cells]),
            labels=np.array([cell["label"] for cell in cells]),
            archives=np.array([cell["archive"] for cell in cells]),
            is_sound=np.array([cell["suspect_topology"] == "0" for cell in cells]),
            columns={
                name: np.array([float(row[name]) for row in rows])
                for name in rows[0]
                if name not in _NOT_MEASURES
            },
        )

    def where(self, wanted: Mask) -> Self:
        return type(self)(
            self.names[wanted],
            self.labels[wanted],
            self.archives[wanted],
            self.is_sound[wanted],
            {name: column[wanted] for name, column in self.columns.items()},
        )


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))
