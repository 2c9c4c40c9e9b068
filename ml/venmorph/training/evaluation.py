"""Evaluate a way of training by cross-validation, or a finished model on labelled cells."""

import numpy as np
from scipy.stats import chi2_contingency
from sklearn.metrics import recall_score
from sklearn.metrics.cluster import contingency_matrix

from venmorph.core.types import Floats, Ints, Names, Record
from venmorph.errors import VenmorphError
from venmorph.models.folder import Models
from venmorph.models.prepared import PreparedCell
from venmorph.models.voters import TableVoter, combine
from venmorph.render.views import VIEWS
from venmorph.training.dataset import LabelledCells, with_groups
from venmorph.training.folds import folds_of, out_of_fold
from venmorph.training.metrics import Scores, score
from venmorph.training.pictures import pictures_of
from venmorph.training.pipeline import NetworkPlan, seats, training_pictures

# Fewer groups than this do not show how much groups differ.
_MIN_GROUPS = 8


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
        folds = folds_of(cells.labels, n_folds, seed, grouped.main_groups)
        how = f"grouped by {next(iter(grouped.groups))}"
    else:
        folds = folds_of(cells.labels, n_folds, seed)
        how = (
            "of single cells, since no lab or donor parts them; expect less on another lab's cells"
        )
    (votes,) = out_of_fold(cells.features, cells.labels, cells.main_groups, [folds])
    if plan is not None:
        keys = [seat.key for seat in seats(has_network=True) if seat.view]
        votes |= dict(zip(keys, _network_out_of_fold(cells, folds, plan), strict=True))
    combined = combine(seats(plan is not None), votes)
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
    notes = ["These figures mean something only if the model was trained on none of these cells."]
    if cells.trees is None:
        tables = (voter for voter in models.voters if isinstance(voter, TableVoter))
        votes = {voter.seat.key: voter.model.probabilities(cells.features) for voter in tables}
    else:
        cast = [
            [v.vote(c).probabilities for v in models.voters] for c in map(PreparedCell, cells.trees)
        ]
        votes = {s.key: x for s, x in zip(manifest.voters, np.stack(cast, axis=1), strict=True)}
        notes.append(
            "Every cell gets its best class here, even one that classify leaves undetermined."
        )
    combined = combine(manifest.voters, votes)
    method = f"Model {manifest.version}{', table models alone' * (cells.trees is None)}."
    return _evaluation(
        cells, with_groups(cells, group_by), list(manifest.classes), combined, votes, method, notes
    )


def label_from_group(labels: Names, groups: Names) -> float:
    """The balanced accuracy of the best rule that knows only each cell's group."""
    counts = contingency_matrix(groups, labels)
    return float((counts / counts.sum(axis=0)).max(axis=1).sum() / counts.shape[1])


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
    called, groups_to_count = np.array(classes)[combined.argmax(axis=1)], None
    if len(set(grouped.main_groups)) >= _MIN_GROUPS:
        method += (
            f" Intervals are 95 %, and allow for how the {next(iter(grouped.groups))}s differ."
        )
        groups_to_count = grouped.main_groups
    else:
        method += " Intervals are 95 %, and leave out how labs and donors differ."
    for name, groups in cells.groups.items():
        if (
            len(set(groups)) > 1
            and chi2_contingency(contingency_matrix(groups, cells.labels)).pvalue < 0.05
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
        verdict=score(cells.labels, called, combined, classes, groups_to_count),
        balanced_accuracy_by_model={
            name: recall_score(truth, vote.argmax(axis=1), labels=np.unique(truth), average="macro")
            for name, vote in votes.items()
        },
    )


def _network_out_of_fold(cells: LabelledCells, folds: Ints, plan: NetworkPlan) -> Floats:
    from venmorph.training.cnn import train_network
    from venmorph.training.export import float_probabilities

    own = np.stack([pictures_of(tree) for tree in cells.trees or ()])
    pictures, labels = training_pictures(own, cells.labels, plan)
    classes = np.unique(labels)
    votes = np.zeros((len(VIEWS), len(cells), len(classes)))
    for fold in np.unique(folds):
        held_out = np.flatnonzero(folds == fold)
        seen, targets = np.unique(np.delete(labels, held_out), return_inverse=True)
        network = train_network(
            np.delete(pictures, held_out, axis=0), targets, plan.recipe, None, plan.pretrained
        )
        for i in held_out:
            votes[:, i, np.isin(classes, seen)] = float_probabilities(network, own[i])
    return votes
