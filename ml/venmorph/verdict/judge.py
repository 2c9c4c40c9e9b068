"""A cell's one way to its verdict: check, prepare, vote, explain, word."""

from collections.abc import Sequence

from venmorph.labels import UNDETERMINED, VON_ECONOMO
from venmorph.models.folder import Models
from venmorph.models.voters import combine
from venmorph.morphometry.morphometrics import morphometrics
from venmorph.results import Classification
from venmorph.verdict.criteria import overall
from venmorph.verdict.decision import decide
from venmorph.verdict.examination import Examination
from venmorph.verdict.explain import explain
from venmorph.verdict.review import review_reasons
from venmorph.verdict.wording import summarise


def judge(seen: Examination, name: str, models: Models, heatmaps: bool) -> Classification:
    """Classify a cell, or say why it cannot be."""
    manifest = models.manifest
    known = {
        "name": name,
        "morphometrics": morphometrics(seen.neuron),
        "qc": seen.flags,
        "model_version": manifest.version,
    }

    def undetermined(reasons: Sequence[str]) -> Classification:
        summary = " ".join(["Undetermined.", *reasons])
        return Classification(label=UNDETERMINED, summary=summary, review=reasons, **known)

    if seen.obstacles:
        return undetermined(seen.obstacles)
    votes = {voter.seat.key: voter.vote(seen.prepared) for voter in models.voters}
    cast = {key: vote.probabilities for key, vote in votes.items()}
    classes, combined = manifest.classes, combine(manifest.voters, cast)
    decision = decide(manifest, combined, seen.prepared)
    if decision.obstacles:
        return undetermined(decision.obstacles)

    winner = int(combined.argmax())
    shown = classes.index(VON_ECONOMO) if VON_ECONOMO in classes else winner
    probabilities = {label: round(p, 4) for label, p in decision.probabilities.items()}
    by_family = {
        family: combine((v.seat for v in models.voters if v.family == family), cast)
        for family in dict.fromkeys(voter.family for voter in models.voters if voter.seat.weight)
    }
    explanation, pictures = explain(seen.prepared, models, votes, winner, heatmaps)
    return Classification(
        label=decision.label,
        summary=summarise(decision, seen),
        p_von_economo=probabilities.get(VON_ECONOMO),
        probabilities=probabilities,
        classical_criteria=overall(seen.criteria),
        review=tuple(review_reasons(decision.label, seen, classes, combined, by_family)),
        models={key: round(float(p[shown]), 4) for key, p in cast.items()},
        criteria=seen.criteria,
        explanation=explanation,
        heatmaps=pictures,
        **known,
    )
