"""The walks over chains of nodes, against plain walks over single nodes."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from venmorph.core import parents


@st.composite
def forests(draw):
    """Trees with long chains, forks and several roots. Half have their nodes shuffled."""
    n_nodes = draw(st.integers(1, 40))
    parent = np.array([draw(st.just(i - 1) | st.integers(-1, i - 1)) for i in range(n_nodes)])
    if draw(st.booleans()):
        parent = parents.reindex(parent, np.array(draw(st.permutations(range(n_nodes)))))
    return parent


def at_and_above(parent, node):
    return [] if node < 0 else [node, *at_and_above(parent, parent[node])]


def below(parent, node):
    children = np.flatnonzero(parent == node).tolist()
    return [found for child in children for found in (child, *below(parent, child))]


@given(forests())
def test_preorder(parent):
    assert parents.preorder(parent).tolist() == below(parent, -1)


@given(forests())
def test_subtree_ends(parent):
    parent = parents.reindex(parent, np.array(below(parent, -1)))
    expected = [node + 1 + len(below(parent, node)) for node in range(len(parent))]
    assert parents.subtree_ends(parent).tolist() == expected


@given(forests(), st.sets(st.integers(0, 39)))
def test_nearest_ancestor(parent, wanted):
    paths = [at_and_above(parent, node) for node in range(len(parent))]
    expected = [next((node for node in path if node in wanted), path[-1]) for path in paths]
    is_wanted = np.isin(np.arange(len(parent)), list(wanted))
    assert parents.nearest_ancestor(parent, is_wanted).tolist() == expected
