"""The settings of a network's training. Importing them does not import torch."""

from dataclasses import dataclass
from pathlib import Path

from venmorph.models.manifest import NETWORK, SHIPPED


@dataclass(frozen=True)
class Recipe:
    """How a network is trained: by Adam with a cosine schedule on cross-entropy.

    The defaults are the study's.
    """

    start: Path | None = None
    """An exported network whose layers to start from, in place of ImageNet's full width."""
    pretrained: Path | None = None
    """VGG16 weights, in place of the download."""
    epochs: int = 10
    batch_size: int = 16
    """In cells, each with all its views."""
    learning_rate: float = 1e-4
    label_smoothing: float = 0.0
    frozen_blocks: int = 0
    """How many of the five blocks stop learning. On a CPU the first take most of the time."""
    seed: int = 0


# The shipped network knows what dendrites look like, so its first blocks need not learn again.
NARROW = Recipe(SHIPPED / NETWORK, batch_size=6, learning_rate=1e-3, frozen_blocks=2)
