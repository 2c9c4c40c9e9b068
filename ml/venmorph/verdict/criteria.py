"""The classical anatomical criteria of a von Economo neuron, measured one by one.

They follow the definition of Banovac et al. 2019, which is in words. The numbers that stand for
those words are this project's own, and docs/verdict.md lists them.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from venmorph.core.neuron import Neuron, angles_deg, norm
from venmorph.morphometry.stems import Stem, stems_of
from venmorph.results import Criterion, Status

MIN_ELONGATION = 2.0
MIN_STEM_ANGLE_DEG = 130.0
MIN_STEM_CALIBRE_UM = 2.0
MAX_THIRD_STEM_SHARE = 0.7
MIN_BASAL_SHARE = 0.5
MIN_TAPER_SHARE = 0.2
MIN_BASAL_TRUNK_UM = 25.0
TRUNK_ENDS_AT_SHARE = 0.5
BRUSH_RADIUS_UM = 40.0
MIN_BRUSH_BRANCHES = 4
MAX_BRUSH_CALIBRE_SHARE = 0.5
MAX_OVERHANG_UM = 70.0
MIN_AXON_ORIGIN_UM = 30.0

# A sphere soma leaves these two open in most SWC files. The brush and the axon decide without them.
_NEED_SOMA_SHAPE = ("soma_elongation", "gradual_taper")


def measure_criteria(neuron: Neuron) -> dict[str, Criterion]:
    """Measure every criterion on a cell that has a soma and at least two dendritic stems."""
    poles = _Poles.of(neuron)
    return {
        "soma_elongation": _soma_elongation(neuron),
        "opposite_stems": _opposite_stems(poles),
        "basal_calibre": _basal_calibre(poles),
        "gradual_taper": _gradual_taper(neuron, poles),
        "basal_brush": _basal_brush(poles),
        "axon_origin": _axon_origin(neuron, poles),
    }


def overall(criteria: dict[str, Criterion]) -> Status:
    """One failure is enough. Without any, all but the soma's shape must have been seen."""
    if any(criterion.status == "not_met" for criterion in criteria.values()):
        return "not_met"
    needed = [c.status for name, c in criteria.items() if name not in _NEED_SOMA_SHAPE]
    return "met" if needed and set(needed) == {"met"} else "not_assessable"


@dataclass(frozen=True)
class _Poles:
    """The two thickest stems, and the calibre of the next."""

    apical: Stem
    basal: Stem
    third_calibre_um: float

    @classmethod
    def of(cls, neuron: Neuron) -> "_Poles":
        first, second, *rest = stems_of(neuron.dendritic_tree)
        # The tracer's own typing says most, then where the axon is, then which reaches further.
        apical, basal = sorted(
            (first, second),
            key=lambda s: (not s.is_typed_apical, _carries_axon(neuron, s), -s.reach_um),
        )
        return cls(apical, basal, rest[0].calibre_um if rest else 0.0)

    @cached_property
    def trunk_um(self) -> float:
        """How far the basal stem runs before it thins for good."""
        distance, diameter = self.basal.profile(0, np.inf)
        excess = np.cumsum(diameter - TRUNK_ENDS_AT_SHARE * self.basal.calibre_um)
        return float(distance[excess.argmax()])


def _judged(is_met: bool, sentence: str, value: float, threshold: float, unit: str) -> Criterion:
    return Criterion(
        status="met" if is_met else "not_met",
        sentence=sentence,
        value=round(value, 2),
        threshold=round(threshold, 2),
        unit=unit,
    )


def _soma_elongation(neuron: Neuron) -> Criterion:
    soma = neuron.soma
    if soma is None or not soma.length_um or not soma.width_um:
        sentence = "The file holds the soma only as a sphere, so its shape cannot be judged."
        return Criterion(status="not_assessable", sentence=sentence)
    ratio = soma.length_um / soma.width_um
    is_met = ratio >= MIN_ELONGATION
    sentence = (
        f"The soma is {soma.length_um:.0f} by {soma.width_um:.0f} µm, {ratio:.1f} times as long "
        f"as wide: {'elongated' if is_met else 'too round for a VEN'}."
    )
    return _judged(is_met, sentence, ratio, MIN_ELONGATION, "length/width")


def _opposite_stems(poles: _Poles) -> Criterion:
    angle = float(angles_deg(poles.apical.direction[None], poles.basal.direction[None]).sum())
    thinner, thicker = sorted((poles.apical.calibre_um, poles.basal.calibre_um))
    fault = None
    if thinner < MIN_STEM_CALIBRE_UM:
        fault = f"a VEN has two of {MIN_STEM_CALIBRE_UM:g} µm or more"
    elif angle < MIN_STEM_ANGLE_DEG:
        fault = "they are not opposite"
    elif poles.third_calibre_um > MAX_THIRD_STEM_SHARE * thinner:
        fault = f"a third is nearly as thick, {poles.third_calibre_um:.1f} µm"
    sentence = (
        f"The two thickest stems are {thicker:.1f} and {thinner:.1f} µm across and {angle:.0f}° "
        f"apart: {fault or 'thick and opposite'}."
    )
    return _judged(fault is None, sentence, angle, MIN_STEM_ANGLE_DEG, "degrees")


def _basal_calibre(poles: _Poles) -> Criterion:
    share = poles.basal.calibre_um / max(poles.apical.calibre_um, 1e-3)
    is_met = share >= MIN_BASAL_SHARE
    sentence = (
        f"The basal stem has {share:.0%} of the apical stem's calibre: "
        f"{'comparable' if is_met else 'much thinner, as in a pyramidal cell'}."
    )
    return _judged(is_met, sentence, share, MIN_BASAL_SHARE, "basal/apical")


