"""What the models are shown of a cell, in serving and in training alike."""

from dataclasses import replace

import numpy as np

from venmorph.core.edits import prune, resample
from venmorph.core.neuron import Neuron
from venmorph.models.prepared import PreparedCell
from venmorph.qc import Thresholds
from venmorph.qc.size import inflated
from venmorph.qc.thresholds import TYPICAL_SOMA_RADIUS_UM

# Closer nodes record the tremor of the tracer's hand, which makes a stem look thicker.
FINEST_SPACING_UM = 5.0
# What stands in for radii that were not measured.
PLAIN_RADIUS_UM = 0.5


def prepare(neuron: Neuron, thresholds: Thresholds | None = None) -> PreparedCell:
    """Make the dendritic tree that the models see.

    It has no spines, tremor or false radii, and its soma is believable.
    """
    tree = neuron.dendritic_tree
    limits = thresholds or Thresholds()
    has_soma_size = neuron.has_soma_size and bool(
        limits.min_soma_radius_um <= tree.radius[0] <= limits.max_soma_radius_um
    )
    if not neuron.has_radii:
        tree = replace(tree, radius=np.where(tree.is_neurite, PLAIN_RADIUS_UM, tree.radius))
    elif len(inflated(tree)):
        # The soma's radius has spread no further than the first fork, which was a traced point.
        widest = tree.radius[(tree.branch_order > 0.5) | tree.is_tip].max()
        tree = replace(tree, radius=np.append(tree.radius[0], tree.radius[1:].clip(max=widest)))
    tree = prune(tree, tree.starts_a_spine)
    if 0 < tree.segment_length.sum() < FINEST_SPACING_UM * tree.has_segment.sum():
        tree = resample(tree, FINEST_SPACING_UM)
    if not has_soma_size:
        tree = replace(tree, radius=np.append(TYPICAL_SOMA_RADIUS_UM, tree.radius[1:]))
    return PreparedCell(tree, has_soma_size, neuron)
