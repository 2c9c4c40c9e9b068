"""Node tables in memory: a DataFrame, or a navis neuron."""

from typing import Any

from venmorph.errors import ReadError
from venmorph.io.swc import parse_swc
from venmorph.io.tracing import Tracing


def from_nodes(source: Any) -> Tracing:
    """A node table is an SWC file with a header row, and is read as one."""
    nodes, unit = getattr(source, "nodes", source), getattr(source, "units", None)
    if "label" in nodes:  # navis has the SWC type as `label`, and "root" or "slab" as `type`.
        nodes = nodes.drop(columns="type", errors="ignore")
    elif nodes is not source:
        nodes = nodes.assign(type=nodes["node_id"].isin([source.soma]).astype(int))
    try:
        tracing = parse_swc(nodes.to_csv(index=False).encode())
    except ReadError as error:
        raise ReadError(f"The table of nodes cannot be read. {error.detail}") from None
    if nodes is not source and unit is not None and not unit.dimensionless:
        tracing.stated_unit_um = float(unit.to("micrometer").magnitude)
    return tracing
