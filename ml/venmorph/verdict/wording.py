"""A verdict in plain words, and the reasons to have a person look at it."""

from venmorph.core.flags import Flag
from venmorph.labels import PYRAMIDAL, VON_ECONOMO
from venmorph.results import Criterion
from venmorph.verdict.criteria import overall
from venmorph.verdict.preparation import TYPICAL_SOMA_RADIUS_UM

SURE_FROM = 0.7

_IN_WORDS = {VON_ECONOMO: "a von Economo neuron", PYRAMIDAL: "a pyramidal cell"}


def summarise(label: str, score: float, criteria: dict[str, Criterion]) -> str:
    status, scored = overall(criteria), f"(score {score:.2f})"
    if label == VON_ECONOMO:
        lead = {
            "met": f"A von Economo neuron {scored} that meets the classical criteria.",
            "not_met": f"Shaped like a von Economo neuron {scored}, but the classical criteria "
            "are not met, so it may be a modified pyramidal neuron.",
            "not_assessable": f"A von Economo neuron by its dendrites {scored}; the classical "
            "criteria cannot be assessed from this file.",
        }[status]
        return " ".join([lead, *_sentences(criteria, status)])
    if label == PYRAMIDAL:
        lead = f"A pyramidal cell, not a von Economo neuron {scored}."
        return " ".join([lead, *_sentences(criteria, "not_met")[:2]])
    return f"Most like the class {label} {scored}."


def review_reasons(
    label: str,
    score: float,
    opinions: list[str],
    criteria: dict[str, Criterion],
    flags: tuple[Flag, ...],
    *,
    lacks_apical: bool,
    soma_replaced: bool,
) -> tuple[str, ...]:
    """`opinions` holds the table models' label and, where there is one, the network's."""
    reasons = []
    status = overall(criteria)
    if label == VON_ECONOMO and status == "not_met":
        reasons.append(
            " ".join(["The classical criteria are not met.", *_sentences(criteria, status)])
        )
    if label != VON_ECONOMO and status == "met":
        reasons.append("The cell meets the classical criteria of a VEN, against the models' vote.")
    if len(set(opinions)) > 1:
        tables, network = (_IN_WORDS.get(opinion, opinion) for opinion in opinions)
        reasons.append(f"The table models see {tables}, but the network sees {network}.")
    if score < SURE_FROM:
        reasons.append(f"The score, {score:.2f}, is near the middle.")
    if label == PYRAMIDAL and lacks_apical:
        reasons.append(
            "No stem stands out as an apical dendrite. The cell is no VEN, but it may be an "
            "interneuron or another multipolar cell rather than a pyramidal cell."
        )
    if soma_replaced:
        reasons.append(
            f"The soma's size is unusable, "
            f"so the models saw a radius of {TYPICAL_SOMA_RADIUS_UM:g} µm."
        )
    reasons += [f"{flag.code}: {flag.message}" for flag in flags if flag.severity != "info"]
    return tuple(reasons)


def _sentences(criteria: dict[str, Criterion], status: str) -> list[str]:
    """What decided a status: the stems, the brush and the axon before the soma."""
    decisive = ("opposite_stems", "basal_brush", "axon_origin")
    names = [name for name in decisive if name in criteria]
    if status == "not_met":
        names += [name for name in criteria if name not in decisive]
    return [criteria[name].sentence for name in names if criteria[name].status == status]
