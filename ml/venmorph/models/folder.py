"""A model folder: a manifest with checksums, the table models, and perhaps a network.

Nothing in one is code or pickle: only JSON, NumPy arrays and an ONNX graph.
"""

import hashlib
import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import Field

import venmorph_models
from venmorph.core.types import Record
from venmorph.errors import ModelError
from venmorph.models.cnn import ServedNetwork
from venmorph.models.features import FEATURES
from venmorph.models.reference import ReferenceGroup
from venmorph.models.table import TABLE_MODELS, TableModel
from venmorph.render.views import SIZE_PX

FORMAT = 1
MANIFEST = "manifest.json"
NETWORK = "vgg16_bn.onnx"
SHIPPED = Path(venmorph_models.__file__).parent
# Fixed before any verdict was computed. The table models fall to chance on an unseen lab,
# so they can temper the network but not overrule a sure one.
TABLE_WEIGHT = 1 / 3


class Manifest(Record):
    """What a model folder holds."""

    format: int = FORMAT
    classes: tuple[str, ...] = Field(min_length=2)
    features: tuple[str, ...] = FEATURES
    table_weight: float = Field(TABLE_WEIGHT, ge=0, le=1)
    """The table models' share of the verdict where there is a network. It has the rest."""
    cortical_only: bool = True
    """Whether cells that are no cortical projection neuron are `undetermined`."""
    trained_on: str
    reference: tuple[ReferenceGroup, ...]
    checksums: dict[str, str]
    """The SHA-256 of each model file."""

    @property
    def version(self) -> str:
        """Changes whenever a weight or the rule does."""
        decisive = [self.checksums, self.classes, self.table_weight, self.cortical_only]
        digest = hashlib.sha256(json.dumps(decisive, sort_keys=True).encode()).hexdigest()
        return f"{self.format}-{digest[:10]}"


@dataclass(frozen=True)
class Models:
    """A loaded model folder."""

    manifest: Manifest
    tables: dict[str, TableModel]
    network: ServedNetwork | None

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Load a folder, after checking each file against the manifest."""
        try:
            manifest = _read_manifest(folder)
            files = _model_files(folder)
            if {path.name: checksum(path) for path in files} != manifest.checksums:
                raise ModelError(f"The files in {folder} do not match its manifest's checksums.")
            tables = {
                name: model.load(folder / f"{name}.npz") for name, model in TABLE_MODELS.items()
            }
            has_network = NETWORK in manifest.checksums
            network = ServedNetwork((folder / NETWORK).read_bytes()) if has_network else None
            models = cls(manifest, tables, network)
            models._try_out()
        except ModelError:
            raise
        except Exception as error:  # NumPy and ONNX Runtime have many ways to refuse a file.
            raise ModelError(f"{folder} is not a whole model folder: {error}") from None
        return models

    def _try_out(self) -> None:
        """Find a model that does not fit its manifest now, and warm the others up."""
        votes = [model.probabilities(np.ones((1, len(FEATURES)))) for model in self.tables.values()]
        if self.network is not None:
            votes.append(self.network.read(np.zeros((1, SIZE_PX, SIZE_PX))).probabilities)
        if any(vote.shape != (1, len(self.manifest.classes)) for vote in votes):
            raise ValueError("a model does not have the manifest's classes")


@cache
def load_models(folder: Path | None) -> Models:
    """Load a folder, or the shipped models, once in a process."""
    return Models.load(folder or SHIPPED)


def save_models(
    folder: Path,
    tables: dict[str, TableModel],
    reference: tuple[ReferenceGroup, ...],
    trained_on: str,
    cortical_only: bool = True,
) -> Manifest:
    """Write the table models, and a manifest that also covers any network already there."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, model in tables.items():
        model.save(folder / f"{name}.npz")
    manifest = Manifest(
        classes=next(iter(tables.values())).classes_.tolist(),
        cortical_only=cortical_only,
        trained_on=trained_on,
        reference=reference,
        checksums={path.name: checksum(path) for path in _model_files(folder)},
    )
    (folder / MANIFEST).write_text(manifest.model_dump_json(indent=1) + "\n", encoding="utf-8")
    return manifest


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _model_files(folder: Path) -> list[Path]:
    names = [*(f"{name}.npz" for name in TABLE_MODELS), NETWORK]
    return [folder / name for name in names if (folder / name).exists()]


def _read_manifest(folder: Path) -> Manifest:
    stored = json.loads((folder / MANIFEST).read_bytes())
    if stored["format"] != FORMAT or tuple(stored["features"]) != FEATURES:
        raise ModelError(
            f"{folder} is in model format {stored['format']}, and this venmorph reads format "
            f"{FORMAT} with its own features. Upgrade venmorph."
        )
    return Manifest.model_validate(stored)
