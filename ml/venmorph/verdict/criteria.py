"""The classical anatomical criteria of a von Economo neuron, judged one by one.

They follow the definition of Banovac et al. 2019, which is in words. The numbers that stand for
those words are this project's own, and every sentence that rests on one says so.
"""

from venmorph.core.flags import beside, count
from venmorph.morphometry.poles import MAX_AXON_GAP_UM, MIN_AXON_ORIGIN_UM, MIN_TRUNK_UM
from venmorph.morphometry.stems import THICK_UM
from venmorph.results import Criterion, Status
from venmorph.verdict.recorded import Recorded

MIN_ELONGATION = 2.0
MIN_STEM_ANGLE_DEG = 130.0
MAX_THIRD_STEM_SHARE = 0.7
MIN_BASAL_SHARE = 0.5
MIN_TAPER_SHARE = 0.2
MIN_BRUSH_BRANCHES = 4
MAX_BRUSH_CALIBRE_SHARE = 0.5
MAX_OVERHANG_UM = 70.0

# A sphere soma leaves these two open in most SWC files. The brush and the axon decide without them.
OF_THE_SOMA = ("soma_elongation", "gradual_taper")
SOMA_MEASURES = ("soma_length_um", "soma_width_um")
CALIBRES = ("apical_stem_calibre_um", "basal_stem_calibre_um")
_NO_DIAMETERS = "The dendrites' diameters were not measured"


def judge_criteria(known: Recorded) -> dict[str, Criterion]:
    """Judge each classical criterion.

    What was not measured neither meets a criterion nor fails it.
    """
    return {
        "soma_elongation": _soma_elongation(known),
        "opposite_stems": _opposite_stems(known),
        "basal_calibre": _basal_calibre(known),
        "gradual_taper": _gradual_taper(known),
        "basal_brush": _basal_brush(known),
        "axon_origin": _axon_origin(known),
    }


def overall(criteria: dict[str, Criterion]) -> Status:
    """Sum the criteria up.

    One failure is enough to fail. To meet them, all but the soma's shape must have been seen.
    """
    if any(criterion.status == "not_met" for criterion in criteria.values()):
        return "not_met"
    needed = [c.status for name, c in criteria.items() if name not in OF_THE_SOMA]
    return "met" if needed and set(needed) == {"met"} else "not_assessable"


def _judged(is_met: bool, seen: str, limit: str, measured: tuple[float, float, str]) -> Criterion:
    value, threshold, unit = measured
    return Criterion(
        status="met" if is_met else "not_met",
        sentence=f"{seen} (venmorph's criterion for a VEN: {limit}).",
        value=float(beside(value, threshold, digits=2)),
        threshold=threshold,
        unit=unit,
    )


def _open(sentence: str) -> Criterion:
    return Criterion(status="not_assessable", sentence=sentence)


def _percent(share: float, limit: float) -> str:
    return f"{beside(100 * share, 100 * limit, digits=0)} %"


def _soma_elongation(known: Recorded) -> Criterion:
    if (ratio := known.soma_elongation) is None:
        held = "a sphere" if known.poles.neuron.has_soma_size else "a node"
        return _open(f"The file holds the soma only as {held}, so its shape cannot be judged.")
    seen = (
        f"The soma is {known.soma_length_um:.0f} µm long, {beside(ratio, MIN_ELONGATION)} times "
        f"its width{known.as_entered(*SOMA_MEASURES)}"
    )
    limit = f"at least {MIN_ELONGATION:g} times"
    measured = (ratio, MIN_ELONGATION, "length/width")
    return _judged(ratio >= MIN_ELONGATION, seen, limit, measured)


def _opposite_stems(known: Recorded) -> Criterion:
    poles = known.poles
    calibres = known.calibres_um
    angle = known.poles.angle_deg
    if calibres is None:
        return _open(f"The two poles leave the soma {angle:.0f}° apart. {_NO_DIAMETERS}.")
    third = poles.third_calibre_um / max(min(calibres), 1e-3) if known.has_diameters else 0.0
    seen = (
        f"The two poles are {' and '.join(beside(um, THICK_UM) for um in calibres)} µm thick"
        f"{known.as_entered(*CALIBRES)}, and {beside(angle, MIN_STEM_ANGLE_DEG, digits=0)}° apart"
    )
    limit = f"each at least {THICK_UM:g} µm, and {MIN_STEM_ANGLE_DEG:g}° apart"
    is_met = min(calibres) >= THICK_UM and angle >= MIN_STEM_ANGLE_DEG
    if is_met and third >= MAX_THIRD_STEM_SHARE:
        seen += (
            f", but a third has {_percent(third, MAX_THIRD_STEM_SHARE)} of the thinner's calibre"
        )
        is_met = False
        limit = f"under {100 * MAX_THIRD_STEM_SHARE:g} %"
    return _judged(is_met, seen, limit, (angle, MIN_STEM_ANGLE_DEG, "degrees"))


