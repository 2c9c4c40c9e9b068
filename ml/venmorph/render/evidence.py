"""A cell with each stretch of dendrite coloured by what the network made of it."""

import numpy as np

from venmorph.core.neuron import Neuron
from venmorph.core.types import Floats
from venmorph.render.cells import Layer, Panel, upright
from venmorph.render.charts import BLUE, GREEN, GREY, ORANGE, RED

_WEAK = 0.2
_STRONG = 0.6


def evidence_panel(neuron: Neuron, strength: Floats | None, caption: str) -> Panel:
    """Colour a cell by `strength`, which runs from -1 to 1 for each node.

    Without it, the cell is drawn in grey.
    """
    strength = np.zeros(len(neuron)) if strength is None else strength
    layers = [
        Layer("Axon, not seen", GREEN, neuron.is_axon),
        Layer("Little either way", GREY, neuron.is_dendrite),
        Layer("Against the answer", BLUE, strength <= -_WEAK),
        Layer("For the answer", ORANGE, strength >= _WEAK),
        Layer("Strongly for it", RED, strength >= _STRONG),
    ]
    return Panel(neuron, upright(neuron), caption, layers)
