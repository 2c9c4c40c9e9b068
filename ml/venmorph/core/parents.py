"""Algorithms on trees stored as an array of parent indices, -1 at each root.

None recurses, so a chain of a million nodes is as safe as a bush.
"""

import numpy as np

from venmorph.core.types import Ints, Mask


def follow(pointer: Ints) -> Ints:
    """Follow each pointer until it rests. In a cycle it ends somewhere on that cycle."""
    for _ in range(len(pointer).bit_length()):
        further = pointer[pointer]
        if not np.count_nonzero(further != pointer):
            break
        pointer = further
    return pointer


def nearest_ancestor(parent: Ints, wanted: Mask) -> Ints:
    """Find the nearest wanted node at or above each node, or else its root."""
    nodes = np.arange(len(parent))
    pointer = np.where(wanted | (parent < 0), nodes, parent)
    # Most nodes point to the one before, so only the first of each such chain need be followed.
    is_first = pointer != nodes - 1
    firsts = np.flatnonzero(is_first)
    chain = is_first.cumsum() - 1
    found: Ints = firsts[follow(chain[pointer[firsts]])][chain]
    return found


def subtree_ends(parent: Ints) -> Ints:
    """Find the index after each node's last descendant. The nodes must be in depth-first order."""
    sizes, above = _chains(parent)
    chains = np.arange(len(sizes))
    last_child = np.append(chains, 0)  # The spare entry takes the roots' parent, -1.
    np.maximum.at(last_child, above, chains)
    return sizes.cumsum()[follow(last_child[:-1])].repeat(sizes)


def _chains(parent: Ints) -> tuple[Ints, Ints]:
    """Cut a tree into unbranched runs of consecutive nodes, which are far fewer than the nodes.

    Returns each run's number of nodes, and the run that it leaves, which is -1 at a root.
    """
    is_first = np.ones(len(parent) + 1, bool)
    is_first[1:-1] = parent[1:] != np.arange(len(parent) - 1)
    is_first[parent[is_first[:-1]] + 1] = True
    bounds = np.flatnonzero(is_first)
    above = bounds.searchsorted(parent[bounds[:-1]], side="right") - 1
    return bounds[1:] - bounds[:-1], above


def roots(parent: Ints) -> Ints:
    """Find the root of each node's tree."""
    return nearest_ancestor(parent, parent < 0)


def preorder(parent: Ints) -> Ints:
    """List the nodes depth first, siblings in the order of their indices. It allows no cycle."""
    sizes, above = _chains(parent)
    children: list[list[int]] = [[] for _ in range(len(above) + 1)]  # The last holds the roots.
    for child, own_parent in reversed(list(enumerate(above.tolist()))):
        children[own_parent].append(child)
    order = []
    waiting = children[-1]
    while waiting:
        order.append(waiting.pop())
        waiting += children[order[-1]]
    ordered = np.array(order, int)
    moved_by = sizes.cumsum()[ordered] - sizes[ordered].cumsum()
    return np.asarray(moved_by.repeat(sizes[ordered]) + np.arange(len(parent)))


def reindex(parent: Ints, kept: Ints) -> Ints:
    """Give the parents of the kept nodes as indices among them, or -1 where the parent is gone."""
    position = np.full(len(parent) + 1, -1)
    position[kept] = np.arange(len(kept))
    return position[parent[kept]]


def reroot(parent: Ints, node: int) -> None:
    """Make a node the root of its tree, in place, by turning the links above it round."""
    previous = -1
    while node >= 0:
        above = int(parent[node])
        parent[node] = previous
        previous = node
        node = above
