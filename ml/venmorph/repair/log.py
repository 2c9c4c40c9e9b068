"""An entry in the log of repairs."""

import numpy as np

from venmorph.core.flags import count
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


def header_for(neuron: Neuron, changes: list[Change], is_in_um: bool) -> str:
    """In ASCII, which every program reads."""
    lines = [
        *["coordinate micrometers"] * is_in_um,
        f"Written by venmorph repair, with {count(len(changes), 'change')}. Nodes are renumbered.",
        *neuron.history,
        *(f"{c.repair} at the input's {c.node}, {c.tree or 'soma'}: {c.message}" for c in changes),
    ]
    return "\n".join(lines).replace("µ", "u")
