"""A fitted table model as it is stored and served: plain arrays, and no code."""

import json
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any, Self, get_args

import numpy as np

from venmorph.core.types import Floats
from venmorph.models.scorers import Scorer

_BY_FIELDS = {frozenset(field.name for field in fields(kind)): kind for kind in get_args(Scorer)}


@dataclass(frozen=True)
class TableModel:
    """One scorer for the second of two classes, or else one for each class against the rest."""

    classes: list[Any]
    scorers: list[Scorer]

    def probabilities(self, rows: Floats) -> Floats:
        scores = np.column_stack([scorer.probability(rows) for scorer in self.scorers])
        if len(self.scorers) == 1:
            return np.hstack([1 - scores, scores])
        probabilities: Floats = (scores + 1e-12) / (scores + 1e-12).sum(axis=1, keepdims=True)
        return probabilities

    def save(self, path: Path) -> None:
        arrays = {
            f"{i}.{name}": value
            for i, scorer in enumerate(self.scorers)
            for name, value in asdict(scorer).items()
        }
        np.savez_compressed(path, about=json.dumps({"classes": self.classes}), **arrays)

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path, allow_pickle=False) as arrays:
            classes = json.loads(str(arrays["about"]))["classes"]
            stored: dict[int, dict[str, Any]] = {}
            for key in set(arrays.files) - {"about"}:
                i, name = key.split(".")
                stored.setdefault(int(i), {})[name] = arrays[key][()]
        return cls(classes, [_BY_FIELDS[frozenset(x)](**x) for _, x in sorted(stored.items())])
