"""From labelled cells to a model folder."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from venmorph.core.types import Floats, Names
from venmorph.errors import VenmorphError
from venmorph.labels import PYRAMIDAL, VON_ECONOMO
from venmorph.models.folder import MANIFEST, NETWORK, TRAINING_CELLS, Manifest, Rule, write_manifest
from venmorph.models.reference import summarise
from venmorph.models.table import TableModel
from venmorph.models.voters import Seat, seats_of
from venmorph.training.dataset import LabelledCells
from venmorph.training.estimators import TABLE_MODELS
from venmorph.training.grown import Pictures, grown, pictures_of
from venmorph.training.recipe import Recipe
from venmorph.training.tables import fit_table_models
from venmorph.verdict.scope import foreign_because

if TYPE_CHECKING:
    from venmorph.training.network import Network

log = logging.getLogger(__name__)
_CHECKPOINT = "training.checkpoint"
TABLE_WEIGHT = 1 / 2
_MIN_SHARE_WITH_APICAL = 0.8


@dataclass(frozen=True)
class NetworkPlan:
    """How to train a network: the recipe, and the grown cells to mix in."""

    recipe: Recipe
    grown: tuple[Pictures, Names] | None = None

    @classmethod
    def of(cls, recipe: Recipe, n_grown: int, labels: Names) -> "NetworkPlan":
        """Grown cells keep their true labels, so interneurons come only with a class `other`."""
        if n_grown and not {VON_ECONOMO, PYRAMIDAL} <= set(labels):
            raise VenmorphError(f"Grown cells need classes named {VON_ECONOMO} and {PYRAMIDAL}.")
        return cls(
            recipe, grown(pictures_of, n_grown, recipe.seed, set(labels)) if n_grown else None
        )

    def train(self, pictures: Pictures, labels: Names, checkpoint: Path | None = None) -> "Network":
        """The network's classes are the sorted labels."""
        from venmorph.training.cnn import train_network

        if self.grown:
            is_known = np.isin(self.grown[1], labels)
            pictures = np.concatenate([pictures, self.grown[0][is_known]])
            labels = np.concatenate([labels, self.grown[1][is_known]])
        classes = np.unique(labels, return_inverse=True)[1]
        return train_network(pictures, classes, self.recipe, checkpoint)


def train(cells: LabelledCells, out: Path, seed: int, plan: NetworkPlan | None) -> Manifest:
    """Write a model folder. Run again after an interruption, it resumes from its checkpoint."""
    require_new(out)
    out.mkdir(parents=True, exist_ok=True)
    (out / NETWORK).unlink(missing_ok=True)
    trained_on = f"The table models were trained on the user's own {len(cells)} labelled cells."
    if plan is not None:
        from venmorph.training.export import to_onnx

        network = plan.train(cells.pictures, cells.labels, out / _CHECKPOINT)
        (out / NETWORK).write_bytes(to_onnx(network))
        start = "ImageNet's weights" if plan.recipe.width else "venmorph's shipped network"
        mixed = f" and {len(plan.grown[1])} synthetic ones" if plan.grown else ""
        trained_on += f" The network was tuned from {start} on the same cells{mixed}."
    log.info("Fitting the six table models to %d cells", len(cells))
    tables = fit_table_models(cells.features, cells.labels, cells.main_groups, seed)
    reference = summarise(cells.features, cells.labels, cells.main_groups)
    manifest = finish_folder(
        out,
        tables,
        rule_of(cells, np.unique(cells.labels).tolist()),
        cells.features,
        reference=reference,
        trained_on=trained_on,
    )
    (out / _CHECKPOINT).unlink(missing_ok=True)
    return manifest


def require_new(out: Path) -> None:
    if (out / MANIFEST).exists():
        raise VenmorphError(f"{out} holds a model already. Choose a new folder.")


def rule_of(cells: LabelledCells, classes: Sequence[str]) -> Rule:
    """Each guard holds unless most of a class's own cells speak against it."""
    members = {
        label: [
            cell
            for cell, own in zip(cells.prepared or (), cells.labels, strict=False)
            if own == label
        ]
        for label in classes
    }
    foreign = [
        c for c in classes if 2 * sum(any(foreign_because(x)) for x in members[c]) > len(members[c])
    ]
    has_apical = [cell.has_apical for cell in members.get(PYRAMIDAL, ())]
    needs_apical = PYRAMIDAL in classes and sum(has_apical) >= _MIN_SHARE_WITH_APICAL * len(
        has_apical
    )
    return Rule(classes=classes, needs_apical=needs_apical, foreign_classes=foreign)


def finish_folder(
    out: Path, tables: dict[str, TableModel], rule: Rule, seen: Floats, **about: Any
) -> Manifest:
    """Write the table models and the manifest beside any network.

    `seen` holds the features of the real training cells, by which an evaluation knows them.
    """
    for key, model in tables.items():
        model.save(out / f"{key}.npz")
    np.save(out / TRAINING_CELLS, seen.astype(np.float32))
    return write_manifest(out, seats((out / NETWORK).exists()), **rule.model_dump(), **about)


def seats(has_network: bool) -> list[Seat]:
    titles = {key: model.title for key, model in TABLE_MODELS.items()}
    return seats_of(titles, NETWORK if has_network else None, TABLE_WEIGHT)
