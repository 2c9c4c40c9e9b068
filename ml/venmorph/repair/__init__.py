"""Repairs of what the checks find. Each mends only a fault that is flagged and leaves no doubt."""

from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Literal

import numpy as np

from venmorph.core.neuron import Neuron
from venmorph.core.soma import describe_soma
from venmorph.qc import Thresholds, size
from venmorph.repair import depth, links
from venmorph.results import Change

Repair = Literal["duplicate_point", "detached_neurite", "z_jump", "z_drift"]
# In the order in which they run, each under the code of the flag that it answers.
REPAIRS: dict[Repair, Callable[[Neuron, Thresholds], tuple[Neuron, list[Change]]]] = {
    "duplicate_point": links.drop_duplicates,
    "detached_neurite": links.join_pieces,
    "z_jump": depth.close_jumps,
    "z_drift": depth.move_stems,
}
_MAX_ROUNDS = 10


def mend(
    neuron: Neuron, chosen: Collection[str], limits: Thresholds, z_factor: float = 1
) -> tuple[Neuron, list[Change]]:
    """One repair can make another clear, so they run until none finds anything."""
    neuron, log = depth.undo_shrinkage(neuron, z_factor)
    if size.is_misscaled(size.scale(neuron, limits)):
        return neuron, log  # The limits are in micrometres, and would find faults that are none.
    for _ in range(_MAX_ROUNDS):
        n_before = len(log)
        for repair in (repair for name, repair in REPAIRS.items() if name in chosen):
            neuron, changes = repair(neuron, limits)
            log += changes
        if len(log) == n_before:
            break
        neuron = _with_soma_as_written(neuron)
    return neuron, log


def _with_soma_as_written(neuron: Neuron) -> Neuron:
    """The next round must find all that a second run on the written file would."""
    if neuron.soma is None or not len(neuron.soma.silhouette):
        return neuron
    chain, half_widths = neuron.soma.as_chain()
    centre, radius, soma = describe_soma(
        chain, half_widths, np.arange(len(chain)) - 1, neuron.soma.ids
    )
    xyz = np.vstack([neuron.xyz[0] + centre, neuron.xyz[1:]])
    return replace(neuron, xyz=xyz, radius=np.append(radius, neuron.radius[1:]), soma=soma)
