"""Evaluate a way of training by cross-validation, or a finished model on labelled cells."""

import numpy as np
from scipy.stats import chi2_contingency

from venmorph.core.types import Floats, Ints, Record
from venmorph.errors import VenmorphError
from venmorph.models.folder import TABLE_WEIGHT, Models
from venmorph.training.dataset import LabelledCells, with_groups
from venmorph.training.folds import grouped_folds, out_of_fold, stratified_folds
from venmorph.training.metrics import Scores, score
from venmorph.training.pictures import pictures_of
from venmorph.training.pipeline import NetworkPlan, require_torch, training_pictures
from venmorph.training.study_table import Names

# With fewer groups than this, resampling whole groups gives no usable interval.
_MIN_GROUPS_TO_RESAMPLE = 8


class Evaluation(Record):
    method: str
    n_cells: int
    classes: list[str]
    notes: list[str]
    verdict: Scores
    balanced_accuracy_by_model: dict[str, float]


def cross_validate(
    cells: LabelledCells, n_folds: int, seed: int, group_by: str | None, plan: NetworkPlan | None
) -> Evaluation:
    """No lab or donor is on both sides of a fold, wherever groups are given."""
    grouped = with_groups(cells, group_by)
    if grouped.groups:
        folds = grouped_folds(cells.labels, grouped.main_groups, n_folds, seed)
        how = f"grouped by {next(iter(grouped.groups))}"
    else:
        folds = stratified_folds(cells.labels, n_folds, seed)
        how = (
            "of single cells, since no lab or donor parts them; expect less on another lab's cells"
        )
    (votes,) = out_of_fold(cells.features, cells.labels, cells.main_groups, [folds])
    combined = np.mean(list(votes.values()), axis=0)
    if plan is not None:
        votes["vgg16_bn"] = _network_out_of_fold(cells, folds, plan)
        combined = TABLE_WEIGHT * combined + (1 - TABLE_WEIGHT) * votes["vgg16_bn"]
    voters = "Table models and network" if plan else "Table models"
    method = f"{voters} in {len(set(folds))} folds {how}."
    lonely = [
        str(label)
        for label in np.unique(cells.labels)
        if len(set(folds[cells.labels == label])) == 1
    ]
    notes = [
        f"All {label} cells are in one fold, so that class is never learned when tested."
        for label in lonely
    ]
    return _evaluation(
        cells, grouped, np.unique(cells.labels).tolist(), combined, votes, method, notes
    )


def evaluate_model(cells: LabelledCells, models: Models, group_by: str | None) -> Evaluation:
    manifest = models.manifest
    if unknown := sorted(set(cells.labels.tolist()) - set(manifest.classes)):
        raise VenmorphError(
            f"The model has no class {', '.join(unknown)}. It has {', '.join(manifest.classes)}."
        )
    votes = {name: model.predict_proba(cells.features) for name, model in models.tables.items()}
    combined = np.mean(list(votes.values()), axis=0)
    notes = ["These figures mean something only if the model was trained on none of these cells."]
    if models.network is not None and cells.trees is not None:
        readings = (models.network.read(pictures_of(tree) / 255) for tree in cells.trees)
        votes["vgg16_bn"] = np.array([reading.probabilities.mean(axis=0) for reading in readings])
        combined = (
            manifest.table_weight * combined + (1 - manifest.table_weight) * votes["vgg16_bn"]
        )
        notes.append(
            "Every cell gets its best class here, even one that classify leaves undetermined."
        )
    method = f"Model {manifest.version}{'' if 'vgg16_bn' in votes else ', table models alone'}."
    return _evaluation(
        cells, with_groups(cells, group_by), list(manifest.classes), combined, votes, method, notes
    )


def label_from_group(labels: Names, groups: Names) -> float:
    """The balanced accuracy of the best rule that knows only each cell's group."""
    counts = _contingency(labels, groups)
    return float((counts / counts.sum(axis=0)).max(axis=1).sum() / counts.shape[1])


def _contingency(labels: Names, groups: Names) -> Ints:
    group_of, class_of = (np.unique(values, return_inverse=True)[1] for values in (groups, labels))
    counts = np.zeros((group_of.max() + 1, class_of.max() + 1), int)
    np.add.at(counts, (group_of, class_of), 1)
    return counts


def _evaluation(
    cells: LabelledCells,
    grouped: LabelledCells,
    classes: list[str],
    combined: Floats,
    votes: dict[str, Floats],
    method: str,
    notes: list[str],
) -> Evaluation:
    truth = np.array([classes.index(label) for label in cells.labels])
    units = np.unique(grouped.main_groups, return_inverse=True)[1]
    if units.max() + 1 >= _MIN_GROUPS_TO_RESAMPLE:
        method += f" Intervals are 95 %, from resampling whole {next(iter(grouped.groups))}s."
    else:
        units = np.arange(len(cells))
        method += (
            " Intervals are 95 %, from resampling cells, "
            "so they leave out how labs and donors differ."
        )
    for name, groups in cells.groups.items():
        if (
            len(set(groups)) > 1
            and chi2_contingency(_contingency(cells.labels, groups)).pvalue < 0.05
        ):
            notes.append(
                f"The {name} predicts the label: a rule that knows only the {name} has a balanced "
                f"accuracy of {label_from_group(cells.labels, groups):.2f}. A model may learn the "
                f"{name} and not the cell."
            )
    return Evaluation(
        method=method,
        n_cells=len(cells),
        classes=classes,
        notes=notes,
        verdict=score(truth, combined, classes, units),
        balanced_accuracy_by_model={
            name: np.mean([(vote.argmax(axis=1)[truth == k] == k).mean() for k in np.unique(truth)])
            for name, vote in votes.items()
        },
    )


def _network_out_of_fold(cells: LabelledCells, folds: Ints, plan: NetworkPlan) -> Floats:
    require_torch()
    from venmorph.training.cnn import train_network
    from venmorph.training.export import float_probabilities

    own = np.stack([pictures_of(tree) for tree in cells.trees or ()])
    pictures, labels = training_pictures(own, cells.labels, plan)
    classes = np.unique(labels)
    votes = np.zeros((len(cells), len(classes)))
    for fold in np.unique(folds):
        held_out = np.flatnonzero(folds == fold)
        seen, targets = np.unique(np.delete(labels, held_out), return_inverse=True)
        network = train_network(
            np.delete(pictures, held_out, axis=0), targets, plan.recipe, None, plan.pretrained
        )
        for i in held_out:
            votes[i, np.isin(classes, seen)] = float_probabilities(network, own[i]).mean(axis=0)
    return votes
