"""The real files that test the models and never train them."""

from dataclasses import dataclass
from pathlib import Path

from venmorph.core.neuron import Neuron
from venmorph.io import read
from venmorph.io.archives import Listing, Loader
from venmorph.io.sheets import load_sheet


@dataclass(frozen=True)
class RealCell:
    name: str
    expect: str
    kind: str
    apical: str
    """intact or truncated, where the source says."""
    neuron: Neuron


def study_cells(data: Path) -> list[RealCell]:
    """The files of cells that are in the study's table."""
    return _labelled(data / "cells", data / "cells" / "labels.csv")


def other_labs_cells(data: Path) -> list[RealCell]:
    return _labelled(data / "other_labs.zip", data / "other_labs.csv")


def all_real_cells(data: Path) -> list[RealCell]:
    return study_cells(data) + other_labs_cells(data)


def _labelled(files: Path, labels: Path) -> list[RealCell]:
    sheet = load_sheet(labels, ["file", "expect", "kind"])
    entries = {entry.name: entry for entry in Listing.of([files]).entries}
    apical = sheet.text("apical") if "apical" in sheet else [""] * len(sheet)
    rows = zip(sheet.text("file"), sheet.text("expect"), sheet.text("kind"), apical, strict=True)
    with Loader() as loader:
        return [RealCell(*row, read(loader.load(entries[row[0]]))) for row in rows]
