"""Why each step was answered as it was."""

from bisect import bisect_left
from collections import defaultdict

import numpy as np
from scipy.special import logit

from venmorph.core.types import Floats
from venmorph.labels import BIPOLAR, VON_ECONOMO
from venmorph.models.description import describe
from venmorph.models.features import TITLES
from venmorph.models.folder import Models
from venmorph.models.jury import LEAST_SCORE, Answer, Jury
from venmorph.models.manifest import TRAITS, Manifest
from venmorph.models.pole_features import OF_CALIBRE
from venmorph.models.reference import place
from venmorph.models.scorers import TreeSum
from venmorph.models.voters import TableVoter, TraitVoter
from venmorph.render.views import PARTS
from venmorph.results import (
    Attribution,
    Explanation,
    KnownCell,
    NetworkEvidence,
    Rarity,
    StepAnswer,
)
from venmorph.similarity.distances import nearest
from venmorph.similarity.known import KnownCells
from venmorph.verdict.decision import Decision
from venmorph.verdict.examination import Examination
from venmorph.verdict.heat import Heat

SOMA = "the soma"
_MOST_FEATURES_SHOWN = 5
_MOST_PARTS_SHOWN = 3
_THE_REST = "All else together"


def explain(
    seen: Examination,
    models: Models,
    decision: Decision,
    answers: dict[str, Answer],
    heat: Heat | None,
) -> Explanation:
    jury = models.main_jury
    main = answers[jury.step.key]
    shap, by_feature = _shap(seen, jury, main)
    network = _network_evidence(seen, decision, heat) if heat else None
    counted = {jury.step.key: _counted_in_the_vote(seen, main, by_feature, network)}
    if TRAITS in answers:
        counted[TRAITS] = _counted_of_traits(models.juries[TRAITS], answers[TRAITS])
    asked = decision.outcome.answers if decision.outcome else [jury.step.key]
    known = _nearest_known(seen)
    return Explanation(
        steps=tuple(_step_answer(answers[key], counted.get(key, {})) for key in asked),
        network=network,
        rarity=_rarity(models.manifest, decision),
        nearest=known,
        is_unlike_all_known=known[0].distance > KnownCells.shipped().far.item(),
        shap=shap,
        reference=place(seen.prepared, models.manifest.reference),
        grad_cam_share={
            view: _shares(heat.drawings[view].parts, hot) for view, hot in heat.maps.items()
        }
        if heat
        else {},
    )


def _step_answer(answer: Answer, counted: dict[str, float]) -> StepAnswer:
    score = float(answer.scores[answer.winner])
    rest = _log_odds(score, 1e-6) - sum(counted.values())
    if counted and abs(rest) >= 0.005:
        counted = counted | {_THE_REST: rest}
    return StepAnswer(
        key=answer.step.key,
        question=answer.step.question,
        answer=answer.step.answers[answer.winner],
        score=round(score, 4),
        counted={title: round(value, 3) for title, value in counted.items()},
    )


def _shap(seen: Examination, jury: Jury, main: Answer) -> tuple[dict[str, Attribution], Floats]:
    """Find each tree model's SHAP values, and their mean in log odds for the answer that won."""
    step = jury.step
    row = seen.prepared.row(jury.step.features)
    # Of two answers, the one scorer speaks for the second.
    scorer, towards = (0, 1) if len(step.answers) == 2 else (main.winner, main.winner)
    tables = {}
    in_log_odds = []
    for voter in (voter for voter in jury.voters if isinstance(voter, TableVoter)):
        if isinstance(trees := voter.model.scorers[scorer], TreeSum):
            baseline, values = trees.shap(row)
            tables[voter.seat.key] = Attribution(
                towards=step.answers[towards],
                scale=str(trees.scale),
                baseline=round(baseline, 4),
                values={
                    TITLES[step.features[i]]: round(float(values[i]), 4)
                    for i in np.argsort(-np.abs(values))
                },
            )
            # The model's own scale is stretched so that the values add up in log odds too.
            before, after = trees.link(np.array([baseline, baseline + values.sum()]))
            moved = _log_odds(after, LEAST_SCORE) - _log_odds(before, LEAST_SCORE)
            in_log_odds.append(values * moved / (values.sum() or 1))
    mean = np.mean(in_log_odds or [np.zeros(len(row))], axis=0)
    return tables, mean if towards == main.winner else -mean


