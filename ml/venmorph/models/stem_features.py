"""Each stem against the cell's others: what the apical model sees.

Nothing here depends on the cell's orientation or its axon. Lengths are chords between forks and
tips, which node spacing leaves alone.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from venmorph.core.neuron import Neuron, norm
from venmorph.core.types import Floats, Ints, Mask
from venmorph.morphometry.stems import Stem

_TINY = 1e-3


def features_of_stems(tree: Neuron, stems: list[Stem]) -> Floats:
    """One row for each of two or more stems."""
    branches = _Branches.of(tree)
    owned = np.array(
        [(branches.end >= s.nodes.start) & (branches.end < s.nodes.stop) for s in stems]
    )
    volume = branches.chord * branches.diameter**2
    amounts = owned @ np.column_stack([branches.chord, volume, branches.is_last]) + _TINY
    sizes = np.array([_sizes(stem) for stem in stems]) + _TINY
    directions = _unit(np.array([stem.direction for stem in stems]))
    rows = []
    for i, stem in enumerate(stems):
        others = np.arange(len(stems)) != i
        facing = directions[others] @ directions[i]
        twig_um = branches.mean(branches.diameter, ~owned[i] & branches.is_last) + _TINY
        calibres = [*sizes[i, 1:3], sizes[others, 1].mean()]
        # fmt: off
        rows.append([
            *np.log([*sizes[i], len(stems), tree.radius[0], twig_um, sizes[others, 4].max()]),
            *np.log(sizes[i] / sizes[others].max(axis=0)),
            *np.log(sizes[i] / sizes[others].mean(axis=0)),
            *np.log(amounts[i] / amounts[others].max(axis=0)),
            *amounts[i] / amounts.sum(axis=0),
            *np.log(np.divide(calibres, twig_um)),
            np.log(sizes[i, 1] / tree.radius[0]), sizes[i, 2] / sizes[i, 1],
            facing.max(), facing.mean(),
            *_own_form(stem, branches, owned[i], directions[i]),
            *_skirt(branches, ~owned[i], directions[i], len(stems) - 1),
        ])
        # fmt: on
    return np.array(rows)


@dataclass(frozen=True)
class _Branches:
    """The runs between forks and tips, as straight lines. Positions are from the soma."""

    end: Ints
    chord: Floats
    heading: Floats
    middle: Floats
    reach: Floats
    diameter: Floats
    is_last: Mask

    @classmethod
    def of(cls, tree: Neuron) -> Self:
        starts, ends = tree.section_starts, tree.section_ends
        first = tree.xyz[np.where(tree.has_segment[starts], tree.parent[starts], starts)]
        step, middle = tree.xyz[ends] - first, (tree.xyz[ends] + first) / 2 - tree.xyz[0]
        cable = np.add.reduceat(tree.segment_length, starts) + _TINY
        diameter = 2 * np.add.reduceat(tree.segment_length * tree.radius, starts) / cable
        reach = tree.radial_distance[ends]
        return cls(ends, norm(step), _unit(step), middle, reach, diameter, tree.is_tip[ends])

    def mean(self, values: Floats | Mask, of: Mask) -> float:
        """Over some branches, by length."""
        return float(values[of] @ self.chord[of] / (self.chord[of].sum() + _TINY))

    def outwardness(self, of: Mask) -> float:
        return self.mean(np.einsum("ij,ij->i", self.heading, _unit(self.middle)), of)


def _sizes(stem: Stem) -> tuple[float, ...]:
    near, far = stem.diameter_um(0, 12), stem.diameter_um(50, 110)
    return near, stem.calibre_um, far, stem.end_diameter_um, stem.reach_um


def _own_form(stem: Stem, branches: _Branches, own: Mask, direction: Floats) -> Iterator[float]:
    """An apical stem keeps its course, and its branches leave one trunk all along."""
    tree = stem.tree
    n_forks = tree.is_fork[stem.trunk].sum()
    yield _unit(tree.xyz[stem.trunk[-1:]] - tree.xyz[0])[0] @ direction
    yield np.log1p(n_forks)
    yield n_forks / (own & branches.is_last).sum()
    yield branches.mean(branches.reach, own & ~branches.is_last) / (stem.reach_um + _TINY)
    yield branches.outwardness(own)
    yield branches.mean(np.abs(branches.heading @ direction), own)


def _skirt(branches: _Branches, rest: Mask, direction: Floats, n_stems: int) -> Iterator[float]:
    """Basal dendrites keep off the apical's side, fork early, and end about equally far out."""
    tips, bearing = rest & branches.is_last, _unit(branches.middle) @ direction
    tip_reach = branches.mean(branches.reach, tips) + _TINY
    yield branches.mean(branches.middle @ direction, rest) / tip_reach
    yield branches.mean(bearing > 0.5, rest)
    yield branches.mean(np.abs(bearing), rest)
    yield np.log(tip_reach)
    yield np.sqrt(branches.mean((branches.reach / tip_reach - 1) ** 2, tips))
    yield branches.mean(branches.reach, rest & ~tips) / tip_reach
    yield branches.mean(branches.is_last, rest)
    yield branches.outwardness(rest)
    yield np.log(tips.sum() / n_stems)
    yield np.log1p(branches.chord[rest].sum())


def _unit(vectors: Floats) -> Floats:
    return vectors / (norm(vectors)[:, None] + _TINY)
