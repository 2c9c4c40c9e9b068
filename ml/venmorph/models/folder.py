"""A model folder: a manifest that lists the voters, and their files.

Nothing in one is code or pickle: only JSON, NumPy arrays and ONNX graphs.
"""

import hashlib
import json
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field

from venmorph.core.types import Record
from venmorph.errors import ModelError
from venmorph.io import Upload, read
from venmorph.labels import OTHER, PYRAMIDAL, VON_ECONOMO
from venmorph.models.features import FEATURES
from venmorph.models.prepared import APICAL_MODEL, SHIPPED, PreparedCell
from venmorph.models.reference import ReferenceGroup
from venmorph.models.voters import KINDS, Seat, Voter, combine, seats_of

FORMAT = 2
# Raise it with any change to the code that can change a verdict. The examples' pins insist.
RULE = 2
MANIFEST = "manifest.json"
NETWORK = "vgg16_bn.onnx"
TRAINING_CELLS = "training_cells.npy"
_TRIAL_CELL = Upload("trial.swc", b"1 1 0 0 0 9 -1\n2 3 0 9 0 2 1\n3 3 0 99 0 1 2")


class Rule(Record):
    """How a folder's vote becomes a label."""

    classes: tuple[str, ...] = Field(min_length=2)
    """What the voters choose among. The shipped voters' `pyramidal` means "no VEN"."""
    needs_apical: bool = False
    """Whether a vote for `pyramidal` gives `other` where the apical model finds no apical."""
    foreign_classes: tuple[str, ...] = ()
    """Those learned mostly from cells out of scope, such as Purkinje cells. Only these may be
    given to such a cell."""

    @property
    def labels(self) -> list[str]:
        return sorted({*self.classes, *[OTHER] * self.needs_apical})


class Manifest(Rule):
    """What a model folder holds."""

    format: int = FORMAT
    features: tuple[str, ...] = FEATURES
    voters: tuple[Seat, ...] = Field(min_length=1)
    trained_on: str
    reference: tuple[ReferenceGroup, ...]
    checksums: dict[Annotated[str, Field(pattern=r"^\w[\w.-]*$")], str]
    """The SHA-256 of each model file."""

    @classmethod
    def read(cls, folder: Path) -> Self:
        stored = json.loads((folder / MANIFEST).read_bytes())
        if stored["format"] not in (1, FORMAT) or tuple(stored["features"]) != FEATURES:
            raise ModelError(
                f"{folder} is in model format {stored['format']}, and this venmorph reads up to "
                f"format {FORMAT} with its own features. Upgrade venmorph."
            )
        return cls.model_validate(_from_format_1(stored) if stored["format"] == 1 else stored)

    @cached_property
    def version(self) -> str:
        """Changes whenever a weight or the rule does."""
        decisive = self.model_dump(exclude={"trained_on", "reference"})
        common = [RULE, checksum(SHIPPED / APICAL_MODEL)]
        digest = hashlib.sha256(json.dumps([decisive, common], sort_keys=True).encode())
        return f"{self.format}-{digest.hexdigest()[:10]}"


def _from_format_1(stored: dict[str, Any]) -> dict[str, Any]:
    """Format 1 always had these six table models, and perhaps the network."""
    titles = ("BART", "C5.0", "Random forest", "XGBoost", "SVM", "MARS")
    tables = dict(
        zip(("bart", "c50", "random_forest", "xgboost", "svm", "mars"), titles, strict=True)
    )
    network = NETWORK if NETWORK in stored["checksums"] else None
    voters = seats_of(tables, network, stored.pop("table_weight"))
    foreign = (
        () if stored.pop("cortical_only") else set(stored["classes"]) - {VON_ECONOMO, PYRAMIDAL}
    )
    return stored | {"voters": voters, "foreign_classes": sorted(foreign)}


@dataclass(frozen=True)
class Models:
    """A loaded model folder."""

    manifest: Manifest
    voters: tuple[Voter, ...]
    folder: Path

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        """Load a folder from `venmorph train`, after checking each file against the manifest.

        Examples
        --------
        >>> models = venmorph.Models.load(SHIPPED)
        >>> [seat.title for seat in models.manifest.voters[:3]]
        ['BART', 'C5.0', 'Random forest']
        """
        folder = Path(folder)
        try:
            manifest = Manifest.read(folder)
            kinds = {seat.file: KINDS[seat.kind] for seat in manifest.voters}
            if any(manifest.checksums[file] != checksum(folder / file) for file in kinds):
                raise ModelError(f"The files in {folder} do not match its manifest's checksums.")
            loaded = {file: kind.load(folder / file) for file, kind in kinds.items()}
            voters = tuple(KINDS[seat.kind](seat, loaded[seat.file]) for seat in manifest.voters)
            # A trial finds a model that does not fit its manifest now, and warms the others up.
            trial = PreparedCell(read(_TRIAL_CELL))
            votes = {voter.seat.key: voter.vote(trial).probabilities for voter in voters}
            if np.shape(combine(manifest.voters, votes)) != (len(manifest.classes),):
                raise ValueError("the models do not have the manifest's classes")
        except ModelError:
            raise
        except Exception as error:  # NumPy and ONNX Runtime have many ways to refuse a file.
            raise ModelError(f"{folder} is not a whole model folder: {error}") from None
        return cls(manifest, voters, folder)


@cache
def load_models(folder: Path | None) -> Models:
    """Load a folder, or the shipped models, once in a process."""
    return Models.load(folder or SHIPPED)


def write_manifest(folder: Path, voters: list[Seat], **about: Any) -> Manifest:
    """Finish a folder whose model files are in place."""
    checksums = {seat.file: checksum(folder / seat.file) for seat in voters}
    manifest = Manifest(voters=voters, checksums=checksums, **about)
    (folder / MANIFEST).write_text(manifest.model_dump_json(indent=1) + "\n", encoding="utf-8")
    return manifest


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