def _counted_in_the_vote(
    seen: Examination, main: Answer, by_feature: Floats, network: NetworkEvidence | None
) -> dict[str, float]:
    """List the features and the parts of the cell that counted most, each by its voters' weight."""
    weights: dict[str, float] = defaultdict(float)
    for seat in main.step.voters:
        weights[seat.kind] += seat.weight / sum(seat.weight for seat in main.step.voters)
    features = {
        TITLES[key]: weights["table"] * value
        for key, value in zip(main.step.features, by_feature.tolist(), strict=True)
        if seen.prepared.tree.has_radii or key not in OF_CALIBRE
    }
    parts = {
        f"The network, on {part}": weights["network"] * value
        for part, value in (network.parts if network else {}).items()
    }
    shown = _largest(features, _MOST_FEATURES_SHOWN) | _largest(parts, _MOST_PARTS_SHOWN)
    return dict(sorted(shown.items(), key=lambda item: -item[1]))


def _counted_of_traits(jury: Jury, answer: Answer) -> dict[str, float]:
    sign = 1 if answer.winner else -1
    counted = {
        voter.model.scales[key].title: sign * value
        for voter in jury.voters
        if isinstance(voter, TraitVoter)
        for key, value in answer.votes[voter.seat.key].of_traits.items()
    }
    return dict(sorted(counted.items(), key=lambda item: -item[1]))


def _largest(values: dict[str, float], n: int) -> dict[str, float]:
    by_size = sorted(values.items(), key=lambda item: -abs(item[1]))
    return {title: value for title, value in by_size[:n] if abs(value) >= 0.005}


def _network_evidence(seen: Examination, decision: Decision, heat: Heat) -> NetworkEvidence:
    on_nodes = heat.on_nodes
    on_stems = np.add.reduceat(on_nodes, seen.prepared.tree.stems).tolist()
    parts = {SOMA: float(on_nodes[0])} | dict(
        zip(_stem_names(seen, decision), on_stems, strict=True)
    )
    # Only a network of format 1 or 2 heeds places with no ink.
    if abs(elsewhere := heat.log_odds - heat.baseline - sum(parts.values())) >= 0.005:
        parts["empty space"] = elsewhere
    return NetworkEvidence(
        towards=heat.towards,
        baseline=round(heat.baseline, 4),
        parts={name: round(x, 4) for name, x in sorted(parts.items(), key=lambda item: -item[1])},
    )


def _stem_names(seen: Examination, decision: Decision) -> list[str]:
    """Name the stems in the order of the tree, which preparing a cell keeps."""
    tree = seen.neuron.dendritic_tree
    poles = seen.poles
    names = {first: f"the stem at {tree.numbering} {tree.ids[first]}" for first in tree.stems}
    if len(set(names.values())) < len(names):  # Several trees can start on one line of a file.
        names = {first: f"stem {i}" for i, first in enumerate(tree.stems, start=1)}
    if poles and decision.form == BIPOLAR:
        names[poles.apical.trunk[0]] = "the apical trunk"
        names[poles.basal.trunk[0]] = "the basal trunk"
    elif poles and poles.apical.is_typed_apical:
        names[poles.apical.trunk[0]] = "the apical dendrite"
    return list(names.values())


def _rarity(manifest: Manifest, decision: Decision) -> Rarity | None:
    of = BIPOLAR if decision.is_candidate else VON_ECONOMO
    if not (known := manifest.non_ven_scores.get(of)):
        return None
    score = decision.forms[BIPOLAR] if decision.is_candidate else decision.scores[VON_ECONOMO]
    return Rarity(of=of, n=len(known), as_high=len(known) - bisect_left(known, round(score, 4)))


def _nearest_known(seen: Examination) -> list[KnownCell]:
    known = KnownCells.shipped()
    ((rows, gaps),) = nearest(describe(seen.prepared)[None], known.values, known.spread, 3)
    return [
        KnownCell(
            name=known.names[i],
            kind=known.kinds[i],
            archive=known.archives[i],
            distance=round(gap, 3),
        )
        for i, gap in zip(rows, gaps.tolist(), strict=True)
    ]


def _shares(parts: Floats, heat: Floats) -> dict[str, float]:
    """Weigh each part's ink by the heat on it. A view with no heat on the cell has only zeros."""
    on_parts = np.einsum("pyx,yx->p", parts, heat).astype(float)
    return dict(zip(PARTS, np.round(on_parts / max(on_parts.sum(), 1e-9), 3).tolist(), strict=True))


def _log_odds(score: float, least: float) -> float:
    return float(logit(np.clip(score, least, 1 - least)))
