"""The parts of a cell, such as its dendrites, and the quantities of several parts at once."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from venmorph.core.neuron import Kind, Neuron
from venmorph.core.types import Floats, Ints, Mask
from venmorph.morphometry.branching import Branching
from venmorph.morphometry.runs import Runs

# The title of each part, by the prefix of its keys.
PARTS = {
    "": "All neurites",
    "dendrite_": "Dendrites",
    "apical_": "Apical",
    "basal_": "Basal",
    "axon_": "Axon",
}


def kinds_in_parts(neuron: Neuron) -> dict[str, frozenset[int]]:
    """Find which of the cell's kinds of neurite belong to each of `PARTS`.

    Beside an apical dendrite every other dendrite is basal. Without one, only those typed so are.
    """
    neurites = frozenset(neuron.once(Runs).kind.tolist())
    dendrites = neurites - {Kind.AXON}
    apical = dendrites & {Kind.APICAL}
    basal = dendrites - apical if apical else dendrites & {Kind.BASAL}
    return dict(zip(PARTS, (neurites, dendrites, apical, basal, neurites - dendrites), strict=True))


@dataclass(frozen=True, eq=False)
class Parts:
    """Some parts of one cell, which may overlap.

    A quantity has one value for each part, which is NaN where the file cannot tell it.
    """

    runs: Runs
    holds: Mask
    """For each part, a row that says which runs belong to it."""

    @classmethod
    def of(cls, neuron: Neuron) -> Self:
        """Make the parts that `PARTS` names, in that order."""
        runs = neuron.once(Runs)
        has_kind = [
            [k in kinds for k in range(len(Kind))] for kinds in neuron.once(kinds_in_parts).values()
        ]
        return cls(runs, np.array(has_kind)[:, runs.kind])

    @cached_property
    def length(self) -> Floats:
        return self.holds @ self.runs.length

    @cached_property
    def _is_measured(self) -> Mask:
        """Whether each part has some length, and measured radii."""
        neuron = self.runs.neuron
        has_radii = self.holds @ (self.runs.largest(neuron.radius) > 0) & neuron.has_radii
        return np.asarray(has_radii & (self.length > 0))

    def over_frusta(self, of_runs: Floats) -> Floats:
        """Add up a value that depends on the radii, for the parts where they were measured."""
        return np.where(self._is_measured, self.holds @ of_runs, np.nan)

    def per_um(self, of_runs: Floats) -> Floats:
        """Add up such a value, and divide it by each part's length."""
        return ratio(self.over_frusta(of_runs), self.length)

    def furthest(self, of_nodes: Floats) -> Floats:
        """Find each part's largest distance, among the nodes that are joined to the soma."""
        return _largest(self.runs.largest(of_nodes), self.holds & self.runs.is_on_soma)

    @property
    def n_stems(self) -> Ints:
        return np.asarray((self.holds & self.runs.is_on_soma & (self.runs.above < 0)).sum(axis=1))

    @property
    def n_forks(self) -> Ints:
        return np.asarray((self._n_children >= 2).sum(axis=1))

    @property
    def n_tips(self) -> Ints:
        return np.asarray((self._n_children == 0).sum(axis=1))

    @property
    def max_branch_order(self) -> Floats:
        is_fork = self._n_children >= 2
        # A fork counts for the runs after it, up to the end of its subtree.
        left_behind = self._count_at(self.runs.subtree_end, is_fork)
        return _largest((is_fork - left_behind).cumsum(axis=1) - is_fork, self.holds)

    @cached_property
    def n_spines(self) -> Floats:
        spines = self.runs.neuron.spines
        if spines is None:
            return np.full(len(self.holds), np.nan)
        return self.holds @ self.runs.summed(spines)

    def mean_over_branches(self, of_branches: Floats) -> Floats:
        """Average a value over the branches that end in each part."""
        return _mean(of_branches, self._holds_branch)

    def mean_over_forks(self, of_forks: Floats) -> Floats:
        """Average a value over the two-way forks whose branches both end in each part."""
        return _mean(of_forks, self._holds_fork)

    @cached_property
    def branching(self) -> Branching:
        return self.runs.neuron.once(Branching)

    @cached_property
    def _holds_branch(self) -> Mask:
        return self.holds[:, self.branching.last_runs]

    @cached_property
    def _holds_fork(self) -> Mask:
        first, second = self.branching.sisters
        return self._holds_branch[:, first] & self._holds_branch[:, second]

    @cached_property
    def _n_children(self) -> Ints:
        """The runs of the part that leave each run's end, or -1 for a run outside the part.

        So a dendrite does not fork where the axon leaves it.
        """
        return np.where(self.holds, self._count_at(self.runs.above, self.holds), -1)

    def _count_at(self, target: Ints, counted: Mask) -> Ints:
        """Count, part by part, how many of some runs point to each run."""
        part, run = counted.nonzero()
        # The spare last column takes both -1 and one past the last run.
        counts = np.zeros((len(counted), len(target) + 1), int)
        np.add.at(counts, (part, target[run]), 1)
        return counts[:, :-1]


def ratio(above: Floats, below: Floats | Ints) -> Floats:
    """Divide one array by another, with NaN wherever the divisor is 0."""
    return above / np.where(below == 0, np.nan, below)


def _largest(values: Floats | Ints, among: Mask) -> Floats:
    return np.asarray(np.fmax.reduce(np.where(among, values, np.nan), axis=1, initial=np.nan))


def _mean(values: Floats, among: Mask) -> Floats:
    among = among & ~np.isnan(values)
    return ratio(np.where(among, values, 0).sum(axis=1), among.sum(axis=1))
