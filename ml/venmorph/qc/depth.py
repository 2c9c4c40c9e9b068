"""Faults in Z, the axis that is traced by turning the focus."""

import numpy as np

from venmorph.core.flags import Severity, count
from venmorph.core.neuron import Neuron
from venmorph.qc.common import ROOT, Flags, flag
from venmorph.qc.thresholds import Thresholds

_MIN_SLIDE_UM = 20


def stems_out_of_line(neuron: Neuron, limits: Thresholds) -> Flags:
    if neuron.soma is None:
        return
    half_depth = np.abs(neuron.soma.silhouette[:, 2]).max(initial=neuron.radius[0])
    offset = np.abs(neuron.step[neuron.stems, 2]) - half_depth
    if (drifted := offset > limits.z_drift_um).any():
        message = (
            f"Out of line with the soma in Z: {count(drifted.sum(), 'stem')}, starting up to "
            f"{offset.max():.0f} µm above or below its surface."
        )
        advice = (
            "Look at the cell from the side, and move each such tree in Z until it meets the soma."
        )
        measured = offset.max(), limits.z_drift_um, "µm"
        yield flag(neuron, neuron.stems[drifted], "z_drift", "warning", message, advice, measured)


def steady_slide(neuron: Neuron, limits: Thresholds) -> Flags:
    """Fit a cone about the soma on top of a plane, since a tilted cell is no fault."""
    tree = neuron.dendritic_tree
    if len(tree.stems) < 2:
        return
    x, y, z = (tree.xyz - tree.xyz[0]).T
    outward = np.hypot(x, y)
    # Near the soma every side has dendrites. Far out, only the apical would speak.
    reaches = np.sort(np.maximum.reduceat(outward, tree.stems))
    weight = tree.segment_length * (outward <= reaches[-2])
    design = np.column_stack([outward, x, y, np.ones(len(x))])
    normal = (design.T * weight) @ design
    explained = normal[0, 1:] @ np.linalg.lstsq(normal[1:, 1:], normal[1:, 0])[0]
    spread = normal[0, 0] - normal[0, 3] ** 2 / max(normal[3, 3], 1e-9)
    if normal[0, 0] - explained <= 0.3 * spread:
        return  # The dendrites lie to one side, where a slide and a tilt look alike.
    slope = np.linalg.lstsq(normal, (design.T * weight) @ z)[0][0]
    if abs(slope) > limits.z_slide_slope and abs(slope) * reaches[-2] > _MIN_SLIDE_UM:
        message = (
            f"The dendrites slide steadily {'up' if slope > 0 else 'down'} in Z on all sides of "
            f"the soma, by {100 * abs(slope):.0f} µm for every 100 µm outwards."
        )
        advice = "Check the stage or focus drive for drift, and retrace or correct Z."
        measured = abs(slope), limits.z_slide_slope, "µm/µm"
        yield flag(
            tree, tree.is_tip & (z * slope > 0), "z_drift", "warning", message, advice, measured
        )


def jumps(neuron: Neuron, limits: Thresholds) -> Flags:
    rise = np.abs(neuron.step[:, 2]) * neuron.has_segment
    # A long step that goes further sideways is coarse tracing, not a slip of the focus.
    jumped = (rise > limits.z_jump_um) & (rise > np.hypot(*neuron.step[:, :2].T))
    if jumped.any():
        severity: Severity = "warning" if (jumped & neuron.is_dendrite).any() else "info"
        message = (
            f"The tracing jumps in Z at {count(jumped.sum(), 'node')}, by up to "
            f"{rise[jumped].max():.0f} µm in one step."
        )
        advice = "Refocus on these nodes and move what follows them. Jumps add false length."
        measured = rise[jumped].max(), limits.z_jump_um, "µm"
        yield flag(neuron, jumped, "z_jump", severity, message, advice, measured)


def flat(neuron: Neuron, limits: Thresholds) -> Flags:
    depth = np.ptp(neuron.xyz[:, 2])
    if depth < limits.flat_um and np.ptp(neuron.xyz[:, :2], axis=0).max() > 20 * limits.flat_um:
        message = "The tracing has no depth: it is a two-dimensional drawing."
        advice = "Export it with Z if Z was traced. Lengths from a projection are too short."
        yield flag(neuron, ROOT, "flat", "warning", message, advice, (depth, limits.flat_um, "µm"))
