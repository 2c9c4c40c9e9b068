"""The doubts about a label. Each says what a person should look at."""

from collections.abc import Iterator
from typing import NamedTuple

from venmorph.core.flags import listed
from venmorph.labels import BIPOLAR, MULTIPOLAR, OTHER, PYRAMIDAL, VON_ECONOMO
from venmorph.models.folder import Models
from venmorph.models.jury import Answer
from venmorph.models.manifest import APICAL, SKIRT, TRAITS
from venmorph.verdict.criteria import overall
from venmorph.verdict.decision import Decision
from venmorph.verdict.examination import Examination
from venmorph.verdict.faults import faults_that_matter
from venmorph.verdict.traits import what_to_measure
from venmorph.verdict.wording import score_of, weighed_traits

# A label with a lower score is a close call.
SURE_FROM = 0.7
# From this score on, an arbor with no apical dendrite may be a pyramidal cell's skirt.
SKIRT_FROM = 0.7
# With fewer stems, a VEN's outline is that of a pyramidal cell that lost most of its skirt.
MIN_STEMS_OF_A_WHOLE_CELL = 4
# The whole part of a priority says what is at stake. The fraction orders the cells within it.
_NO_LABEL = 0.5
_ANOTHER_LABEL = 1
_A_VEN = 2
_A_CANDIDATE = 3
_A_VEN_IS_AT_STAKE_FROM = 0.2
_LOOK_AT_THE_POLES = "Look at whether a second trunk leaves the soma opposite the apical one."
_LOOK_FOR_AN_APICAL = (
    "Look for a stem that runs towards the pia, or a stump of one, and for spines: a pyramidal "
    "cell has both, and an interneuron neither."
)


class Doubt(NamedTuple):
    priority: float
    text: str


def doubts_about(
    seen: Examination, models: Models, decision: Decision, answers: dict[str, Answer]
) -> list[Doubt]:
    """List the doubts about a label, the most pressing first."""
    if decision.obstacles:
        return [Doubt(_NO_LABEL, text) for text in decision.obstacles]
    faults = faults_that_matter(seen, models, decision)
    if decision.is_candidate:
        priority = _A_CANDIDATE + decision.forms[BIPOLAR]
        return [Doubt(priority, text) for text in (_of_a_candidate(seen), *faults)]
    ven_score = decision.scores.get(VON_ECONOMO, 0)
    of_a_ven = list(_ven_or_not(seen, decision, answers))
    others = [*_close_call(decision, answers), *faults, *_missing_apical(seen, decision, answers)]
    is_about_a_ven = bool(of_a_ven) or ven_score >= _A_VEN_IS_AT_STAKE_FROM
    priority = (
        _A_VEN + ven_score if is_about_a_ven else _ANOTHER_LABEL + 1 - max(decision.scores.values())
    )
    return [Doubt(priority, text) for text in (*of_a_ven, *others)]


def _of_a_candidate(seen: Examination) -> str:
    wanted = what_to_measure(seen.recorded) if seen.recorded else ["its traits"]
    if not wanted:
        return (
            "This bipolar cell may be a VEN, and its traits are divided. Look at it in the tissue."
        )
    return (
        "This bipolar cell may be a VEN, and its file cannot tell. At the microscope, measure "
        f"{listed(wanted)}. Then enter the measures as its traits."
    )


def _ven_or_not(seen: Examination, decision: Decision, answers: dict[str, Answer]) -> Iterator[str]:
    if decision.label == VON_ECONOMO:
        yield from doubts_about_a_ven(seen)
    elif overall(seen.criteria) == "met":
        yield (
            "The cell meets the classical criteria of a VEN, against the models' vote. Look at "
            "the basal brush and the axon's origin."
        )
    if decision.form == BIPOLAR and TRAITS in answers:
        weights = {
            k: w for vote in answers[TRAITS].votes.values() for k, w in vote.of_traits.items()
        }
        of_the_axon = sum(w for key, w in weights.items() if key.startswith("axon"))
        of_the_rest = sum(weights.values()) - of_the_axon
        is_from_the_file = seen.recorded and "axon_origin_um" not in seen.recorded.entered
        if of_the_axon < 0 and of_the_rest > 1 and is_from_the_file:
            speak_for, _ = weighed_traits(seen, answers[TRAITS])
            yield (
                f"The axon leaves at the soma, though as in a VEN {listed(speak_for)}. Check the "
                "axon's origin in the tissue, since some programs link every axon to the soma."
            )


def doubts_about_a_ven(seen: Examination) -> Iterator[str]:
    """Yield the doubts about a VEN.

    Cutting and poor staining only take away, so a VEN must show what neither can make.
    """
    met = {name for name, criterion in seen.criteria.items() if criterion.status == "met"}
    if not met & {"basal_brush", "axon_origin"}:
        yield (
            "Neither a basal brush nor an axon from the far part of the basal trunk is recorded, "
            "so it could be a large modified pyramidal neuron. Follow the basal trunk to its end "
            "in the tissue, and look for the axon's origin."
        )
    n_stems = len(seen.neuron.dendritic_tree.stems)
    n_signs = len(met & {"basal_brush", "axon_origin", "soma_elongation"})
    if n_stems < MIN_STEMS_OF_A_WHOLE_CELL and n_signs < 2:
        yield (
            f"With only {n_stems} stems traced, a pyramidal cell that was cut or poorly stained "
            "would look the same. Look at the soma's shape, and for stumps of basal stems on it."
        )


def _close_call(decision: Decision, answers: dict[str, Answer]) -> Iterator[str]:
    scores = decision.scores
    first, second = sorted(scores, key=lambda label: -scores[label])[:2]
    if scores[first] >= SURE_FROM or decision.outcome is None:
        return
    least_sure = min(decision.outcome.answers, key=lambda key: answers[key].scores.max())
    look = {
        TRAITS: "Look at the soma's size and shape, the trunks' calibre and the axon's origin.",
        APICAL: _LOOK_FOR_AN_APICAL,
    }.get(least_sure, _LOOK_AT_THE_POLES if decision.forms else "Compare it with each class.")
    yield (
        f"The call is close: {score_of(first, scores[first], SURE_FROM)}, "
        f"{score_of(second, scores[second])}. {look}"
    )


def _missing_apical(
    seen: Examination, decision: Decision, answers: dict[str, Answer]
) -> Iterator[str]:
    if decision.label != OTHER or PYRAMIDAL not in decision.scores or APICAL not in answers:
        return
    if any(stem.is_typed_apical for stem in seen.prepared.stems) and not seen.has_apical:
        yield f"The file types a stem as apical, but it lacks that form. {_LOOK_FOR_AN_APICAL}"
    elif decision.form == MULTIPOLAR and SKIRT in answers and answers[SKIRT].yes >= SKIRT_FROM:
        yield (
            "The dendrites are like the basal skirt of a pyramidal cell whose apical dendrite "
            f"was not traced. {_LOOK_FOR_AN_APICAL}"
        )
