"""Why the models voted as they did."""

import numpy as np

from venmorph.core.types import Floats, Record
from venmorph.models.features import FEATURES, READABLE_NAMES
from venmorph.models.reference import Placement
from venmorph.models.scorers import TreeSum
from venmorph.models.table import TableModel
from venmorph.render.views import PARTS, VIEWS


class Attribution(Record):
    """One tree model's SHAP values. With `baseline` they add up to its score."""

    towards: str
    """The class that positive values speak for."""
    scale: str
    """What the score is: probability, log_odds or probit."""
    baseline: float
    values: dict[str, float]
    """By readable name, the largest first."""


class Explanation(Record):
    """The evidence behind a verdict."""

    shap: dict[str, Attribution] = {}
    reference: dict[str, Placement] = {}
    """What the table models saw, against the cells that they learned from."""
    grad_cam_share: dict[str, dict[str, float]] = {}
    """For each view, how the heat on the cell divides among soma, stems and distal branches."""


def attributions(tables: dict[str, TableModel], row: Floats, label: str) -> dict[str, Attribution]:
    """SHAP values of the tree models: for the second of two classes, or else for the label."""
    found = {}
    for name, model in tables.items():
        classes = model.classes_.tolist()
        towards = classes[1] if len(classes) == 2 else label
        scorer = model.scorers_[0 if len(classes) == 2 else classes.index(label)]
        if isinstance(scorer, TreeSum):
            baseline, values = scorer.shap(row)
            found[name] = Attribution(
                towards=towards,
                scale=str(scorer.scale),
                baseline=round(baseline, 4),
                values={
                    READABLE_NAMES[FEATURES[i]]: round(float(values[i]), 4)
                    for i in np.argsort(-np.abs(values))
                },
            )
    return found


def heat_shares(parts: Floats, heat: Floats) -> dict[str, dict[str, float]]:
    """Weigh each part's ink by the heat on it. A view with no heat on the cell has only zeros."""
    on_parts = np.einsum("vpyx,vyx->vp", parts, heat).astype(float)
    shares = on_parts / np.maximum(on_parts.sum(axis=1, keepdims=True), 1e-9)
    return {
        view: dict(zip(PARTS, row, strict=True))
        for view, row in zip(VIEWS, np.round(shares, 3).tolist(), strict=True)
    }
