"""How much each trait of a bipolar cell counts for a VEN. A model folder holds these as JSON."""

from collections.abc import Mapping
from pathlib import Path
from typing import Self

import numpy as np

from venmorph.core.types import Record


class Scale(Record):
    """Log odds at some values of one trait. Between them it is a line, and beyond them level."""

    title: str
    values: tuple[float, ...]
    log_odds: tuple[float, ...]


class TraitScales(Record):
    scales: dict[str, Scale]

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls.model_validate_json(path.read_bytes())

    def weigh(self, traits: Mapping[str, float]) -> dict[str, float]:
        """Find the log odds that each recorded trait adds."""
        return {
            key: float(np.interp(traits[key], scale.values, scale.log_odds))
            for key, scale in self.scales.items()
            if key in traits
        }
