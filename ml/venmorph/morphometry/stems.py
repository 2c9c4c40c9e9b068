"""Each dendritic stem as an anatomist sees it: its trunk, calibre and direction.

Distances along a trunk are straight ones, which a trembling tracing does not inflate.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from venmorph.core.neuron import Ending, Kind, Neuron, norm
from venmorph.core.types import Floats, Ints

PROXIMAL_UM = 40.0
_PROFILE_STEP_UM = 1.0
_MAX_PROFILE_POINTS = 3000
_MAX_STEMS = 30


@dataclass(frozen=True, eq=False)
class Stem:
    """A stem of a dendritic tree, followed along its heaviest path, the trunk."""

    tree: Neuron
    trunk: Ints

    @property
    def nodes(self) -> slice:
        return slice(self.trunk[0], self.tree.subtree_end[self.trunk[0]])

    @cached_property
    def distance(self) -> Floats:
        """How far the trunk has got from its first node, at each of its nodes."""
        return np.maximum.accumulate(norm(self.tree.xyz[self.trunk] - self.tree.xyz[self.trunk[0]]))

    @property
    def length_um(self) -> float:
        return float(self.distance[-1])

    @property
    def reach_um(self) -> float:
        return float(self.tree.radial_distance[self.nodes].max())

    @cached_property
    def calibre_um(self) -> float:
        """The mean diameter over the first 40 µm. A shorter stump counts only for its length."""
        return self.diameter_um(0, PROXIMAL_UM) * min(2 * self.length_um / PROXIMAL_UM, 1)

    @cached_property
    def direction(self) -> Floats:
        """From the soma's centre to the trunk, 40 µm along."""
        offset: Floats = self.position(PROXIMAL_UM) - self.tree.xyz[0]
        return offset

    @property
    def is_typed_apical(self) -> bool:
        return bool((self.tree.kind[self.nodes] == Kind.APICAL).mean() > 0.5)

    @property
    def is_marked_cut(self) -> bool:
        return bool(self.tree.ending[self.trunk[-1]] == Ending.CUT)

    def position(self, distance_um: float) -> Floats:
        points = self.tree.xyz[self.trunk]
        return np.array([np.interp(distance_um, self.distance, column) for column in points.T])

    def profile(self, start_um: float, end_um: float) -> tuple[Floats, Floats]:
        """Evenly spaced distances along a stretch of the trunk, and the diameter at each."""
        start, end = np.clip([start_um, end_um], 0, self.length_um)
        n_points = min(int((end - start) / _PROFILE_STEP_UM) + 2, _MAX_PROFILE_POINTS)
        at = np.linspace(start, end, n_points)
        return at, np.interp(at, self.distance, 2 * self.tree.radius[self.trunk])

    def diameter_um(self, start_um: float, end_um: float) -> float:
        return float(self.profile(start_um, end_um)[1].mean())

    @property
    def end_diameter_um(self) -> float:
        return self.diameter_um(self.length_um - 10, self.length_um)


def stems_of(tree: Neuron) -> list[Stem]:
    """The stems of a dendritic tree, thickest first; of very many, the 30 heaviest."""
    weight = tree.sum_above(tree.segment_length * tree.radius**2 + 1e-9)
    firsts = tree.stems
    if len(firsts) > _MAX_STEMS:
        firsts = firsts[np.argsort(np.maximum.reduceat(weight, firsts))[-_MAX_STEMS:]]
    stems = [
        Stem(tree, tree.path_to(first + int(weight[first : tree.subtree_end[first]].argmax())))
        for first in firsts.tolist()
    ]
    return sorted(stems, key=lambda stem: -stem.calibre_um)


def apical_stem(stems: list[Stem]) -> Stem | None:
    """The stem typed as apical or, where none is, one much thicker than all the others."""
    for stem in stems:
        if stem.is_typed_apical:
            return stem
    stands_out = len(stems) >= 2 and stems[0].calibre_um >= 1.5 * stems[1].calibre_um > 0
    return stems[0] if stands_out else None