def _gradual_taper(neuron: Neuron, poles: _Poles) -> Criterion:
    base = (poles.apical.diameter_um(0, 10) + poles.basal.diameter_um(0, 10)) / 2
    if neuron.soma is None or not neuron.soma.width_um:
        sentence = (
            f"The two stems start {base:.1f} µm thick on average, but a sphere does not show "
            "whether the soma thins gradually into them."
        )
        return Criterion(status="not_assessable", sentence=sentence)
    share = base / neuron.soma.width_um
    is_met = share >= MIN_TAPER_SHARE
    sentence = (
        f"The two stems start at {share:.0%} of the soma's width: the soma "
        f"{'thins gradually into them' if is_met else 'is set off from them'}."
    )
    return _judged(is_met, sentence, share, MIN_TAPER_SHARE, "stem/soma width")


def _basal_brush(poles: _Poles) -> Criterion:
    stem, tree, trunk_um = poles.basal, poles.basal.tree, poles.trunk_um
    nodes = np.arange(stem.nodes.start, stem.nodes.stop)
    is_near = norm(tree.xyz[nodes] - stem.position(trunk_um)) <= BRUSH_RADIUS_UM
    is_past_base = norm(tree.xyz[nodes] - stem.position(0)) >= MIN_BASAL_TRUNK_UM
    forks = nodes[is_near & is_past_base & tree.is_fork[nodes]]
    n_branches = int((tree.n_children[forks] - 1).sum()) + 1
    in_brush = tree.sum_above(np.isin(np.arange(len(tree)), forks)) > 0.5
    in_brush[stem.trunk] = False
    length = tree.segment_length[in_brush]
    calibre = 2 * (tree.radius[in_brush] @ length) / max(length.sum(), 1e-9)

    is_thin = calibre <= MAX_BRUSH_CALIBRE_SHARE * stem.calibre_um
    # Side branches on a stem that goes on far beyond them are no brush.
    overhang = stem.reach_um - tree.radial_distance[in_brush].max(initial=0)
    is_terminal = n_branches >= MIN_BRUSH_BRANCHES and overhang <= MAX_OVERHANG_UM
    is_met = bool(trunk_um >= MIN_BASAL_TRUNK_UM and is_terminal and is_thin)
    ends_thick = stem.end_diameter_um >= TRUNK_ENDS_AT_SHARE * stem.calibre_um
    if is_met:
        sentence = (
            f"The basal stem runs {trunk_um:.0f} µm and ends in a brush of {n_branches} branches, "
            f"{calibre:.1f} µm thick."
        )
    elif stem.is_marked_cut or (ends_thick and stem.calibre_um >= MIN_STEM_CALIBRE_UM):
        sentence = (
            f"The basal stem stops after {stem.length_um:.0f} µm while {stem.end_diameter_um:.1f} "
            "µm thick, so it is probably cut, and any brush with it."
        )
        return Criterion(status="not_assessable", sentence=sentence)
    elif trunk_um < MIN_BASAL_TRUNK_UM:
        sentence = f"The basal stem thins within {trunk_um:.0f} µm: there is no trunk for a brush."
    elif not is_terminal:
        sentence = f"The basal stem thins out after {trunk_um:.0f} µm without a brush."
    else:
        sentence = f"The basal stem divides into branches too thick for a brush, {calibre:.1f} µm."
    return _judged(is_met, sentence, n_branches, MIN_BRUSH_BRANCHES, "branches")


def _axon_start(neuron: Neuron) -> int | None:
    """The first node of the largest axon that is joined to the cell."""
    is_start = neuron.is_attached & neuron.is_axon & ~neuron.is_axon[np.maximum(neuron.parent, 0)]
    starts = np.flatnonzero(is_start)
    if not len(starts):
        return None
    return int(starts[neuron.sum_below(neuron.segment_length)[starts].argmax()])


def _carries_axon(neuron: Neuron, stem: Stem) -> bool:
    start = _axon_start(neuron)
    if start is None:
        return False
    return bool(neuron.ids[neuron.path_to(start)[0]] == stem.tree.ids[stem.trunk[0]])


def _axon_origin(neuron: Neuron, poles: _Poles) -> Criterion:
    start = _axon_start(neuron)
    if start is None:
        found = (
            "The axon is not joined to the cell" if neuron.is_axon.any() else "No axon is traced"
        )
        return Criterion(status="not_assessable", sentence=f"{found}, so its origin is not known.")
    origin = neuron.parent[start]
    needed = max(MIN_AXON_ORIGIN_UM, poles.trunk_um / 2)
    if origin == 0:
        gap = float(norm(neuron.step[[start]])[0] - 2 * neuron.radius[0])
        if gap > MIN_AXON_ORIGIN_UM:
            sentence = (
                f"The axon is linked to the soma but starts {gap:.0f} µm or more from it, so the "
                "file does not say where it leaves."
            )
            return Criterion(status="not_assessable", sentence=sentence)
        return _judged(False, "The axon leaves from the soma.", 0, needed, "µm")
    if not _carries_axon(neuron, poles.basal):
        return _judged(False, "The axon leaves from another stem than the basal.", 0, needed, "µm")
    along = float(neuron.path_distance[origin])
    is_met = along >= needed
    sentence = (
        f"The axon leaves {along:.0f} µm along the basal stem: "
        f"{'from its far part' if is_met else 'too near the soma for a VEN'}."
    )
    return _judged(is_met, sentence, along, needed, "µm")
