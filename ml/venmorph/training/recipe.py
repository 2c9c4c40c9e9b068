"""The settings of a network's training. Importing them does not import torch."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    """Adam with a cosine schedule on cross-entropy. The defaults are the study's."""

    epochs: int = 10
    batch_size: int = 16
    learning_rate: float = 1e-4
    label_smoothing: float = 0.0
    frozen_blocks: int = 0
    """How many of the five blocks keep their ImageNet weights. Three halves the time on a CPU."""
    seed: int = 0
