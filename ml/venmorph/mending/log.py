"""An entry in the log of repairs."""

from dataclasses import replace

import numpy as np

from venmorph.core.neuron import Neuron
from venmorph.results import Change

# For one repair in one round. A file with more faults needs a tracer.
MAX_CHANGES = 500


def change_at(neuron: Neuron, node: int, repair: str, size_um: float, message: str) -> Change:
    return Change(
        repair=repair,
        message=message,
        size_um=round(abs(float(size_um)), 2),
        node=f"{neuron.numbering} {neuron.ids[node]}",
        tree="".join(neuron.tree_names(np.array([node]))),
        position_um=neuron.xyz[node].round(2).tolist(),
    )


def with_history(neuron: Neuron, changes: list[Change]) -> Neuron:
    """Add the changes to a cell's history.

    The lines go in a copy's header, and so are ASCII, which every program reads.
    """
    lines = (
        f"{c.repair} at the input's {c.node}, {c.tree or 'soma'}: {c.message}" for c in changes
    )
    return replace(neuron, history=(*neuron.history, *(x.replace("µ", "u") for x in lines)))
