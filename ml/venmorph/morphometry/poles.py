"""A cell's two poles, as the definition of a VEN speaks of them: trunks, brush and axon origin."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from venmorph.core import parents
from venmorph.core.neuron import Neuron
from venmorph.core.types import Mask
from venmorph.core.vectors import angles_deg, norm, without_nan
from venmorph.morphometry.stems import (
    THICK_UM,
    Stem,
    axon_start,
    carries_axon,
    opposite_pair,
    stems_of,
)

# A pyramidal cell's basal stems break up within this, and their branches are no brush.
MIN_TRUNK_UM = 50.0
BRUSH_RADIUS_UM = 40.0
MIN_BRANCH_UM = 8.0
MAX_AXON_GAP_UM = 30.0
# An axon that leaves a stem sooner than this counts as leaving the soma.
MIN_AXON_ORIGIN_UM = 30.0


@dataclass(frozen=True, eq=False)
class Poles:
    """The apical stem, the thickest of the others, and the rest."""

    neuron: Neuron
    apical: Stem
    basal: Stem
    rest: list[Stem]

    @classmethod
    def of(cls, neuron: Neuron) -> Self | None:
        """Find a cell's poles, or None if it has under two stems.

        With none typed as apical, the two thickest are the poles.

        Without diameters, they are the stem that reaches furthest and the one opposite to it.
        """
        stems = sorted(stems_of(neuron.dendritic_tree), key=lambda stem: not stem.is_typed_apical)
        if len(stems) < 2:
            return None
        opposite = opposite_pair(stems)
        if neuron.has_radii and not all(stem.is_typed_apical for stem in opposite):
            # A second apical stem on the same side is no basal stem, unless there is no other.
            pair = stems[0], next((s for s in stems[1:] if not s.is_typed_apical), stems[1])
        elif stems[0].is_typed_apical and not any(stem.is_typed_apical for stem in opposite):
            pair = stems[0], opposite[0]
        else:
            pair = opposite
        apical, basal = sorted(
            pair, key=lambda s: (not s.is_typed_apical, carries_axon(neuron, s), -s.reach_um)
        )
        return cls(neuron, apical, basal, [s for s in stems if s not in pair])

    @property
    def angle_deg(self) -> float:
        return float(
            without_nan(angles_deg(self.apical.direction[None], self.basal.direction[None])).sum()
        )

    @property
    def third_calibre_um(self) -> float:
        return max((stem.calibre_um for stem in self.rest), default=0.0)

    @cached_property
    def trunk_um(self) -> float:
        """How far the basal stem runs before it has lost half its calibre and is a twig."""
        distance, diameter = self.basal.profile(0, np.inf)
        excess = np.cumsum(diameter - min(self.basal.calibre_um / 2, THICK_UM))
        return float(distance[excess.argmax()])

    @cached_property
    def brush(self) -> Mask:
        """The nodes of `basal.tree` on branches that leave the trunk about its end."""
        tree = self.basal.tree
        on_trunk = self._on_trunk
        leaves_at = parents.nearest_ancestor(tree.parent, on_trunk)
        return on_trunk[leaves_at] & self._is_at_trunks_end[leaves_at] & ~on_trunk

    @cached_property
    def n_brush_branches(self) -> int:
        """The number of branches that start about the trunk's end, its own last twig among them."""
        tree = self.basal.tree
        is_branch = tree.sum_below(tree.segment_length) >= MIN_BRANCH_UM
        n_branches = np.bincount(tree.parent[is_branch] + 1, minlength=len(tree) + 1)[1:]
        in_brush = self.brush | self._on_trunk
        return int((n_branches[in_brush & self._is_at_trunks_end] - 1).clip(min=0).sum()) + 1

    @property
    def brush_calibre_um(self) -> float:
        length = self.basal.tree.segment_length[self.brush]
        radius = self.basal.tree.radius
        return float(2 * (radius[self.brush] @ length) / max(length.sum(), 1e-9))

    @property
    def overhang_um(self) -> float:
        """How much further from the soma the basal stem gets than its brush."""
        return self.basal.reach_um - float(
            self.basal.tree.radial_distance[self.brush].max(initial=0)
        )

    @cached_property
    def axon_start(self) -> int | None:
        return self.neuron.once(axon_start)

    @property
    def axon_origin_um(self) -> float | None:
        """The cable from the start of the axon's stem to where the axon leaves; 0 on the soma."""
        start = self.axon_start
        neuron = self.neuron
        if start is None or self.axon_gap_um > MAX_AXON_GAP_UM:
            return None
        along = float(neuron.path_distance[neuron.parent[start]])
        return along if along >= MIN_AXON_ORIGIN_UM or self.shows_the_somas_edge else None

    @property
    def shows_the_somas_edge(self) -> bool:
        """Whether the file shows where the soma ends.

        In a bare skeleton everything near the soma hangs on one node, wherever it leaves.
        """
        neuron = self.neuron
        soma = self.neuron.soma
        is_drawn = soma is not None and soma.style != "sphere"
        return is_drawn or (neuron.has_soma_size and neuron.has_radii)

    @property
    def axon_gap_um(self) -> float:
        """The least distance between the soma and the start of an axon that is linked to it."""
        start = self.axon_start
        neuron = self.neuron
        is_on_soma = start is not None and neuron.parent[start] == 0
        return float(neuron.radial_distance[start] - 2 * neuron.radius[0]) if is_on_soma else 0.0

    @cached_property
    def _on_trunk(self) -> Mask:
        return np.bincount(self.basal.trunk, minlength=len(self.basal.tree)) > 0

    @cached_property
    def _is_at_trunks_end(self) -> Mask:
        xyz = self.basal.tree.xyz
        is_near = norm(xyz - self.basal.position(self.trunk_um)) <= BRUSH_RADIUS_UM
        return is_near & (norm(xyz - xyz[self.basal.trunk[0]]) >= MIN_TRUNK_UM / 2)
