"""Synthetic neurons, grown from the anatomy. docs/generator.md says which numbers are assumed."""

import numpy as np

from venmorph.core.neuron import Neuron
from venmorph.synthetic.cell_types import CELL_TYPES
from venmorph.synthetic.laboratory import trace

__all__ = ["CELL_TYPES", "grow"]


def grow(cell_type: str, seed: int | tuple[int, ...]) -> Neuron:
    """Grow one cell of a type in `CELL_TYPES`, and trace it as a random laboratory would.

    Examples
    --------
    >>> venmorph.classify(grow("ven_many_stems", seed=1)).label
    'von_economo'
    """
    rng = np.random.default_rng(seed)
    return trace(CELL_TYPES[cell_type](rng), rng)
