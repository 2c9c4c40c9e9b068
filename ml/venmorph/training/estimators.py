"""The study's six table models behind one scikit-learn interface.

Each is fitted by its own library, which only `fit` imports, and is then kept as a `TableModel`.
"""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.svm import SVC
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from venmorph.core import extras
from venmorph.core.types import Floats, Ints
from venmorph.models.scorers import KernelSum, Scorer
from venmorph.models.table import TableModel
from venmorph.training import converters


class Estimator(ClassifierMixin, BaseEstimator, ABC):  # type: ignore[misc]
    """A classifier of table rows. More than two classes are fitted one against the rest."""

    title: ClassVar[str]

    def __init__(self, random_state: int = 0) -> None:
        self.random_state = random_state

    @abstractmethod
    def _fit_scorer(self, rows: Floats, is_class: Ints) -> Scorer: ...

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        extras.require("fit")
        rows, labels = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(labels)
        self.classes_ = np.unique(labels)
        if len(self.classes_) < 2:
            raise ValueError("Training needs at least two classes, but there is only one class.")
        positives = self.classes_[1:] if len(self.classes_) == 2 else self.classes_
        scorers = [self._fit_scorer(rows, (labels == c).astype(int)) for c in positives]
        self.model_ = TableModel(self.classes_.tolist(), scorers)
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return self.model_.probabilities(validate_data(self, X, dtype=np.float64, reset=False))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        best = self.predict_proba(X).argmax(axis=1)
        labels: NDArray[Any] = self.classes_[best]
        return labels


class Bart(Estimator):
    """Bayesian additive regression trees with a probit link, by stochtree."""

    title = "BART"

    def _fit_scorer(self, rows: Floats, is_class: Ints) -> Scorer:
        return converters.from_bart(self.native(rows, is_class), rows)

    def native(self, rows: Floats, is_class: Ints) -> Any:
        from stochtree import BARTModel, OutcomeModel

        model = BARTModel()
        general = {
            "outcome_model": OutcomeModel(outcome="binary", link="probit"),
            "sample_sigma2_global": False,
            "keep_every": 5,
            "random_seed": self.random_state,
            "num_threads": 1,
        }
        model.sample(
            rows,
            is_class,
            num_gfr=0,
            num_burnin=200,
            num_mcmc=40,
            general_params=general,
            mean_forest_params={"num_trees": 50, "sample_sigma2_leaf": False},
        )
        return model


class C50(Estimator):
    """C5.0 with ten boosting trials, by c50py."""

    title = "C5.0"

    def _fit_scorer(self, rows: Floats, is_class: Ints) -> Scorer:
        return converters.from_c50(self.native(rows, is_class), rows)

    def native(self, rows: Floats, is_class: Ints) -> Any:
        from c50py import C5Classifier

        model = C5Classifier(
            trials=10,
            min_samples_leaf=_leaf_size(rows),
            infer_categorical=False,
            random_state=self.random_state,
        )
        return model.fit(rows.astype(np.float32).astype(float), is_class)


class RandomForest(Estimator):
    """A random forest, by scikit-learn."""

    title = "Random forest"

    def _fit_scorer(self, rows: Floats, is_class: Ints) -> Scorer:
        return converters.from_forest(self.native(rows, is_class))

    def native(self, rows: Floats, is_class: Ints) -> Any:
        model = RandomForestClassifier(
            150, min_samples_leaf=_leaf_size(rows), random_state=self.random_state
        )
        return model.fit(rows, is_class)


class XGBoost(Estimator):
    """Gradient-boosted trees, by XGBoost."""

    title = "XGBoost"

    def _fit_scorer(self, rows: Floats, is_class: Ints) -> Scorer:
        return converters.from_xgboost(self.native(rows, is_class))

    def native(self, rows: Floats, is_class: Ints) -> Any:
        import xgboost

        settings = {
            "objective": "binary:logistic",
            "base_score": 0.5,
            "max_depth": 3,
            "eta": 0.05,
            "subsample": 0.8,
            "colsample_bynode": 0.5,
            "seed": self.random_state,
            "nthread": 1,
        }
        return xgboost.train(settings, xgboost.DMatrix(rows, is_class, nthread=1), 150)


class Svm(Estimator):
    """A support vector machine with a Gaussian kernel, by scikit-learn, with Platt scaling."""

    title = "SVM"

    def _fit_scorer(self, rows: Floats, is_class: Ints) -> Scorer:
        mean = rows.mean(axis=0)
        deviation = np.where(rows.std(axis=0) > 0, rows.std(axis=0), 1)
        standard = (rows - mean) / deviation
        gamma = 1 / rows.shape[1]
        model = SVC(gamma=gamma).fit(standard, is_class)
        n_folds = min(np.bincount(is_class).min(), 3)
        margins = (
            cross_val_predict(model, standard, is_class, cv=n_folds, method="decision_function")
            if n_folds > 1
            else model.decision_function(standard)
        )
        (slope,), intercept = _logistic(margins[:, None], is_class)
        weight = slope * model.dual_coef_[0]
        offset = slope * model.intercept_[0] + intercept
        return KernelSum(mean, deviation, model.support_vectors_, weight, gamma, offset)


class Mars(Estimator):
    """Additive multivariate adaptive regression splines, by py-earth2, with a logistic link."""

    title = "MARS"

    def _fit_scorer(self, rows: Floats, is_class: Ints) -> Scorer:
        hinges = converters.from_earth(self.native(rows, is_class))
        if not len(hinges.feature):
            return replace(hinges, offset=float(np.log(is_class.mean() / (1 - is_class.mean()))))
        terms = hinges.terms(rows)
        deviation = np.where(terms.std(axis=0) > 0, terms.std(axis=0), 1)
        weight, offset = _logistic(terms / deviation, is_class)
        return replace(hinges, weight=weight / deviation, offset=offset)

    def native(self, rows: Floats, is_class: Ints) -> Any:
        from pyearth import Earth

        with np.errstate(invalid="ignore", over="ignore"):  # It multiplies unused scratch space.
            return Earth(max_degree=1, max_terms=21).fit(rows, is_class.astype(float))


TABLE_MODELS: dict[str, type[Estimator]] = {
    "bart": Bart,
    "c50": C50,
    "random_forest": RandomForest,
    "xgboost": XGBoost,
    "svm": Svm,
    "mars": Mars,
}
TABLE_TITLES = {key: model.title for key, model in TABLE_MODELS.items()}


def _leaf_size(rows: Floats) -> int:
    """Choose the smallest leaf.

    It is one in a hundred rows, so that no leaf is just the copies of one oversampled cell.
    """
    return max(len(rows) // 100, 2)


def _logistic(inputs: Floats, is_class: Ints) -> tuple[Floats, float]:
    model = LogisticRegression(max_iter=1000).fit(inputs, is_class)
    return model.coef_[0], float(model.intercept_[0])
