"""A verdict in sentences for a paper."""

from venmorph.core.flags import beside, count
from venmorph.labels import OTHER, PYRAMIDAL, VON_ECONOMO, words
from venmorph.morphometry.poles import Poles
from venmorph.morphometry.stems import Stem
from venmorph.results import Criterion
from venmorph.verdict.criteria import overall
from venmorph.verdict.decision import Decision
from venmorph.verdict.examination import Examination


def summarise(decision: Decision, seen: Examination) -> str:
    label, scores, poles = decision.label, decision.probabilities, seen.poles
    scored = score_of(label, scores[label])
    if label == VON_ECONOMO:
        status = overall(seen.criteria)
        lead = {
            "met": f"A von Economo neuron ({scored}) that meets the classical criteria.",
            "not_met": f"Shaped like a von Economo neuron ({scored}), but the classical criteria "
            "are not met, so it may be a modified pyramidal neuron.",
            "not_assessable": f"A von Economo neuron by its dendrites ({scored}); the classical "
            "criteria cannot all be assessed from this file.",
        }[status]
        return " ".join([lead, *decisive_sentences(seen.criteria, status)])
    if VON_ECONOMO in scores:
        scored += f", {score_of(VON_ECONOMO, scores[VON_ECONOMO])}"
    if label == PYRAMIDAL and poles:
        return f"A pyramidal cell ({scored}). {_pyramidal_form(poles)}"
    if label == OTHER and poles and not seen.prepared.has_apical:
        neither = "Neither a von Economo neuron nor" if VON_ECONOMO in scores else "Not"
        return f"{neither} a pyramidal cell ({scored}). {_other_form(poles)}"
    return f"Most like the class {words(label)} ({scored})."


def score_of(label: str, score: float, *limits: float) -> str:
    name = {VON_ECONOMO: "VEN score", PYRAMIDAL: "pyramidal score"}.get(
        label, f'score for "{label}"'
    )
    return f"{name} {beside(score, 0.5, *limits, digits=2)}"


def decisive_sentences(criteria: dict[str, Criterion], status: str) -> list[str]:
    """What decided a status: the stems, the brush and the axon before the soma."""
    decisive = ("opposite_stems", "basal_brush", "axon_origin")
    names = [name for name in decisive if name in criteria]
    if status == "not_met":
        names += [name for name in criteria if name not in decisive]
    return [criteria[name].sentence for name in names if criteria[name].status == status]


def _pyramidal_form(poles: Poles) -> str:
    apical = poles.apical
    if not apical.is_typed_apical:
        return _stems(poles)
    skirt = [s for s in (poles.basal, *poles.rest) if not s.is_typed_apical]
    sentence = (
        f"Its apical dendrite{', recognised by its form,' * poles.neuron.apical_is_inferred} "
        "starts "
        f"{apical.diameter_um(0, 40):.1f} µm thick and is traced to {apical.reach_um:.0f} µm from "
        "the soma."
    )
    if not skirt:
        return sentence
    return (
        f"{sentence} Its basal skirt has {count(len(skirt), 'stem')}, {_calibres(skirt)}, "
        f"and reaches {max(stem.reach_um for stem in skirt):.0f} µm."
    )


def _other_form(poles: Poles) -> str:
    if poles.apical.is_typed_apical:
        return f"{_stems(poles)} One is typed as apical, but lacks the form of an apical dendrite."
    return f"{_stems(poles)} None has the form of a pyramidal cell's apical dendrite."


def _stems(poles: Poles) -> str:
    stems, tree = [poles.apical, poles.basal, *poles.rest], poles.apical.tree
    return (
        f"Its {len(tree.stems)} dendritic stems are {_calibres(stems)}, and reach "
        f"{tree.radial_distance.max():.0f} µm from the soma."
    )


def _calibres(stems: list[Stem]) -> str:
    diameters = [stem.diameter_um(0, 40) for stem in stems]
    return " to ".join(dict.fromkeys(f"{f(diameters):.1f}" for f in (min, max))) + " µm thick"
