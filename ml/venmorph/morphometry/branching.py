"""The one definition of a branch: the run of neurite between two forks, or a fork and an end.

A dendrite does not fork where the axon leaves it, and that axon is a stem of its own.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from venmorph.core import parents
from venmorph.core.neuron import Neuron
from venmorph.core.types import Floats, Ints, Mask
from venmorph.core.vectors import angles_deg, norm
from venmorph.morphometry.runs import Runs


@dataclass(frozen=True, eq=False)
class Branching:
    """Arrays with one entry for each branch, in the order of their first nodes."""

    neuron: Neuron

    @cached_property
    def starts(self) -> Ints:
        """The first node of each branch."""
        return self._runs.starts[self._first_runs]

    @cached_property
    def last_runs(self) -> Ints:
        """The row of `Runs` in which each branch ends."""
        last = np.flatnonzero(self._n_children != 1)
        return last[self._of_run[last].argsort()]

    @cached_property
    def ends(self) -> Ints:
        """The fork or tip that ends each branch."""
        return self._runs.ends[self.last_runs]

    @cached_property
    def origins(self) -> Ints:
        """The fork that each branch leaves, or a stem's own first node."""
        starts = self.starts
        return np.where(self.neuron.has_segment[starts], self.neuron.parent[starts], starts)

    @cached_property
    def above(self) -> Ints:
        """Each branch's parent, or -1 for the first branch of a stem."""
        first = self._first_runs
        return np.where(self._starts_stem[first], -1, self._of_run[self._runs.above[first]])

    @cached_property
    def n_daughters(self) -> Ints:
        return self._n_children[self.last_runs]

    @cached_property
    def stem_of_run(self) -> Ints:
        """The number of the stem that each row of `Runs` is on, counted from 1."""
        return self._numbered_from(self._starts_stem) + 1

    @cached_property
    def length(self) -> Floats:
        return self.summed(self.neuron.segment_length)

    @cached_property
    def chords(self) -> Floats:
        return self.neuron.xyz[self.ends] - self.neuron.xyz[self.origins]

    @cached_property
    def contraction(self) -> Floats:
        """Each branch's chord over its path, or NaN for a branch of no length."""
        return norm(self.chords) / np.where(self.length > 1e-9, self.length, np.nan)

    @cached_property
    def sisters(self) -> Ints:
        """The two daughters of each two-way fork, as two rows."""
        daughters = np.flatnonzero((self.above >= 0) & (self.n_daughters[self.above] == 2))
        return daughters[np.argsort(self.above[daughters], kind="stable")].reshape(-1, 2).T

    @cached_property
    def asymmetry(self) -> Floats:
        """The partition asymmetry of each pair of `sisters`, from their numbers of tips."""
        is_tip = self._n_children == 0
        sisters = self._first_runs[self.sisters]
        # Tips so far, in one row for the dendrites and in one for the axon.
        n_before = np.zeros((2, len(is_tip) + 1), int)
        n_before[:, 1:] = (is_tip & [~self._is_axon, self._is_axon]).cumsum(axis=1)
        row = self._is_axon[sisters].astype(int)
        left, right = n_before[row, self._runs.subtree_end[sisters]] - n_before[row, sisters]
        return np.asarray(np.abs(left - right) / np.maximum(left + right - 2, 1))

    @cached_property
    def fork_angle_deg(self) -> Floats:
        """The angle between the chords of each pair of `sisters`, or NaN if one has no length."""
        first, second = self.sisters
        return angles_deg(self.chords[first], self.chords[second])

    def summed(self, values: Floats | Ints) -> Floats:
        """Add up a value of the nodes over each branch."""
        of_runs = self._runs.summed(values)
        return np.bincount(self._of_run, of_runs, len(self._first_runs)).astype(float)

    # All that follows has one entry for each run. A branch is one run, or several in a row.

    @cached_property
    def _runs(self) -> Runs:
        return self.neuron.once(Runs)

    @cached_property
    def _is_axon(self) -> Mask:
        return self.neuron.is_axon[self._runs.starts]

    @cached_property
    def _starts_stem(self) -> Mask:
        above = self._runs.above
        return np.asarray((above < 0) | (self._is_axon != self._is_axon[above]))

    @cached_property
    def _n_children(self) -> Ints:
        """The runs that leave each run, without any that start a stem."""
        above = self._runs.above
        return np.bincount(above[~self._starts_stem], minlength=len(above))

    @cached_property
    def _starts_branch(self) -> Mask:
        return self._starts_stem | (self._n_children[self._runs.above] > 1)

    @cached_property
    def _first_runs(self) -> Ints:
        return np.flatnonzero(self._starts_branch)

    @cached_property
    def _of_run(self) -> Ints:
        return self._numbered_from(self._starts_branch)

    def _numbered_from(self, is_start: Mask) -> Ints:
        """Number some runs from 0, and give every other run the number of the next one above."""
        return np.take(is_start.cumsum() - 1, parents.nearest_ancestor(self._runs.above, is_start))
