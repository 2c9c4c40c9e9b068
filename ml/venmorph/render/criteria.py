"""What the classical criteria measured, drawn on the cell."""

import numpy as np

from venmorph.core.flags import beside
from venmorph.core.neuron import Neuron
from venmorph.core.types import Ints, Mask
from venmorph.morphometry.poles import Poles
from venmorph.morphometry.stems import THICK_UM
from venmorph.render.cells import Layer, Mark, Panel, upright
from venmorph.render.charts import BLUE, GREEN, GREY, INK, ORANGE, RED


def criteria_panel(neuron: Neuron, poles: Poles | None, name: str) -> Panel:
    layers = [Layer("", GREY, neuron.is_dendrite), Layer("Axon", GREEN, neuron.is_axon)]
    if poles is None:
        return Panel(neuron, upright(neuron), f"{name}\nNo two poles", layers)
    apical = poles.apical
    basal = poles.basal

    def in_cell(nodes: Ints | Mask) -> Mask:
        return np.isin(neuron.ids, basal.tree.ids[nodes])

    layers.append(Layer("Apical pole", BLUE, in_cell(apical.trunk)))
    if not neuron.has_radii:
        layers.append(Layer("Basal trunk", RED, in_cell(basal.trunk)))
        return Panel(neuron, upright(neuron), f"{name}\nNo measured diameters", layers)
    n_on_trunk = np.searchsorted(basal.distance, poles.trunk_um) + 1
    layers += [
        Layer("Branches at the trunk's end", ORANGE, in_cell(poles.brush) | in_cell(basal.trunk)),
        Layer("Basal trunk", RED, in_cell(basal.trunk[:n_on_trunk])),
    ]
    marks = []
    lines = [
        name,
        f"Poles {beside(apical.calibre_um, THICK_UM)} and {beside(basal.calibre_um, THICK_UM)} µm",
        f"Trunk {poles.trunk_um:.0f} µm",
    ]
    if basal.ends_thick or basal.is_marked_cut:
        marks.append(Mark("Cut end", INK, "x", basal.tree.xyz[basal.trunk[-1:]]))
        lines.append(f"Cut at {beside(basal.end_diameter_um, THICK_UM)} µm thick")
    else:
        lines.append(f"Branches at its end: {poles.n_brush_branches}")
    if (start := poles.axon_start) is not None and poles.axon_origin_um is not None:
        marks.append(Mark("Axon's origin", INK, "o", neuron.xyz[neuron.parent[[start]]]))
        lines.append(f"Axon at {poles.axon_origin_um:.0f} µm")
    return Panel(neuron, upright(neuron), "\n".join(lines), layers, marks)
