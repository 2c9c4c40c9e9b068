"""Diameter against distance along both poles of each cell."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import Self

from venmorph.core.neuron import Neuron
from venmorph.core.types import Floats
from venmorph.errors import ReadError
from venmorph.morphometry.poles import Poles
from venmorph.render.charts import BLUE, GREY, ORANGE, TEXT, Chart, styled

_REACH_UM = 300.0
_N_COLUMNS = 3


@dataclass(frozen=True)
class Taper:
    """The diameter of each pole, against the distance from its start."""

    title: str
    apical: tuple[Floats, Floats]
    basal: tuple[Floats, Floats]

    @classmethod
    def of(cls, neuron: Neuron, title: str) -> Self:
        if not neuron.has_radii:
            raise ReadError("Its diameters were not measured.")
        if (poles := neuron.once(Poles.of)) is None:
            raise ReadError("It has fewer than two dendritic stems.")
        return cls(title, poles.apical.profile(0, _REACH_UM), poles.basal.profile(0, _REACH_UM))


def tapers(cells: Sequence[Taper]) -> Chart:
    """Draw a panel for each cell, all at one scale and with the soma in the middle."""
    n_columns = min(len(cells), _N_COLUMNS)
    n_rows = ceil(len(cells) / n_columns)
    figure = Chart.of_height(0.6 + n_rows * (1.3 if n_columns == _N_COLUMNS else 2))
    panels = figure.subplots(n_rows, n_columns, sharex=True, sharey=True, squeeze=False).ravel()
    for axes, cell in zip(panels, cells, strict=False):
        styled(axes).set_title(cell.title[-40:], **TEXT)
        axes.axvline(0, color=GREY, lw=0.6)
        (basal,) = axes.plot(-cell.basal[0], cell.basal[1], color=ORANGE, lw=1.1)
        (apical,) = axes.plot(*cell.apical, color=BLUE, lw=1.1)
    for empty in range(len(cells), len(panels)):
        panels[empty].set_visible(False)
        panels[empty - n_columns].tick_params(labelbottom=True)
    panels[0].set_ylim(0)
    panels[0].xaxis.set_major_formatter(lambda um, _: f"{abs(um):g}")
    figure.supxlabel("Distance along the trunk from the soma (µm)", **TEXT)
    figure.supylabel("Diameter (µm)", **TEXT)
    titles = ["Basal pole", "Apical pole"]
    size = TEXT["fontsize"]
    figure.legend(
        [basal, apical], titles, loc="outside upper center", ncols=2, frameon=False, fontsize=size
    )
    return figure
