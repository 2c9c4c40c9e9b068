"""Fit the six table models so that no class and no lab outweighs another."""

import numpy as np

from venmorph.core.types import Floats, Names
from venmorph.models.features import FEATURES
from venmorph.models.table import TableModel
from venmorph.training.estimators import TABLE_MODELS

_ROWS_FOR_EACH_CLASS = 900
# The relative spread of the noise on each feature that another tracing of a cell would change.
_TRACING_NOISE = {
    "soma_radius_um": 0.08,
    "length_over_reach": 0.10,
    "mean_diameter_um": 0.15,
    "calibre_spread": 0.08,
}


def fit_table_models(
    features: Floats, labels: Names, groups: Names, seed: int
) -> dict[str, TableModel]:
    """Fit each model to noisy copies of the rows, as many from each group within a class."""
    rng = np.random.default_rng(seed)
    drawn = []
    for label in np.unique(labels):
        in_class = np.unique(groups[labels == label])
        for group in in_class:
            members = rng.permutation(np.flatnonzero((labels == label) & (groups == group)))
            drawn.append(np.resize(members, max(_ROWS_FOR_EACH_CLASS // len(in_class), 1)))
    rows = rng.permutation(np.concatenate(drawn))
    spread = np.array([_TRACING_NOISE.get(name, 0.0) for name in FEATURES])
    noisy = features[rows] * np.exp(spread * rng.normal(size=(len(rows), len(FEATURES))))
    return {
        name: model(seed).fit(noisy, labels[rows]).model_ for name, model in TABLE_MODELS.items()
    }
