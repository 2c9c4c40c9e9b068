"""A bipolar cell's traits, each as the value that a model folder weighs and as words."""

from collections.abc import Iterator
from typing import NamedTuple

from venmorph.morphometry.poles import MIN_AXON_ORIGIN_UM
from venmorph.results import Criterion
from venmorph.verdict.criteria import CALIBRES, SOMA_MEASURES
from venmorph.verdict.recorded import Recorded


class Trait(NamedTuple):
    value: float
    clause: str
    """Such as "its soma has a radius of 14 µm"."""


def traits_of(known: Recorded, brush: Criterion) -> dict[str, Trait]:
    """Collect the traits that are recorded."""
    return dict(_of_the_soma(known)) | dict(_of_the_trunks(known, brush))


def can_decide(known: Recorded, traits: dict[str, Trait]) -> bool:
    """Tell whether the traits are enough to decide.

    The radius of a sphere is too little, since any large cell has one.
    """
    return bool(traits.keys() - {"soma_radius_um"}) or "soma_length_um" in known.entered


def what_to_measure(known: Recorded) -> list[str]:
    wanted = {
        "the soma's length and width": known.soma_elongation,
        "the diameter of each trunk over its first 40 µm": known.calibres_um,
        "how far along the basal trunk the axon leaves": known.axon_origin_um,
    }
    return [words for words, value in wanted.items() if value is None]


def _of_the_soma(known: Recorded) -> Iterator[tuple[str, Trait]]:
    entered = known.as_entered(*SOMA_MEASURES)
    radius = known.soma_radius_um
    length = known.soma_length_um
    ratio = known.soma_elongation
    if radius is not None:
        size = f"has a radius of {radius:.1f} µm"
        if ratio is not None:
            size = f"measures {length:.0f} by {known.soma_width_um:.0f} µm"
        yield "soma_radius_um", Trait(radius, f"its soma {size}{entered}")
    elif length is not None:
        yield "soma_length_um", Trait(length, f"its soma is {length:.0f} µm long{entered}")
    if ratio is not None:
        yield "soma_elongation", Trait(ratio, f"its soma's length is {ratio:.1f} times its width")


def _of_the_trunks(known: Recorded, brush: Criterion) -> Iterator[tuple[str, Trait]]:
    entered = known.as_entered(*CALIBRES)
    if both := known.calibres_um:
        clause = f"its trunks are {both[0]:.1f} and {both[1]:.1f} µm thick{entered}"
        yield "thinner_trunk_um", Trait(min(both), clause)
    elif (basal := known.basal_stem_calibre_um) is not None:
        yield "thinner_trunk_um", Trait(basal, f"its basal trunk is {basal:.1f} µm thick{entered}")

    has_brush = brush.status == "met"
    if brush.status != "not_assessable":
        ending = f"a brush of {brush.value:.0f} thin branches" if has_brush else "no brush"
        yield "brush", Trait(has_brush, f"its basal trunk ends in {ending}")

    if (along := known.axon_origin_um) is not None:
        place = f"{along:.0f} µm along the basal trunk" if along else "the soma or another stem"
        if not along and not known.poles.axon_origin_um:
            place = "the soma"
        clause = f"its axon leaves {place}{known.as_entered('axon_origin_um')}"
        is_distal = along >= MIN_AXON_ORIGIN_UM
        yield "axon_with_brush" if has_brush else "axon", Trait(is_distal, clause)
