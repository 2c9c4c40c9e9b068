"""The three projections that the network sees, drawn in the cell's own principal plane."""

from dataclasses import dataclass

import numpy as np

from venmorph.core.neuron import Neuron
from venmorph.core.types import Floats
from venmorph.render.raster import draw_segments

SIZE_PX = 224
PARTS = ("soma", "stems", "distal_branches")
STEM_ZONE_UM = 60.0
_PLANE_FALLOFF_UM = 150.0
_MAX_LINE_RADIUS_PX = 24.0


@dataclass(frozen=True)
class ViewSpec:
    """A square window round the soma. Lines are `gain` times their true width, plus `base_px`."""

    window_um: float
    gain: float
    base_px: float


VIEWS = {
    "original": ViewSpec(window_um=400, gain=0, base_px=1.0),
    "diameter": ViewSpec(window_um=400, gain=2, base_px=0.3),
    "soma": ViewSpec(window_um=160, gain=1, base_px=0.3),
}


def principal_axes(tree: Neuron) -> Floats:
    """Three unit rows: the long axis of the dendrites, the next longest, and the normal.

    Thick cable near the soma counts most, so that distal branches, which staining and
    sectioning decide, hardly turn the picture. Each axis points to its heavier side, which
    gives a cell and its mirror image the same picture.
    """
    middle = tree.xyz - tree.xyz[0] - tree.step / 2
    weight = tree.segment_length * tree.radius
    weight = weight / (1 + (middle**2).sum(axis=1) / _PLANE_FALLOFF_UM**2) ** 2
    axes = np.linalg.eigh((middle * weight[:, None]).T @ middle)[1].T[::-1]
    oriented: Floats = axes * np.where(weight @ (middle @ axes.T) ** 3 < 0, -1, 1)[:, None]
    return oriented


def render_parts(tree: Neuron, axes: Floats | None = None) -> Floats:
    """Draw a dendritic tree as ink of shape (views, parts, rows, columns), long axis upright.

    The soma is a disc of its radius whatever the file holds, so that an outline and its
    conversion to a sphere look the same.
    """
    axes = principal_axes(tree) if axes is None else axes
    plane = (tree.xyz - tree.xyz[0]) @ np.column_stack([axes[1], -axes[0]])
    above = np.maximum(tree.parent, 0)
    part = np.where(tree.radial_distance <= tree.radius[0] + STEM_ZONE_UM, 1, 2) * tree.is_neurite

    pictures = []
    for spec in VIEWS.values():
        px_per_um = SIZE_PX / spec.window_um
        radius = np.minimum(
            spec.gain * tree.radius * px_per_um + spec.base_px / 2, _MAX_LINE_RADIUS_PX
        )
        radius[0] = min(tree.radius[0] * px_per_um, SIZE_PX / 2)
        end = np.column_stack([plane * px_per_um + (SIZE_PX - 1) / 2, radius])
        start = end[above]
        start[tree.stems, 2] = radius[tree.stems]
        ink = draw_segments(start, end, part, (len(PARTS), SIZE_PX, SIZE_PX))
        ink[1:] *= 1 - ink[0]
        pictures.append(ink)
    return np.stack(pictures)


def flatten(parts: Floats) -> Floats:
    """Merge the parts into one picture for each view."""
    ink: Floats = np.minimum(parts[..., 0, :, :] + parts[..., 1:, :, :].max(axis=-3), 1)
    return ink
