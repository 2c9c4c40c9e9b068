"""The classical anatomical criteria of a von Economo neuron, judged one by one.

They follow the definition of Banovac et al. 2019, which is in words. The numbers that stand for
those words are this project's own, and every sentence that rests on one says so.
"""

from venmorph.core.flags import beside, count
from venmorph.morphometry.poles import MIN_TRUNK_UM, Poles
from venmorph.morphometry.stems import THICK_UM, carries_axon
from venmorph.results import Criterion, Status

MIN_ELONGATION = 2.0
MIN_STEM_ANGLE_DEG = 130.0
MAX_THIRD_STEM_SHARE = 0.7
MIN_BASAL_SHARE = 0.5
MIN_TAPER_SHARE = 0.2
MIN_BRUSH_BRANCHES = 4
MAX_BRUSH_CALIBRE_SHARE = 0.5
MAX_OVERHANG_UM = 70.0
MIN_AXON_ORIGIN_UM = 30.0

# A sphere soma leaves these two open in most SWC files. The brush and the axon decide without them.
OF_THE_SOMA = ("soma_elongation", "gradual_taper")


def judge_criteria(poles: Poles) -> dict[str, Criterion]:
    return {
        "soma_elongation": _soma_elongation(poles),
        "opposite_stems": _opposite_stems(poles),
        "basal_calibre": _basal_calibre(poles),
        "gradual_taper": _gradual_taper(poles),
        "basal_brush": _basal_brush(poles),
        "axon_origin": _axon_origin(poles),
    }


def overall(criteria: dict[str, Criterion]) -> Status:
    """One failure is enough. Without any, all but the soma's shape must have been seen."""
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


def _soma_elongation(poles: Poles) -> Criterion:
    soma = poles.neuron.soma
    if soma is None or not soma.length_um or not soma.width_um:
        return _open("The file holds the soma only as a sphere, so its shape cannot be judged.")
    ratio = soma.length_um / soma.width_um
    seen = (
        f"The soma is {soma.length_um:.0f} µm long, {beside(ratio, MIN_ELONGATION)} times its width"
    )
    limit, measured = f"at least {MIN_ELONGATION:g} times", (ratio, MIN_ELONGATION, "length/width")
    return _judged(ratio >= MIN_ELONGATION, seen, limit, measured)


def _opposite_stems(poles: Poles) -> Criterion:
    angle, calibres = poles.angle_deg, (poles.apical.calibre_um, poles.basal.calibre_um)
    third = poles.third_calibre_um / max(min(calibres), 1e-3)
    which = "The apical and the thickest basal stem"
    if not poles.apical.is_typed_apical:
        which = "The two thickest stems"
    seen = (
        f"{which} are {' and '.join(beside(um, THICK_UM) for um in calibres)} µm thick and "
        f"{beside(angle, MIN_STEM_ANGLE_DEG, digits=0)}° apart"
    )
    limit = f"each at least {THICK_UM:g} µm, and {MIN_STEM_ANGLE_DEG:g}° apart"
    is_met = min(calibres) >= THICK_UM and angle >= MIN_STEM_ANGLE_DEG
    if is_met and third >= MAX_THIRD_STEM_SHARE:
        seen += (
            f", but a third has {_percent(third, MAX_THIRD_STEM_SHARE)} of the thinner's calibre"
        )
        is_met, limit = False, f"under {100 * MAX_THIRD_STEM_SHARE:g} %"
    return _judged(is_met, seen, limit, (angle, MIN_STEM_ANGLE_DEG, "degrees"))


def _basal_calibre(poles: Poles) -> Criterion:
    share = poles.basal.calibre_um / max(poles.apical.calibre_um, 1e-3)
    seen = f"The basal stem has {_percent(share, MIN_BASAL_SHARE)} of the apical stem's calibre"
    limit, measured = (
        f"at least {100 * MIN_BASAL_SHARE:g} %",
        (share, MIN_BASAL_SHARE, "basal/apical"),
    )
    return _judged(share >= MIN_BASAL_SHARE, seen, limit, measured)


def _gradual_taper(poles: Poles) -> Criterion:
    soma, base = (
        poles.neuron.soma,
        (poles.apical.diameter_um(0, 10) + poles.basal.diameter_um(0, 10)) / 2,
    )
    if soma is None or not soma.width_um:
        return _open(
            f"The two stems start {base:.1f} µm thick on average, but a sphere does not show "
            "whether the soma thins gradually into them."
        )
    share = base / soma.width_um
    seen = f"The two stems start with {_percent(share, MIN_TAPER_SHARE)} of the soma's width"
    limit = f"at least {100 * MIN_TAPER_SHARE:g} %"
    return _judged(
        share >= MIN_TAPER_SHARE, seen, limit, (share, MIN_TAPER_SHARE, "stem/soma width")
    )


def _basal_brush(poles: Poles) -> Criterion:
    stem, n_branches = poles.basal, poles.n_brush_branches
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
        seen, limit = f"{trunk} before it thins", f"a trunk of at least {MIN_TRUNK_UM:g} µm"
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


def _axon_origin(poles: Poles) -> Criterion:
    neuron, start, along = poles.neuron, poles.axon_start, poles.axon_origin_um
    if start is None:
        found = (
            "The axon is not joined to the cell" if neuron.is_axon.any() else "No axon is traced"
        )
        return _open(f"{found}, so its origin is not known.")
    if along is None:
        return _open(
            f"The axon is linked to the soma but starts {poles.axon_gap_um:.0f} µm or more from "
            "it, so the "
            "file does not say where it leaves."
        )
    needed = float(round(max(MIN_AXON_ORIGIN_UM, poles.trunk_um / 2)))
    if neuron.parent[start] == 0:
        seen = "The axon leaves from the soma"
    elif carries_axon(neuron, poles.basal):
        seen = f"The axon leaves {beside(along, needed, digits=0)} µm along the basal stem"
    else:
        seen, along = "The axon leaves from another stem than the basal", 0
    limit = f"at least {needed:g} µm along this basal stem"
    return _judged(along >= needed, seen, limit, (along, needed, "µm"))
