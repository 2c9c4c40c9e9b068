"""A cell's one way to its verdict: check, prepare, vote, explain, word."""

import numpy as np

from venmorph.core.neuron import Neuron
from venmorph.labels import UNDETERMINED, VON_ECONOMO
from venmorph.models.folder import Models
from venmorph.models.voters import combine
from venmorph.morphometry.morphometrics import morphometrics
from venmorph.qc import Thresholds, run_checks
from venmorph.results import Classification
from venmorph.verdict import scope
from venmorph.verdict.criteria import measure_criteria, overall
from venmorph.verdict.explain import explain
from venmorph.verdict.preparation import prepare
from venmorph.verdict.wording import review_reasons, summarise


def judge(
    neuron: Neuron, name: str, models: Models, thresholds: Thresholds | None, heatmaps: bool
) -> Classification:
    """Classify a cell, or say why it cannot be."""
    manifest, flags = models.manifest, run_checks(neuron, thresholds)
    known = {
        "name": name,
        "morphometrics": morphometrics(neuron),
        "qc": flags,
        "model_version": manifest.version,
    }

    def undetermined(reasons: list[str]) -> Classification:
        summary = " ".join(["Undetermined.", *reasons])
        return Classification(label=UNDETERMINED, summary=summary, review=reasons, **known)

    if reasons := scope.unusable_because(flags):
        return undetermined(reasons)
    cell = prepare(neuron, thresholds)
    if manifest.cortical_only and (reasons := list(scope.foreign_because(cell.tree))):
        return undetermined(reasons)

    votes = {voter.seat.key: voter.vote(cell) for voter in models.voters}
    cast = {key: vote.probabilities for key, vote in votes.items()}
    classes, combined = manifest.classes, combine(manifest.voters, cast)
    winner = int(combined.argmax())
    label = classes[winner]
    probabilities = dict(zip(classes, np.round(combined, 4).tolist(), strict=True))
    shown = classes.index(VON_ECONOMO) if VON_ECONOMO in classes else winner
    opinions = {
        family: classes[
            combine((v.seat for v in models.voters if v.family == family), cast).argmax()
        ]
        for family in dict.fromkeys(voter.family for voter in models.voters if voter.seat.weight)
    }
    criteria = measure_criteria(neuron) if len(cell.tree.stems) >= 2 else {}
    explanation, pictures = explain(cell, models, votes, winner, heatmaps)
    return Classification(
        label=label,
        summary=summarise(label, probabilities[label], criteria),
        p_von_economo=probabilities.get(VON_ECONOMO),
        probabilities=probabilities,
        classical_criteria=overall(criteria),
        review=review_reasons(
            label,
            probabilities[label],
            list(opinions.values()),
            criteria,
            flags,
            lacks_apical=manifest.cortical_only and not scope.has_leading_stem(cell.tree),
            soma_replaced=cell.tree.radius[0] != neuron.radius[0],
        ),
        models={key: round(float(p[shown]), 4) for key, p in cast.items()},
        criteria=criteria,
        explanation=explanation,
        heatmaps=pictures,
        **known,
    )
