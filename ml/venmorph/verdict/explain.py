"""Why the models voted as they did."""

from collections import defaultdict

import numpy as np

from venmorph.core.types import Floats
from venmorph.models.cnn import grad_cam
from venmorph.models.features import FEATURES, READABLE_NAMES
from venmorph.models.folder import Models
from venmorph.models.prepared import PreparedCell
from venmorph.models.reference import place
from venmorph.models.scorers import TreeSum
from venmorph.models.voters import TableVoter, Vote
from venmorph.render.heatmap import heatmap_png, to_data_uri
from venmorph.render.views import PARTS
from venmorph.results import Attribution, Explanation


def explain(
    cell: PreparedCell, models: Models, votes: dict[str, Vote], winner: int, with_pictures: bool
) -> tuple[Explanation, dict[str, str]]:
    """The evidence for the class that won the vote, and each view's heatmap."""
    classes, shap, evidence = models.manifest.classes, {}, defaultdict(list)
    for voter in models.voters:
        if (places := votes[voter.seat.key].evidence) is not None:
            evidence[str(voter.seat.view)].append(places[winner])
        if isinstance(voter, TableVoter):
            # Of two classes, the one scorer speaks for the second.
            scorer, towards = (0, 1) if len(classes) == 2 else (winner, winner)
            if isinstance(trees := voter.model.scorers[scorer], TreeSum):
                shap[voter.seat.key] = _attribution(trees, cell.features, classes[towards])
    heat = {view: grad_cam(np.mean(places, axis=0)) for view, places in evidence.items()}
    explanation = Explanation(
        shap=shap,
        reference=place(cell.features, models.manifest.reference),
        grad_cam_share={view: _shares(cell.parts[view], heat[view]) for view in heat},
    )
    return explanation, {
        view: to_data_uri(heatmap_png(view, cell.pictures[view], heat[view]))
        for view in (heat if with_pictures else ())
    }


def _attribution(trees: TreeSum, row: Floats, towards: str) -> Attribution:
    baseline, values = trees.shap(row)
    return Attribution(
        towards=towards,
        scale=str(trees.scale),
        baseline=round(baseline, 4),
        values={
            READABLE_NAMES[FEATURES[i]]: round(float(values[i]), 4)
            for i in np.argsort(-np.abs(values))
        },
    )


def _shares(parts: Floats, heat: Floats) -> dict[str, float]:
    """Weigh each part's ink by the heat on it. A view with no heat on the cell has only zeros."""
    on_parts = np.einsum("pyx,yx->p", parts, heat).astype(float)
    return dict(zip(PARTS, np.round(on_parts / max(on_parts.sum(), 1e-9), 3).tolist(), strict=True))
