"""What is truly known of a cell's soma, trunks and axon. None stands for not recorded."""

from dataclasses import dataclass
from typing import Self

from venmorph.morphometry.poles import Poles
from venmorph.morphometry.stems import carries_axon
from venmorph.morphometry.traits import Traits
from venmorph.qc.size import inflated


@dataclass(frozen=True)
class Recorded:
    """The file's measures, with any that were entered in their place."""

    poles: Poles
    entered: frozenset[str]
    has_diameters: bool
    """Whether the file's own can be trusted."""
    soma_radius_um: float | None
    soma_length_um: float | None
    soma_width_um: float | None
    apical_stem_calibre_um: float | None
    basal_stem_calibre_um: float | None
    axon_origin_um: float | None
    """Along the basal pole, and 0 where the axon leaves anywhere else."""

    @classmethod
    def of(cls, poles: Poles, has_soma_size: bool, entered: Traits | None) -> Self:
        neuron = poles.neuron
        soma = poles.neuron.soma if has_soma_size else None
        has_diameters = neuron.has_radii and not len(inflated(neuron.dendritic_tree))
        origin_um = poles.axon_origin_um
        if origin_um and not carries_axon(neuron, poles.basal):
            origin_um = 0.0
        given = entered.given if entered else {}
        values: dict[str, float | None] = {
            "soma_radius_um": float(neuron.radius[0]) if soma else None,
            "soma_length_um": soma.length_um if soma else None,
            "soma_width_um": soma.width_um if soma else None,
            "apical_stem_calibre_um": poles.apical.calibre_um if has_diameters else None,
            "basal_stem_calibre_um": poles.basal.calibre_um if has_diameters else None,
            "axon_origin_um": origin_um,
            **given,
        }
        if given.keys() & {"soma_length_um", "soma_width_um"}:
            length = values["soma_length_um"]
            width = values["soma_width_um"]
            # The mean distance from the centre of an ellipse to its outline, nearly.
            values["soma_radius_um"] = (length + width) / 4 if length and width else None
        return cls(poles, frozenset(given), has_diameters, **values)

    @property
    def soma_elongation(self) -> float | None:
        length = self.soma_length_um
        width = self.soma_width_um
        return length / width if length and width else None

    @property
    def calibres_um(self) -> tuple[float, float] | None:
        """The apical and the basal pole's, if both are known."""
        apical = self.apical_stem_calibre_um
        basal = self.basal_stem_calibre_um
        return None if apical is None or basal is None else (apical, basal)

    def as_entered(self, *keys: str) -> str:
        """Add "as entered" to a sentence that rests on any of these measures, if it was entered."""
        return ", as entered" if self.entered.intersection(keys) else ""
