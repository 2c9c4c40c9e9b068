"""Faults of the soma."""

import numpy as np

from venmorph.core.flags import Flag
from venmorph.core.neuron import Neuron, norm
from venmorph.qc.common import ROOT, Flags, flag
from venmorph.qc.thresholds import Thresholds

# Stems that start closer in were traced from the centre, and say nothing of the surface.
_AT_THE_CENTRE_UM = 3.0


def missing(neuron: Neuron, _limits: Thresholds) -> Flags:
    if neuron.soma is None:
        yield flag(
            neuron,
            neuron.parent < 0,
            "no_soma",
            "error",
            "The file has no soma: no node has type 1 and no outline is a cell body.",
            "Trace the soma, or give the root type 1 and the soma's radius.",
            value=0,
            threshold=1,
            unit="somata",
        )


def distorted(neuron: Neuron, limits: Thresholds) -> Flags:
    if neuron.soma is None:
        return
    radius = neuron.radius[0]

    def because(message: str, threshold: float) -> Flag:
        return flag(
            neuron,
            ROOT,
            "distorted_soma",
            "warning",
            f"The soma's radius, {radius:.3g} µm, {message}.",
            "Conversion to SWC often distorts the soma. Use the original file, or set its radius.",
            value=radius,
            threshold=threshold,
            unit="µm",
        )

    stems_start = norm(neuron.step[neuron.stems]).max(initial=0)
    swollen = limits.swollen_soma_ratio * stems_start
    if radius < limits.min_soma_radius_um:
        yield because("is too small for a neuron", limits.min_soma_radius_um)
    elif radius > limits.max_soma_radius_um:
        yield because("is too large for a cortical neuron", limits.max_soma_radius_um)
    elif stems_start > _AT_THE_CENTRE_UM and radius > swollen:
        yield because(f"swallows stems that start {stems_start:.0f} µm from its centre", swollen)


def cut(neuron: Neuron, limits: Thresholds) -> Flags:
    if neuron.soma is None:
        return
    advice = "Check under the microscope that the soma is whole. If not, stems are missing too."
    z, radius = neuron.xyz[:, 2], neuron.radius[0]
    to_face = min(z[0] - z.min(), z.max() - z[0])
    if neuron.soma.end_width > limits.cut_soma_width:
        yield flag(
            neuron,
            ROOT,
            "cut_soma",
            "warning",
            "The soma's stack ends where the soma is widest, as it does at a cut face.",
            advice,
            value=neuron.soma.end_width,
            threshold=limits.cut_soma_width,
            unit="of the widest part",
        )
    elif to_face < 0.1 * radius and np.ptp(z) > 4 * radius and neuron.is_tip.sum() >= 6:
        yield flag(
            neuron,
            ROOT,
            "cut_soma",
            "warning",
            "Nothing is traced beyond the soma's centre on one side in Z: the soma lies at the "
            "face of the section.",
            advice,
            value=to_face,
            threshold=0.1 * radius,
            unit="µm",
        )


def open_outline(neuron: Neuron, limits: Thresholds) -> Flags:
    if neuron.soma is not None and neuron.soma.gap > limits.outline_gap:
        yield flag(
            neuron,
            ROOT,
            "open_soma_outline",
            "warning",
            f"The soma's outline is open: a straight line over {neuron.soma.gap:.0%} of its "
            "perimeter had to close it.",
            "Finish the outline. An open one makes the soma too small and too slender.",
            value=neuron.soma.gap,
            threshold=limits.outline_gap,
            unit="of the perimeter",
        )
