"""Neurolucida saves an axon that leaves a dendrite as a tree of its own. Join it there again."""

import numpy as np
from scipy.spatial import KDTree

from venmorph.core import parents
from venmorph.core.neuron import Kind
from venmorph.core.touching import MAX_STARTS, segments_near
from venmorph.core.types import Ints
from venmorph.core.vectors import norm
from venmorph.io.tracings.tracing import Tracing

# Stems start by eye, and close together. Within this of the soma, each is a stem of its own.
_AT_THE_SOMA_UM = 5.0


def join_trees(tracing: Tracing, somata: list[Ints]) -> None:
    """Link each tree that starts on another, away from any soma, to the nearest point of it."""
    xyz = tracing.xyz
    parent = tracing.parent
    kind = tracing.kind
    starts = np.flatnonzero((parent < 0) & (kind != Kind.SOMA))
    rim = np.concatenate(somata)
    if not 1 < len(starts) <= MAX_STARTS:
        return
    gap, nearest = KDTree(xyz[rim, :2]).query(xyz[starts, :2])
    centre = np.repeat([xyz[s, :2].mean(axis=0) for s in somata], list(map(len, somata)), axis=0)[
        nearest
    ]
    is_outside = norm(xyz[starts, :2] - centre) >= norm(xyz[rim[nearest], :2] - centre)
    is_away = is_outside & (gap - tracing.radius[rim[nearest]] > _AT_THE_SOMA_UM)
    starts = starts[is_away][np.argsort(-gap[is_away])]

    tree = parents.roots(parent)
    above = np.where(parent < 0, np.arange(len(parent)), parent)
    near = segments_near(xyz, tracing.radius, kind, above, tree, starts)
    joined_to: dict[int, int] = {}
    for start, hosts, touches in zip(starts.tolist(), near.node, near.touches, strict=True):
        for host in hosts[touches][:3].tolist():
            root = int(tree[host])
            while root in joined_to:
                root = joined_to[root]
            # Two trees that start at one point are two stems, unless one is the axon.
            if root != start and (parent[host] >= 0 or kind[start] == Kind.AXON):
                parent[start] = host
                joined_to[start] = root
                break
    tracing.report(
        np.array(sorted(joined_to), int),
        "joined_tree",
        "info",
        "A tree starts on another tree and not on the soma, so it was joined there.",
        "Check that it leaves that branch, and does not merely pass it.",
    )
