"""A picture of each section's layers, and their counts and densities."""

from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from venmorph.core.types import Floats
from venmorph.render.charts import COLOURS, literal, saved
from venmorph.tissue.layers.cells import CellTable
from venmorph.tissue.layers.depth import cell_areas


def layer_map(xy: Floats, called: NDArray[np.str_], layers: list[str], unit: str) -> bytes:
    figure = Figure(figsize=(8, 7), layout="constrained")
    axes = figure.subplots()
    size = float(np.clip(40_000 / len(xy), 0.3, 14))
    for i, layer in enumerate(layers):
        x, y = xy[called == layer].T
        axes.scatter(
            x, y, s=size, color=COLOURS[i % len(COLOURS)], linewidths=0, label=literal(layer)
        )
    unit = unit.replace("um", "µm")
    axes.set(aspect="equal", xlabel=f"x ({unit})", ylabel=f"y ({unit})", title="Predicted layers")
    figure.legend(loc="outside right center", frameon=False, markerscale=(50 / size) ** 0.5)
    return saved(figure, dpi=150)


def densities(table: CellTable, called: NDArray[np.str_]) -> Iterator[list[object]]:
    """A header, then a row for each layer of each section. Its area is that of its cells."""
    square, scale = ("mm2", 1e-6) if table.unit == "um" else ("px2", 1.0)
    yield ["section", "layer", "cells", f"area_{square}", f"cells_per_{square}"]
    for section, rows in table.by_section():
        areas = cell_areas(table.xy[rows]) * scale
        for layer in np.unique(called[rows]).tolist():
            n, area = int((called[rows] == layer).sum()), areas[called[rows] == layer].sum()
            density = float(f"{n / area:.5g}") if area else None
            yield [section, layer, n, float(f"{area:.5g}"), density]
