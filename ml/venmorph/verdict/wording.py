"""A verdict in sentences for a paper. The evidence for the label comes first."""

from venmorph.core.flags import beside, count, listed
from venmorph.labels import BIPOLAR, FORK, OTHER, PYRAMIDAL, VON_ECONOMO, words
from venmorph.models.jury import Answer
from venmorph.models.manifest import TRAITS
from venmorph.morphometry.poles import Poles
from venmorph.morphometry.stems import Stem
from venmorph.results import Explanation, Rarity
from venmorph.verdict.criteria import overall
from venmorph.verdict.decision import Decision, has_deciding_traits
from venmorph.verdict.examination import Examination

# A trait that moves the log odds by less is not worth a sentence.
_LEAST_WEIGHT = 0.25
_CLASSICAL = {
    "met": "It also meets the stricter classical criteria.",
    "not_met": "It does not meet all of the stricter classical criteria.",
    "not_assessable": "The stricter classical criteria cannot all be assessed from this file.",
}


def summarise(
    seen: Examination, decision: Decision, answers: dict[str, Answer], explanation: Explanation
) -> str:
    form = decision.outcome.form if decision.outcome else BIPOLAR
    sentences = [_lead(decision)]
    if seen.poles and (form or decision.label in (VON_ECONOMO, PYRAMIDAL, OTHER)):
        sentences.append(_description(seen.poles, form, decision.label))
    if decision.is_candidate and not has_deciding_traits(seen):
        sentences.append(
            "The file records nothing that tells a VEN from another bipolar cell: not the "
            "trunks' calibre, the soma's shape, a brush or the axon's origin."
        )
    elif form == BIPOLAR:
        sentences += _of_traits(seen, answers[TRAITS], decision.label == VON_ECONOMO)
    if form == BIPOLAR and (network := explanation.network) and network.towards == BIPOLAR:
        part, log_odds = next(iter(network.parts.items()))
        if log_odds > 0:
            sentences.append(f"The network found most of its evidence for this form on {part}.")
    if explanation.rarity and (decision.is_candidate or decision.label == VON_ECONOMO):
        sentences.append(_of_rarity(explanation.rarity))
    if decision.label == VON_ECONOMO:
        sentences.append(_CLASSICAL[overall(seen.criteria)])
    sentences.append(_of_known_cells(explanation))
    if seen.entered and seen.entered.given:
        were = count(len(seen.entered.given), "measure was", "measures were")
        bearing = "" if form == BIPOLAR else ", but traits count only in a bipolar cell"
        sentences.append(f"{were} entered by hand{bearing}.")
    return " ".join(sentences)


def score_of(label: str, score: float, *limits: float) -> str:
    names = {VON_ECONOMO: "VEN score", PYRAMIDAL: "pyramidal score", BIPOLAR: "bipolar score"}
    name = names.get(label, f'score for "{label}"')
    # No model is certain, so no score is written as 1.
    return f"{name} {'over 0.99' if score >= 0.995 else beside(score, 0.5, *limits, digits=2)}"


def weighed_traits(seen: Examination, answer: Answer) -> tuple[list[str], list[str]]:
    """Word the traits that speak for a VEN and those against, weightiest first."""
    weights = {key: w for vote in answer.votes.values() for key, w in vote.of_traits.items()}
    ranked = sorted(weights, key=lambda key: -abs(weights[key]))
    return (
        [seen.traits[key].clause for key in ranked if weights[key] >= _LEAST_WEIGHT],
        [seen.traits[key].clause for key in ranked if weights[key] <= -_LEAST_WEIGHT],
    )


def _lead(decision: Decision) -> str:
    label = decision.label
    scores = decision.scores
    outcome = decision.outcome
    if outcome is None:
        return f"A VEN candidate ({score_of(BIPOLAR, decision.forms[BIPOLAR])})."
    scored = score_of(label, scores[label])
    if label != VON_ECONOMO and VON_ECONOMO in scores:
        scored += f", {score_of(VON_ECONOMO, scores[VON_ECONOMO])}"
    if outcome.form:
        return f"{outcome.title} ({scored})."
    return f"Most like the class {words(label)} ({scored})."


