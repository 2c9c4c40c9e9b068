"""A methods section, from what was really done."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any

from venmorph.core.flags import count
from venmorph.io import ReadOptions
from venmorph.labels import words
from venmorph.models.folder import Manifest
from venmorph.morphometry.poles import MIN_TRUNK_UM
from venmorph.morphometry.stems import THICK_UM
from venmorph.qc import Thresholds
from venmorph.verdict import criteria

Result = Mapping[str, Any]
REFERENCES = (
    "Banovac, Bruton, Mercado-Díaz, Tejada and Marmolejo-Ramos (2025). VENturing into machine "
    "learning for the morphological analysis of von Economo neurons. Scientific Reports. "
    "doi:10.1038/s41598-025-30470-y",
    "Banovac, Sedmak, Džaja and others (2019). Somato-dendritic morphology and axon origin site "
    "specify von Economo neurons in the human anterior cingulate cortex. Journal of Anatomy 235, "
    "651–669.",
    "Sholl (1953). Dendritic organization in the neurons of the visual and motor cortices of the "
    "cat. Journal of Anatomy 87, 387–406.",
    "Holm (1979). A simple sequentially rejective multiple test procedure. Scandinavian Journal "
    "of Statistics 6, 65–70.",
)


@dataclass(frozen=True)
class Setup:
    """How the cells were read, checked and judged."""

    manifest: Manifest
    options: ReadOptions
    thresholds: Thresholds | None
    """None where they are not known, or were not the same for all cells."""
    exceptions: Mapping[str, ReadOptions] = field(default_factory=dict)
    """The cells that were read in another way, by name."""

    def methods(self, results: Sequence[Result]) -> list[str]:
        """Paragraphs. They describe the models only if these are the ones that gave the results."""
        versions = sorted({r["model_version"] for r in results if "model_version" in r})
        is_ours = versions == [self.manifest.version]
        judging = (
            self._judging()
            if is_ours
            else ["See that model's card for its method and training data."]
        )
        return [" ".join(self._reading(results, versions)), " ".join(judging)]

    def _reading(self, results: Sequence[Result], versions: list[str]) -> Iterator[str]:
        release = f" {version('venmorph')}" * (versions in ([], [self.manifest.version]))
        yield (
            f"Reconstructions were checked and classified with venmorph{release} "
            f"(model {' and '.join(versions) or 'none'})."
        )
        if (unit := self.options.micrometres_per_unit) not in (None, 1):
            yield f"One unit in the files was taken as {unit:g} µm."
        if self.options.z_shrinkage != 1:
            yield f"Z was multiplied by {self.options.z_shrinkage:g} to correct for shrinkage."
        for name, own in self.exceptions.items():
            unit_of = own.micrometres_per_unit
            yield (
                f"{name} was read with {f'{unit_of:g} µm to a unit' if unit_of else 'its own unit'}"
                f"{f', and Z multiplied by {own.z_shrinkage:g}' * (own.z_shrinkage != 1)}."
            )
        yield self._checking()
        repaired = [
            f["message"] for r in results for f in r.get("qc", ()) if f["code"] == "repaired"
        ]
        kinds = Counter(kind for message in repaired for kind in _REPAIRS if words(kind) in message)
        made = "; ".join(f"{_REPAIRS[kind]} in {n}" for kind, n in kinds.items())
        yield (
            f"Beforehand, venmorph repaired {count(len(repaired), 'file')} ({made})."
            if repaired
            else "No file had been repaired by venmorph."
        )
        if n_inferred := sum(
            bool(r.get("morphometrics", {}).get("apical_is_inferred")) for r in results
        ):
            yield (
                f"In {count(n_inferred, 'cell')} with no apical type, the apical dendrite was "
                "recognised by its form."
            )
        yield "Lengths leave out the link from the soma to each stem."

    def _checking(self) -> str:
        if self.thresholds is None:
            return "No one set of quality thresholds is on record for these cells."
        changed = self.thresholds.model_dump(exclude_defaults=True)
        but = f", except {', '.join(f'{k} = {v:g}' for k, v in changed.items())}" * bool(changed)
        return f"The quality checks used the default thresholds{but}."

    def _judging(self) -> Iterator[str]:
        manifest = self.manifest
        voters = "; ".join(f"{seat.title} {seat.weight:.2f}" for seat in manifest.voters)
        yield (
            f"Each cell's dendrites and soma radius were scored by a weighted vote ({voters}), "
            "after Banovac et al. (2025). The table models saw ten morphometrics that depend "
            "little on orientation and node spacing."
        )
        if any(seat.view for seat in manifest.voters):
            yield "The network, a VGG16-BN, saw three projections in the cell's principal plane."
        yield "The class with the highest score won; scores are not calibrated probabilities."
        if manifest.needs_apical:
            yield (
                "A cell was labelled pyramidal only if a support vector machine found an apical "
                'dendrite among its stems, and otherwise "other".'
            )
        yield manifest.trained_on
        yield (
            "The classical criteria of Banovac et al. (2019) were measured separately, against "
            "venmorph's own limits: "
            f"a soma at least {criteria.MIN_ELONGATION:g} times as long as wide that thins into "
            f"its stems; two stems of {THICK_UM:g} µm or more, "
            f"at least {criteria.MIN_STEM_ANGLE_DEG:g}° apart, the basal with "
            f"{100 * criteria.MIN_BASAL_SHARE:g} % or more of the apical's calibre; "
            f"a basal trunk of {MIN_TRUNK_UM:g} µm or more that ends in at least "
            f"{criteria.MIN_BRUSH_BRANCHES} thin branches; "
            f"and an axon that leaves it at least {criteria.MIN_AXON_ORIGIN_UM:g} µm and half its "
            "length along. "
            "Cells that could not be judged were left undetermined."
        )


_REPAIRS = {
    "z_drift": "stems moved back to the soma in Z",
    "z_jump": "jumps in Z closed",
    "detached_neurite": "loose pieces joined",
    "duplicate_point": "duplicate points dropped",
    "z_shrinkage": "shrinkage in Z undone",
}
