"""The length of a scale bar."""

import numpy as np


def round_length(at_most: float) -> float:
    """Choose the longest of 1, 2, 5, 10, 20 … that fits."""
    power = 10.0 ** np.floor(np.log10(at_most))
    return float(max(step * power for step in (1, 2, 5) if step * power <= at_most * 1.0001))
