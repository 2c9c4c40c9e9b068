"""Real files with their labels. Only the corpus's open cells may train a shipped model."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from venmorph.core.neuron import Neuron
from venmorph.io import read
from venmorph.io.archives import Listing, Loader
from venmorph.io.sheets import load_sheet
from venmorph.labels import OTHER, PYRAMIDAL


@dataclass(frozen=True)
class RealCell:
    neuron: Neuron
    about: dict[str, str]
    """Its row in the source's sheet."""

    @property
    def name(self) -> str:
        return self.about["file"].split(".")[0]

    @property
    def kind(self) -> str:
        return self.about["kind"]

    @property
    def expect(self) -> str:
        return self.about.get("expect") or (PYRAMIDAL if self.kind == PYRAMIDAL else OTHER)

    @property
    def lab(self) -> str:
        """The archives with no name may be one lab."""
        return self.about["archive"].partition(" (")[0]

    @property
    def may_train(self) -> bool:
        return self.about.get("licence") == "open"


def study_cells(data: Path) -> list[RealCell]:
    """The files of cells that are in the study's table."""
    return _labelled(data / "cells", data / "cells" / "labels.csv")


def other_labs_cells(data: Path) -> list[RealCell]:
    return _labelled(data / "other_labs.zip", data / "other_labs.csv")


def corpus_cells(data: Path) -> list[RealCell]:
    return _labelled(data / "corpus.zip", data / "corpus.csv")


@cache
def _labelled(files: Path, labels: Path) -> list[RealCell]:
    sheet = load_sheet(labels, ["file", "kind"])
    entries = {entry.name: entry for entry in Listing.of([files]).entries}
    rows: Iterator[dict[str, str]] = (dict(zip(sheet.keys, row, strict=True)) for row in sheet.rows)
    with Loader() as loader:
        return [RealCell(read(loader.load(entries[row["file"]])), row) for row in rows]
