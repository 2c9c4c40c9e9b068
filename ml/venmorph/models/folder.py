"""A model folder: a manifest, and the files of its voters.

Nothing in one is code or pickle: only JSON, NumPy arrays and ONNX graphs.
"""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np

from venmorph.errors import ModelError
from venmorph.io import Upload, read
from venmorph.models.jury import Jury
from venmorph.models.manifest import FORMAT, MANIFEST, SHIPPED, Manifest, Rule, Step, checksum
from venmorph.models.migrations import APICAL_OF_FORMAT_2, upgraded
from venmorph.models.prepared import PreparedCell
from venmorph.models.voters import KINDS

_TRIAL_CELL = b"1 1 0 0 0 9 -1\n2 3 0 9 0 2 1\n3 3 0 99 0 1 2\n4 3 0 -9 0 2 1\n5 3 9 -99 0 1 4"


@dataclass(frozen=True)
class Models:
    """A loaded model folder."""

    manifest: Manifest
    juries: dict[str, Jury]
    """By the key of their step, in the manifest's order."""
    folder: Path

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        """Load a folder from `venmorph train`, after checking each file against the manifest.

        Examples
        --------
        >>> models = venmorph.Models.load(SHIPPED)
        >>> [seat.title for seat in models.manifest.steps[0].voters[:3]]
        ['BART', 'C5.0', 'Random forest']
        """
        folder = Path(folder)
        try:
            manifest = read_manifest(folder)
            juries = {step.key: _load_jury(folder, manifest, step) for step in manifest.steps}
            _try_out(manifest, juries)
        except ModelError:
            raise
        except Exception as error:  # NumPy and ONNX Runtime have many ways to refuse a file.
            raise ModelError(f"{folder} is not a whole model folder: {error}") from None
        return cls(manifest, juries, folder)

    @property
    def main_jury(self) -> Jury:
        return self.juries[self.manifest.steps[0].key]

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle only the folder's path, so that another process loads it for itself, once."""
        return _reloaded, (self.folder, self.manifest.version)


@cache
def load_models(folder: Path | None) -> Models:
    """Load a folder, or the shipped models, once in a process."""
    return Models.load(folder or SHIPPED)


@cache
def _reloaded(folder: Path, version: str) -> Models:
    if (models := Models.load(folder)).manifest.version != version:
        raise ModelError(f"{folder} now holds another model.")
    return models


@cache
def shipped_jury(key: str) -> Jury:
    """Load one shipped step alone, for the checks and measures, which do without the network."""
    manifest = read_manifest(SHIPPED)
    return _load_jury(SHIPPED, manifest, next(s for s in manifest.steps if s.key == key))


def read_manifest(folder: Path) -> Manifest:
    stored = json.loads((folder / MANIFEST).read_bytes())
    if stored["format"] not in range(1, FORMAT + 1):
        raise ModelError(
            f"{folder} is in model format {stored['format']}, and this venmorph reads up to "
            f"format {FORMAT}. Upgrade venmorph."
        )
    return Manifest.model_validate(upgraded(stored))


def write_manifest(folder: Path, rule: Rule, **about: Any) -> Manifest:
    """Finish a folder whose model files are in place."""
    checksums = {seat.file: checksum(folder / seat.file) for seat in rule.seats}
    of_rule = {name: getattr(rule, name) for name in Rule.model_fields}
    manifest = Manifest(**of_rule, checksums=checksums, **about)
    (folder / MANIFEST).write_text(manifest.model_dump_json(indent=1) + "\n", encoding="utf-8")
    return read_manifest(folder)  # Its version is that of the numbers as they are read back.


def _load_jury(folder: Path, manifest: Manifest, step: Step) -> Jury:
    loaded = {}
    for file, kind in {seat.file: KINDS[seat.kind] for seat in step.voters}.items():
        path = APICAL_OF_FORMAT_2 if file == APICAL_OF_FORMAT_2.name else folder / file
        if manifest.checksums[file] != checksum(path):
            raise ModelError(f"The files in {folder} do not match its manifest's checksums.")
        loaded[file] = kind.load(path)
    voters = (KINDS[s.kind](s, step, manifest.views, loaded[s.file]) for s in step.voters)
    return Jury(step, folder, tuple(voters))


@dataclass(frozen=True)
class _Trial:
    prepared: PreparedCell
    trait_values: dict[str, float]


def _try_out(manifest: Manifest, juries: dict[str, Jury]) -> None:
    """Find a model that does not fit its manifest now, and warm the others up."""
    cell = read(Upload("trial.swc", _TRIAL_CELL))
    trial = _Trial(PreparedCell(cell, has_soma_size=True, whole=cell), {})
    for jury in juries.values():
        if np.shape(jury.answer(trial).scores) != (len(jury.step.answers),):
            raise ValueError(f"the models of the step {jury.step.key!r} do not have its answers")
    for outcome in manifest.outcomes:
        if any(said not in juries[key].step.answers for key, said in outcome.answers.items()):
            raise ValueError(f"the outcome {outcome.title!r} needs an answer that no step has")
