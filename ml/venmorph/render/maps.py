"""A map of cells, and their places on the axis between two groups."""

import textwrap
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from venmorph.core.types import Floats
from venmorph.labels import words
from venmorph.render.charts import COLOURS, GREY, TEXT, Chart, literal, styled

_LOOKS = list(product("os^D", COLOURS[:-1]))


def map_figure(
    points: Floats,
    groups: Sequence[Any],
    by: str,
    axis_titles: Sequence[str],
    on_axis: Mapping[str, Floats] | None,
) -> Chart:
    """Draw the cells as points, coloured by their group, which is a name, a number or None."""
    figure = Chart.of_height(6.2 if on_axis else 4.8)
    panels = figure.subplots(2, height_ratios=[3.6, 1]) if on_axis else [figure.subplots()]
    axes = styled(panels[0])
    size = float(np.clip(3000 / len(points), 3, 22))
    colours = {}
    if any(isinstance(group, float) for group in groups):
        _by_number(axes, points, np.array(groups, float), by, size)
    else:
        colours = _by_name(axes, points, groups, by, size)
    axes.set_aspect("equal", adjustable="datalim")
    for axis, title in zip((axes.xaxis, axes.yaxis), axis_titles, strict=True):
        axis.set_label_text(
            "\n".join(textwrap.fill(line, 85) for line in title.splitlines()), **TEXT
        )
    if on_axis:
        _along_the_axis(styled(panels[1]), on_axis, colours)
    return figure


def _by_number(axes: Axes, points: Floats, numbers: Floats, by: str, size: float) -> None:
    x, y = points.T
    is_missing = np.isnan(numbers)
    axes.scatter(x[is_missing], y[is_missing], size, GREY, linewidths=0)
    dots = axes.scatter(x, y, size, numbers, cmap="viridis", linewidths=0)
    bar = axes.figure.colorbar(dots, ax=axes, shrink=0.7)
    bar.set_label(by, **TEXT)
    bar.ax.tick_params(labelsize=TEXT["fontsize"])


def _by_name(
    axes: Axes, points: Floats, groups: Sequence[Any], by: str, size: float
) -> dict[str, str]:
    """Draw the largest groups with a look each and all else in grey, and return their colours."""
    sizes = Counter(group for group in groups if group is not None)
    looks = dict(zip(sorted(x for x, _ in sizes.most_common(len(_LOOKS))), _LOOKS, strict=False))
    rest = "not given" if len(looks) == len(sizes) else "all others"
    dots = []
    titles = []
    for name, (marker, colour) in [*looks.items(), (None, ("o", GREY))]:
        own = np.array([group == name if name else group not in looks for group in groups])
        if own.any():
            style: dict[str, Any] = {"linewidths": 0, "alpha": 0.85, "zorder": 2 if name else 1}
            x, y = points[own].T
            dots.append(axes.scatter(x, y, size, colour, marker=marker, **style))
            titles.append(literal(f"{words(name or rest)[-30:]} (n = {own.sum()})"))
    font = {"fontsize": 6.5, "title_fontsize": TEXT["fontsize"]}
    place = {"loc": "upper left", "bbox_to_anchor": (1, 1), "markerscale": (22 / size) ** 0.5}
    axes.legend(dots, titles, title=literal(by), frameon=False, **font, **place)
    return {name: colour for name, (_, colour) in looks.items()}


def _along_the_axis(axes: Axes, on_axis: Mapping[str, Floats], colours: dict[str, str]) -> None:
    first, second = on_axis
    places = list(on_axis.values())
    n_bins = int(np.clip(2 * np.sqrt(sum(map(len, places))), 10, 50))
    axes.hist(places, n_bins, stacked=True, color=[colours.get(name, GREY) for name in on_axis])
    axes.set_xlabel(f"The axis from {words(first)} (0) to {words(second)} (1)", **TEXT)
    axes.set_ylabel("Cells", **TEXT)
