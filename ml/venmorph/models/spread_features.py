"""Where a cell's cable, forks and tips lie: by distance from the soma, and along its own axis.

The axis is the line through the soma that the cable lies along, and points to its far side.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from venmorph.core.neuron import Neuron
from venmorph.core.types import Floats
from venmorph.core.vectors import norm
from venmorph.morphometry.chords import TINY, Chords

_SHARES = {
    "a tenth": 0.1,
    "a quarter": 0.25,
    "half": 0.5,
    "three quarters": 0.75,
    "nine tenths": 0.9,
}
_OF_POINTS = ("a quarter", "half", "three quarters")
_ZONES = (
    "behind the soma",
    "about the soma",
    "in the near part",
    "in the middle",
    "at the far end",
)
# The centre of each zone, as a share of the cell's length before the soma.
_ZONE_CENTRES = np.array([-0.25, 0, 0.25, 0.55, 0.9])
_PIECE_UM = 10.0
_MAX_PIECES = 50_000
# Distances enter as asinh(x / this), which is a logarithm for the far and a line for the near.
_NEAR_UM = 50.0


def _key(*words: str) -> str:
    return "_".join(words).replace(" ", "_").replace("_the_", "_").replace("_a_", "_")


BY_DISTANCE = {
    **{_key("within", s, "of cable"): f"Distance that holds {s} of the cable" for s in _SHARES},
    **{
        _key("within", s, "of", what): f"Distance that holds {s} of the {what}"
        for what in ("forks", "tips")
        for s in _OF_POINTS
    },
}
ALONG_THE_AXIS = {
    "length_before": "How far the cable goes along the axis",
    "length_behind": "How far the cable goes behind the soma",
    **{
        _key("height of", s, "of cable"): f"Place on the axis that has {s} of the cable behind it"
        for s in _SHARES
    },
    **{
        _key(what, zone): f"Share of the {what} {zone}"
        for what in ("cable", "tips")
        for zone in _ZONES
    },
    **{_key("width", zone): f"Width of the arbor {zone}" for zone in _ZONES},
}


@dataclass(frozen=True)
class _Cable:
    """The dendrites as short pieces, placed from the soma.

    Each branch weighs its straight length, however it winds.
    """

    xyz: Floats
    weight: Floats

    @classmethod
    def of(cls, tree: Neuron) -> Self:
        starts = tree.section_starts
        length = tree.segment_length
        straightness = tree.once(Chords.of).length / (np.add.reduceat(length, starts) + TINY)
        weight = length * np.repeat([0, *straightness], np.diff([0, *starts, len(tree)]))
        n_pieces = np.ceil(length / max(_PIECE_UM, length.sum() / _MAX_PIECES)).astype(int).clip(1)
        node = np.repeat(np.arange(len(tree)), n_pieces)
        back = (np.arange(len(node)) - (np.cumsum(n_pieces) - n_pieces)[node] + 0.5) / n_pieces[
            node
        ]
        weight = (weight / n_pieces)[node] + 1e-12
        return cls(
            tree.xyz[node] - tree.xyz[0] - back[:, None] * tree.step[node], weight / weight.sum()
        )

    def quantiles(self, values: Floats, shares: list[float]) -> Floats:
        order = np.argsort(values)
        return np.asarray(np.interp(shares, np.cumsum(self.weight[order]), values[order]))

    @property
    def axis(self) -> Floats:
        axis = np.linalg.eigh((self.xyz.T * self.weight) @ self.xyz)[1][:, -1]
        return np.asarray(-axis if self.weight @ (self.xyz @ axis) ** 3 < 0 else axis)


def spread_features(tree: Neuron) -> dict[str, float]:
    """Describe how a prepared tree is spread by distance and along its own axis."""
    cable = _Cable.of(tree)
    values = [*_by_distance(tree, cable), *_along_the_axis(tree, cable)]
    return dict(zip([*BY_DISTANCE, *ALONG_THE_AXIS], map(float, values), strict=True))


def _by_distance(tree: Neuron, cable: _Cable) -> Iterator[float]:
    yield from _eased(cable.quantiles(norm(cable.xyz), list(_SHARES.values())))
    for nodes in (tree.is_fork, tree.is_tip):
        distances = np.sort(tree.radial_distance[nodes]) if nodes.any() else np.zeros(1)
        places = (len(distances) - 1) * np.array([_SHARES[share] for share in _OF_POINTS])
        yield from _eased(np.interp(places, np.arange(len(distances)), distances))


def _along_the_axis(tree: Neuron, cable: _Cable) -> Iterator[float]:
    axis = cable.axis
    height = cable.xyz @ axis
    of_tips = (tree.xyz[tree.is_tip] - tree.xyz[0]) @ axis
    before = max(height.max(), of_tips.max(), TINY)
    behind = -min(height.min(), of_tips.min())
    yield from _eased(np.array([before, behind, *cable.quantiles(height, list(_SHARES.values()))]))
    in_zone = _in_zones(height / before) * cable.weight
    yield from np.sqrt(in_zone.sum(axis=1))
    yield from np.sqrt(_in_zones(of_tips / before).mean(axis=1))
    # About each zone's own middle, so that a trunk that bends is not taken for a wide arbor.
    across = cable.xyz - np.outer(height, axis)
    mass = in_zone.sum(axis=1) + 1e-3
    squares = in_zone @ (across**2).sum(axis=1) - ((in_zone @ across) ** 2).sum(axis=1) / mass
    yield from _eased(np.sqrt(np.maximum(squares / mass, 0)))


def _in_zones(height: Floats) -> Floats:
    """Find how much each point belongs to each zone. The zones blend, so that no share jumps."""
    return np.array([np.interp(height, _ZONE_CENTRES, zone) for zone in np.eye(len(_ZONES))])


def _eased(distances_um: Floats) -> Floats:
    return np.asarray(np.arcsinh(distances_um / _NEAR_UM))
