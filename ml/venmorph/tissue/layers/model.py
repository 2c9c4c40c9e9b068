"""Boosted trees on the neighbourhood features, one model for each rater."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

import numpy as np
import xgboost
from numpy.typing import NDArray
from pydantic import ValidationError

from venmorph.core.types import Floats, Record
from venmorph.errors import ModelError, ReadError
from venmorph.tissue.layers.cells import CellTable
from venmorph.tissue.layers.depth import cortical_depth
from venmorph.tissue.layers.neighbourhoods import neighbourhood_features

Ratings = dict[str, NDArray[np.str_]]
# Shallow trees on few features at a time cannot learn the quirks of one section.
_SETTINGS = {
    "objective": "multi:softprob",
    "max_depth": 2,
    "eta": 0.15,
    "max_bin": 64,
    "subsample": 0.7,
    "colsample_bynode": 0.1,
    "min_child_weight": 5,
}
_ROUNDS = 60


@dataclass(frozen=True)
class Features:
    names: list[str]
    values: Floats
    across: Floats
    """See `Depth.across`."""

    @classmethod
    def of(cls, table: CellTable, shape_columns: list[str]) -> Self:
        """Work out the features of every cell, one section at a time."""
        shapes = table.shapes(shape_columns)
        columns = {}
        across = np.empty(len(table.xy))
        for _, rows in table.by_section():
            depth = cortical_depth(table.xy[rows])
            across[rows] = depth.across
            own_shapes = {name: values[rows] for name, values in shapes.items()}
            for name, values in (
                depth.features | neighbourhood_features(table.xy[rows], own_shapes)
            ).items():
                if name not in columns:
                    columns[name] = np.empty(len(table.xy), np.float32)
                columns[name][rows] = values
        return cls(list(columns), np.column_stack(list(columns.values())), across)


class LayerModel(Record):
    """A model of the layers. It is saved as one JSON file, which holds no code."""

    format: Literal[1] = 1
    unit: str
    shape_columns: list[str]
    features: list[str]
    layers: list[str]
    boosters: dict[str, str]
    """Each rater's trees, in XGBoost's JSON."""

    @classmethod
    def fit(cls, table: CellTable, features: Features, ratings: Ratings, seed: int = 0) -> Self:
        layers = np.setdiff1d(list(ratings.values()), [""]).tolist()
        if not 2 <= len(layers) <= 50:
            raise ReadError(
                f"Training needs 2 to 50 layers, and the labelled cells have {len(layers)}."
            )
        boosters = {}
        settings = _SETTINGS | {"num_class": len(layers), "seed": seed}
        for rater, labels in ratings.items():
            if (rated := labels != "").any():
                data = xgboost.DMatrix(
                    features.values[rated], np.searchsorted(layers, labels[rated])
                )
                booster = xgboost.train(settings, data, _ROUNDS)
                boosters[rater] = booster.save_raw("json").decode()
        return cls(
            unit=table.unit,
            shape_columns=table.shape_columns,
            features=features.names,
            layers=layers,
            boosters=boosters,
        )

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            model = cls.model_validate_json(path.read_bytes())
            model._loaded()
        except (ValidationError, xgboost.core.XGBoostError):
            raise ModelError(f"{path} is not a layer model of format 1.") from None
        return model

    def features_of(self, table: CellTable) -> Features:
        if table.unit != self.unit:
            raise ReadError(
                f"The model was trained on x_{self.unit} and y_{self.unit}, not on {table.unit}."
            )
        return Features.of(table, self.shape_columns)

    def probabilities(self, values: Floats) -> Floats:
        """Average the probabilities of the raters' models."""
        mean: Floats = np.mean([b.inplace_predict(values) for b in self._loaded()], axis=0)
        return mean

    def shap(self, values: Floats) -> Floats:
        """Find the SHAP values by cell, layer and feature, as the raters' mean log odds."""
        data = xgboost.DMatrix(values)
        mean: Floats = np.mean(
            [b.predict(data, pred_contribs=True)[..., :-1] for b in self._loaded()], axis=0
        )
        return mean

    def _loaded(self) -> list[xgboost.Booster]:
        return [xgboost.Booster(model_file=bytearray(b.encode())) for b in self.boosters.values()]
