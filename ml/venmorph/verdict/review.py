"""The reasons to have a person look at a cell. Each says what to look at."""

from collections.abc import Iterator, Sequence

from venmorph.core.flags import beside
from venmorph.core.types import Floats
from venmorph.labels import OTHER, PYRAMIDAL, VON_ECONOMO
from venmorph.qc.thresholds import TYPICAL_SOMA_RADIUS_UM
from venmorph.verdict.criteria import OF_THE_SOMA, overall
from venmorph.verdict.examination import Examination
from venmorph.verdict.wording import decisive_sentences, score_of

SURE_FROM = 0.7
# The apical model is built to err towards "none", so its "none" must be the clearer.
SURELY_NO_APICAL_UNDER = 0.1
# With fewer stems, a VEN's outline is that of a pyramidal cell that lost most of its skirt.
MIN_STEMS_OF_A_WHOLE_CELL = 4
_LOOK_AT_THE_POLES = "Look at whether a thick basal stem leaves the soma opposite the apical one."


def review_reasons(
    label: str,
    seen: Examination,
    classes: Sequence[str],
    vote: Floats,
    by_family: dict[str, Floats],
) -> Iterator[str]:
    """`vote` is the combined one, and `by_family` that of each kind of voter."""
    status, winner = overall(seen.criteria), classes[int(vote.argmax())]
    if label == VON_ECONOMO:
        yield from doubts_about_a_ven(seen)
    elif status == "met":
        yield (
            "The cell meets the classical criteria of a VEN, against the models' vote. Look at "
            "the basal brush and the axon's origin."
        )
    if winner == PYRAMIDAL:
        yield from _doubts_about_the_apical(label, seen)

    shown = VON_ECONOMO if VON_ECONOMO in classes and len(classes) == 2 else winner
    look = _LOOK_AT_THE_POLES if shown == VON_ECONOMO else "Compare it with cells of each class."
    if len({int(of_family.argmax()) for of_family in by_family.values()}) > 1:
        sides = (
            f"{score_of(shown, p[classes.index(shown)])} from {family}"
            for family, p in by_family.items()
        )
        yield f"The voters disagree: {', '.join(sides)}. {look}"
    elif vote.max() < SURE_FROM:
        score = score_of(shown, vote[classes.index(shown)], SURE_FROM, 1 - SURE_FROM)
        yield f"The vote is close ({score}). {look}"

    if seen.prepared.tree.radius[0] != seen.neuron.radius[0]:
        yield (
            f"The soma's size is unusable, so the models saw a radius of "
            f"{TYPICAL_SOMA_RADIUS_UM:g} µm. Measure the soma, and put its radius in the file."
        )
    yield from (f"{f.message} {f.advice}" for f in seen.flags if f.severity != "info")


def doubts_about_a_ven(seen: Examination) -> Iterator[str]:
    """Cutting and poor staining only take away. So a VEN must show what neither can make."""
    criteria, n_stems = seen.criteria, len(seen.neuron.dendritic_tree.stems)
    met = {name for name, criterion in criteria.items() if criterion.status == "met"}
    if failed := decisive_sentences(criteria, "not_met"):
        yield (
            f"The classical criteria are not met. {' '.join(failed)} Look at the far end of the "
            "basal stem and at the axon's origin, which tell a VEN from a modified pyramidal "
            "neuron."
        )
    elif "basal_brush" not in met:
        yield (
            "No basal brush can be seen in this file. Follow the basal stem to its end in the "
            "tissue."
        )
    is_confirmed = "basal_brush" in met and ("axon_origin" in met or met >= set(OF_THE_SOMA))
    if n_stems < MIN_STEMS_OF_A_WHOLE_CELL and not is_confirmed:
        yield (
            f"With only {n_stems} stems traced, a pyramidal cell that was cut or poorly stained "
            "would look the same. Look at the soma's shape, and for stumps of basal stems on it."
        )


def _doubts_about_the_apical(label: str, seen: Examination) -> Iterator[str]:
    score = seen.prepared.apical_score
    is_typed = any(stem.is_typed_apical for stem in seen.prepared.stems)
    is_surely_other = label == OTHER and score < SURELY_NO_APICAL_UNDER and not is_typed
    if score < SURE_FROM and not is_surely_other:
        yield (
            f"It is not clear that the cell has an apical dendrite (apical score "
            f"{beside(score, 0.5, SURE_FROM, digits=2)}). Look for a stem that runs towards the "
            "pia, "
            "or a stump of one, and for spines: a pyramidal cell has both, and an interneuron "
            "neither."
        )
