"""What the checks share."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from venmorph.core.flags import Flag, Severity, flag_at
from venmorph.core.neuron import Neuron
from venmorph.core.types import Ints, Mask
from venmorph.qc.thresholds import Thresholds

Flags = Iterator[Flag]
Check = Callable[[Neuron, Thresholds], Flags]
ROOT = np.array([0])


def flag(
    neuron: Neuron,
    nodes: Ints | Mask,
    code: str,
    severity: Severity,
    message: str,
    advice: str,
    **measure: Any,
) -> Flag:
    """Flag some nodes of a neuron. `measure` is the value, threshold and unit."""
    return flag_at(neuron.ids[nodes], neuron.xyz[nodes], code, severity, message, advice, **measure)
