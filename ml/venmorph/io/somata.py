"""Decide which points of a tracing make up each cell body, and root every tree at its own."""

import numpy as np
from scipy.sparse.csgraph import connected_components

from venmorph.core import parents
from venmorph.core.neuron import Kind, norm
from venmorph.core.types import Ints
from venmorph.errors import TooLargeError
from venmorph.io import limits
from venmorph.io.tracing import FORK_MARK, Tracing


def find_somata(tracing: Tracing) -> list[Ints]:
    """Return the points of each soma. Afterwards no soma hangs below a neurite."""
    pieces = _pieces(tracing)
    if not pieces:
        return []
    if any(tracing.parent[piece[0]] >= 0 for piece in pieces):
        pieces = _root_at_somata(tracing, pieces)
    if len(pieces) > limits.MAX_CELLS:
        raise TooLargeError(
            f"The file holds more than the limit of {limits.MAX_CELLS:,} somata or soma outlines. "
            "Check that type 1 marks only the soma, or export one cell to a file."
        )
    return _join_overlapping(tracing, pieces)


def _pieces(tracing: Tracing) -> list[Ints]:
    """Runs of linked soma points, each depth first."""
    points = np.flatnonzero(tracing.kind == Kind.SOMA)
    if len(points) <= 1:
        return [points] if len(points) else []
    parent = parents.reindex(tracing.parent, points)
    order = parents.preorder(parent)
    return np.split(points[order], np.flatnonzero(parent[order] < 0)[1:])


def _root_at_somata(tracing: Tracing, pieces: list[Ints]) -> list[Ints]:
    """Deal with soma points below a neurite: the true root, a stray label, or a second cell."""
    root_of = parents.roots(tracing.parent)
    by_tree: dict[int, list[Ints]] = {}
    for piece in pieces:
        by_tree.setdefault(int(root_of[piece[0]]), []).append(piece)

    somata, turned = [], []
    strays: list[Ints] = []
    for in_tree in by_tree.values():
        main = max(in_tree, key=lambda piece: _size(tracing, piece))
        somata.append(main)
        if tracing.parent[main[0]] >= 0:
            parents.reroot(tracing.parent, int(main[0]))
            turned.append(main[0])
        for piece in in_tree:
            if piece is not main:
                is_small = _size(tracing, piece) < 0.5 * _size(tracing, main)
                (strays if is_small or _is_thin(tracing, piece) else somata).append(piece)

    for piece in somata:
        tracing.parent[piece[np.isin(tracing.parent[piece], piece, invert=True)]] = -1
    stray_points = np.concatenate([np.empty(0, int), *strays])
    tracing.kind[stray_points] = FORK_MARK  # Like a mark, it takes the type of its neurite.
    tracing.report(
        np.array(turned, int),
        "rerooted",
        "info",
        "The file's root is not the soma. The tree was turned round to start at the soma.",
        "Nothing is lost. Export with the soma as the root to clear this flag.",
    )
    tracing.report(
        stray_points,
        "stray_soma_label",
        "info",
        "Points along a neurite are typed as soma. They were read as part of that neurite.",
        "Correct their type.",
    )
    return somata


def _size(tracing: Tracing, piece: Ints) -> float:
    """A rough radius that suits outlines as well as spheres."""
    spread = norm(tracing.xyz[piece] - tracing.xyz[piece].mean(axis=0))
    return float(np.fmax(spread, tracing.radius[piece]).max())


def _is_thin(tracing: Tracing, piece: Ints) -> bool:
    """Whether a piece is no swelling on the neurite that leads to it."""
    above = tracing.parent[piece[0]]
    return bool(above >= 0 and tracing.radius[piece].max() <= 2 * tracing.radius[above])


def _join_overlapping(tracing: Tracing, pieces: list[Ints]) -> list[Ints]:
    """Outlines of one stack, and unlinked points of one soma, overlap. Two cells do not."""
    if len(pieces) == 1:
        return pieces
    centres = np.array([tracing.xyz[piece].mean(axis=0) for piece in pieces])
    sizes = np.array([_size(tracing, piece) for piece in pieces])
    apart = np.linalg.norm(centres[:, None] - centres, axis=2)
    n_somata, label = connected_components(apart <= 1.05 * np.maximum(sizes[:, None], sizes))
    return [
        np.concatenate([pieces[i] for i in np.flatnonzero(label == soma)])
        for soma in range(n_somata)
    ]
