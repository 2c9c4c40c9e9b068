"""Node tables in memory: a DataFrame, or a navis neuron."""

from numbers import Integral
from typing import Any

import numpy as np

from venmorph.errors import ReadError
from venmorph.io.tracings.swc import parse_swc
from venmorph.io.tracings.tracing import Tracing


def from_nodes(source: Any) -> Tracing:
    """Read a table of nodes, as if it were an SWC file with a header row."""
    nodes = getattr(source, "nodes", source)
    unit = getattr(source, "units", None)
    if nodes is not source:
        nodes = _with_types(nodes, source.soma)
    elif "label" in nodes:
        nodes = nodes.drop(columns="type", errors="ignore")
    has_names = not all(isinstance(name, Integral) for name in nodes.columns)
    try:
        tracing = parse_swc(nodes.to_csv(index=False, header=has_names).encode())
    except ReadError as error:
        raise ReadError(f"The table of nodes cannot be read. {error.detail}") from None
    if nodes is not source and unit is not None and not unit.dimensionless:
        tracing.stated_unit_um = np.broadcast_to(unit.to("micrometer").magnitude, 3).round(12)
    return tracing


def _with_types(nodes: Any, soma: Any) -> Any:
    """Give navis's nodes their SWC types.

    It has the SWC type as `label`, and "root" or "slab" as `type`. It may know the soma where the
    labels do not.
    """
    types = nodes["label"].astype(str) if "label" in nodes else "0"
    nodes = nodes.drop(columns=["type", "label"], errors="ignore").assign(type=types)
    if soma is not None and not nodes["type"].isin(["1", "1.0"]).any():
        nodes.loc[nodes["node_id"].isin(np.ravel(soma)), "type"] = "1"
    return nodes