def _description(poles: Poles, form: str | None, label: str) -> str:
    if form == FORK:
        return "Two apical trunks leave the soma side by side, opposite a single basal trunk."
    if form == BIPOLAR or label == VON_ECONOMO:
        return _two_trunks(poles)
    if label == PYRAMIDAL:
        return _apical_and_skirt(poles) if poles.apical.is_typed_apical else _stems(poles)
    if form is None:
        return _stems(poles)
    if poles.apical.is_typed_apical:
        return f"{_stems(poles)} One is typed as apical, but lacks the form of an apical dendrite."
    return f"{_stems(poles)} None has the form of a pyramidal cell's apical dendrite."


def _two_trunks(poles: Poles) -> str:
    beside_them = "with no other stem between them"
    if poles.rest:
        reach = f"{max(stem.reach_um for stem in poles.rest):.0f} µm"
        beside_them = f"while its only other stem reaches {reach}"
        if len(poles.rest) > 1:
            beside_them = f"while its {len(poles.rest)} other stems reach {reach} at most"
    return (
        f"Two trunks leave its soma {poles.angle_deg:.0f}° apart and reach "
        f"{poles.apical.reach_um:.0f} and {poles.basal.reach_um:.0f} µm, {beside_them}."
    )


def _of_traits(seen: Examination, answer: Answer, is_ven: bool) -> list[str]:
    speak_for, speak_against = weighed_traits(seen, answer)
    sentences = [
        f"{opening}, {listed(clauses)}."
        for opening, clauses in (("As in a VEN", speak_for), ("Unlike in a VEN", speak_against))
        if clauses
    ]
    return sentences if is_ven else sentences[::-1]


def _of_rarity(rarity: Rarity) -> str:
    how_many = f"{rarity.as_high} ({100 * rarity.as_high / rarity.n:.1f} %)"
    return (
        f"Of {rarity.n:,} real cells that are no VENs, {how_many if rarity.as_high else 'none'} "
        "scored as high."
    )


def _of_known_cells(explanation: Explanation) -> str:
    if explanation.is_unlike_all_known:
        return "It is unlike all the known cells that it was compared with."
    cell = explanation.nearest[0]
    return f"The known cell most like it is {cell.name} ({cell.kind}, {cell.archive} archive)."


def _apical_and_skirt(poles: Poles) -> str:
    apical = poles.apical
    neuron = poles.neuron
    skirt = [s for s in (poles.basal, *poles.rest) if not s.is_typed_apical]
    how_found = ", recognised by its form," if neuron.apical_is_inferred else ""
    start = f"starts {apical.diameter_um(0, 40):.1f} µm thick and " if neuron.has_radii else ""
    sentence = (
        f"Its apical dendrite{how_found} {start}is traced to {apical.reach_um:.0f} µm from "
        "the soma."
    )
    if not skirt:
        return sentence
    thick = f", {_calibres(skirt)}," if neuron.has_radii else ""
    return (
        f"{sentence} Its basal skirt has {count(len(skirt), 'stem')}{thick} "
        f"and reaches {max(stem.reach_um for stem in skirt):.0f} µm."
    )


def _stems(poles: Poles) -> str:
    stems = [poles.apical, poles.basal, *poles.rest]
    tree = poles.apical.tree
    thick = f"are {_calibres(stems)}, and " if poles.neuron.has_radii else ""
    return (
        f"Its {len(tree.stems)} dendritic stems {thick}reach "
        f"{tree.radial_distance.max():.0f} µm from the soma."
    )


def _calibres(stems: list[Stem]) -> str:
    diameters = [stem.diameter_um(0, 40) for stem in stems]
    return " to ".join(dict.fromkeys(f"{f(diameters):.1f}" for f in (min, max))) + " µm thick"
