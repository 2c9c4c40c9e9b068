"""Faults of units and radii."""

import numpy as np

from venmorph.core.neuron import Neuron
from venmorph.qc.common import ROOT, Flags, flag
from venmorph.qc.thresholds import Thresholds

_STATE_UNITS = "State the file's units (nm, mm, or the µm in one pixel), or export it in µm."


def scale(neuron: Neuron, limits: Thresholds) -> Flags:
    length = neuron.segment_length * neuron.is_dendrite
    if not length.any():
        return
    reach = neuron.radial_distance[neuron.is_dendrite].max()
    if neuron.soma is not None and len(neuron.dendritic_tree) > 1:
        reach = neuron.dendritic_tree.radial_distance.max()
    diameter = 2 * (neuron.radius @ length) / length.sum()
    faults = [
        ("reach", reach, limits.max_reach_um, reach > limits.max_reach_um),
        ("reach", reach, limits.min_reach_um, reach < limits.min_reach_um),
        (
            "mean diameter",
            diameter,
            limits.max_mean_diameter_um,
            diameter > limits.max_mean_diameter_um,
        ),
    ]
    for quantity, value, threshold, is_fault in faults:
        if is_fault:
            yield flag(
                neuron,
                ROOT,
                "implausible_scale",
                "error",
                f"The dendrites' {quantity} would be {value:,.6g} µm, so the file's unit is "
                "not the micrometre.",
                _STATE_UNITS,
                value=value,
                threshold=threshold,
                unit="µm",
            )
            return
    points = neuron.xyz[neuron.is_neurite]
    if len(points) >= 20 and (points == np.round(points)).all():
        message = "Every coordinate is a whole number, as in a tracing in voxels."
        yield flag(neuron, ROOT, "implausible_scale", "warning", message, _STATE_UNITS)


def radii(neuron: Neuron, limits: Thresholds) -> Flags:
    dendrites = np.flatnonzero(neuron.is_dendrite)
    if not neuron.segment_length[dendrites].any():
        return
    values, counts = np.unique(neuron.radius[dendrites], return_counts=True)
    usual, share = values[counts.argmax()], counts.max() / len(dendrites)
    if share > limits.one_radius_share or not neuron.has_radii:
        yield flag(
            neuron,
            dendrites[neuron.radius[dendrites] == usual],
            "missing_radii",
            "info" if neuron.has_radii else "error",
            f"{share:.0%} of the dendrite nodes have the radius {usual:g} µm, so thin branches "
            "were probably not measured."
            if neuron.has_radii
            else f"The dendrites have no measured radii: all are {usual:g}.",
            "Trace diameters, at least of the stems. Surface and volume mean little without them.",
            value=share,
            threshold=limits.one_radius_share,
            unit="of the nodes",
        )