def _basal_calibre(known: Recorded) -> Criterion:
    if known.calibres_um is None:
        return _open(f"{_NO_DIAMETERS}, so the two poles cannot be compared.")
    apical, basal = known.calibres_um
    share = basal / max(apical, 1e-3)
    seen = (
        f"The basal stem has {_percent(share, MIN_BASAL_SHARE)} of the apical stem's calibre"
        f"{known.as_entered(*CALIBRES)}"
    )
    limit = f"at least {100 * MIN_BASAL_SHARE:g} %"
    return _judged(share >= MIN_BASAL_SHARE, seen, limit, (share, MIN_BASAL_SHARE, "basal/apical"))


def _gradual_taper(known: Recorded) -> Criterion:
    if not known.has_diameters:
        return _open(f"{_NO_DIAMETERS}, so it is not known how the soma thins into the stems.")
    base = (known.poles.apical.diameter_um(0, 10) + known.poles.basal.diameter_um(0, 10)) / 2
    if not known.soma_width_um:
        return _open(
            f"The two stems start {base:.1f} µm thick on average, but a sphere does not show "
            "whether the soma thins gradually into them."
        )
    share = base / known.soma_width_um
    seen = (
        f"The two stems start with {_percent(share, MIN_TAPER_SHARE)} of the soma's width"
        f"{known.as_entered('soma_width_um')}"
    )
    limit = f"at least {100 * MIN_TAPER_SHARE:g} %"
    return _judged(
        share >= MIN_TAPER_SHARE, seen, limit, (share, MIN_TAPER_SHARE, "stem/soma width")
    )


def _basal_brush(known: Recorded) -> Criterion:
    if not known.has_diameters:
        return _open(f"{_NO_DIAMETERS}, so a brush cannot be told from other branches.")
    poles = known.poles
    stem = poles.basal
    n_branches = poles.n_brush_branches
    stops = f"The basal stem stops after {stem.length_um:.0f} µm"
    if stem.ends_thick:
        return _open(
            f"{stops}, and its last 10 µm are still {stem.end_diameter_um:.1f} µm thick, so it is "
            "probably "
            f"cut, and any brush with it (venmorph's criterion for a cut: {THICK_UM:g} µm or more)."
        )
    share = poles.brush_calibre_um / max(stem.calibre_um, 1e-3)
    trunk = f"The basal trunk runs {beside(poles.trunk_um, MIN_TRUNK_UM, digits=0)} µm"
    branches = f"{trunk} and ends in {count(n_branches, 'branch', 'branches')}"
    measured = n_branches, MIN_BRUSH_BRANCHES, "branches"
    if poles.trunk_um < MIN_TRUNK_UM:
        seen = f"{trunk} before it thins"
        limit = f"a trunk of at least {MIN_TRUNK_UM:g} µm"
    elif n_branches < MIN_BRUSH_BRANCHES:
        seen = branches if n_branches > 1 else f"{trunk} and thins out without dividing there"
        limit = f"a brush of at least {MIN_BRUSH_BRANCHES} branches"
    elif poles.overhang_um >= MAX_OVERHANG_UM:
        seen = f"{trunk} and gives off branches, but goes on {poles.overhang_um:.0f} µm beyond them"
        limit = f"under {MAX_OVERHANG_UM:g} µm beyond a brush"
    elif share >= MAX_BRUSH_CALIBRE_SHARE:
        seen = f"{branches} with {_percent(share, MAX_BRUSH_CALIBRE_SHARE)} of its calibre"
        limit = f"a brush with under {100 * MAX_BRUSH_CALIBRE_SHARE:g} %"
    else:
        seen = (
            f"{trunk} and ends in a brush of {n_branches} branches, {poles.brush_calibre_um:.1f} "
            "µm thick"
        )
        return _judged(True, seen, f"at least {MIN_BRUSH_BRANCHES} thin branches", measured)
    if stem.is_marked_cut:
        return _open(f"{stops}, where the tracer marked it as cut, so any brush is lost.")
    return _judged(False, seen, limit, measured)


def _axon_origin(known: Recorded) -> Criterion:
    poles = known.poles
    along = known.axon_origin_um
    if along is None:
        return _open(_why_the_origin_is_unknown(known))
    half_the_trunk = poles.trunk_um / 2 if known.has_diameters else 0.0
    needed = float(round(max(MIN_AXON_ORIGIN_UM, half_the_trunk)))
    if along:
        seen = f"The axon leaves {beside(along, needed, digits=0)} µm along the basal stem"
    elif poles.axon_origin_um and "axon_origin_um" not in known.entered:
        seen = "The axon leaves from another stem than the basal"
    else:
        seen = "The axon leaves from the soma"
    limit = f"at least {needed:g} µm along this basal stem"
    seen += known.as_entered("axon_origin_um")
    return _judged(along >= needed, seen, limit, (along, needed, "µm"))


def _why_the_origin_is_unknown(known: Recorded) -> str:
    poles = known.poles
    if not poles.neuron.is_axon.any():
        return "No axon is traced, so its origin is not known."
    if poles.axon_start is None:
        return "The axon is not joined to the cell, so its origin is not known."
    if poles.axon_gap_um > MAX_AXON_GAP_UM:
        return (
            f"The axon is linked to the soma but starts {poles.axon_gap_um:.0f} µm or more from "
            "it, so the file does not say where it leaves."
        )
    return "The axon hangs on the soma's node in a bare skeleton, which does not show its origin."
