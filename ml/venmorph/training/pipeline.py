"""From labelled cells to a model folder."""

import logging
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from venmorph.core.types import Names
from venmorph.errors import VenmorphError
from venmorph.labels import PYRAMIDAL, VON_ECONOMO
from venmorph.models.folder import MANIFEST, NETWORK, Manifest, write_manifest
from venmorph.models.reference import summarise
from venmorph.models.voters import Seat, seats_of
from venmorph.training.dataset import LabelledCells
from venmorph.training.estimators import TABLE_MODELS
from venmorph.training.pictures import Pictures, grown_pictures, pictures_of
from venmorph.training.recipe import Recipe
from venmorph.training.tables import fit_table_models
from venmorph.verdict import scope

log = logging.getLogger(__name__)
_CHECKPOINT = "training.checkpoint"
_MAX_CHECKED_CELLS = 40
# The table models fall to chance on an unseen lab, so they may only temper the network.
TABLE_WEIGHT = 1 / 3


@dataclass(frozen=True)
class NetworkPlan:
    """How to train a network: the recipe, and how many grown cells to mix in."""

    recipe: Recipe
    n_grown: int = 0
    pretrained: Path | None = None


def train(cells: LabelledCells, out: Path, seed: int, plan: NetworkPlan | None) -> Manifest:
    """Write a model folder. Run again after an interruption, it resumes from its checkpoint."""
    if (out / MANIFEST).exists():
        raise VenmorphError(f"{out} holds a model already. Choose a new folder.")
    out.mkdir(parents=True, exist_ok=True)
    (out / NETWORK).unlink(missing_ok=True)
    trained_on = f"The table models were trained on the user's own {len(cells)} labelled cells."
    if plan is not None:
        trained_on += " " + _write_network(cells, plan, out)
    manifest = finish_folder(cells, out, seed, trained_on)
    (out / _CHECKPOINT).unlink(missing_ok=True)
    return manifest


def finish_folder(cells: LabelledCells, out: Path, seed: int, trained_on: str) -> Manifest:
    """Fit the table models, and write them and the manifest beside any network."""
    log.info("Fitting the six table models to %d cells", len(cells))
    tables = fit_table_models(cells.features, cells.labels, cells.main_groups, seed)
    for key, model in tables.items():
        model.save(out / f"{key}.npz")
    return write_manifest(
        out,
        seats(has_network=(out / NETWORK).exists()),
        classes=np.unique(cells.labels).tolist(),
        reference=summarise(cells.features, cells.labels, cells.main_groups),
        trained_on=trained_on,
        # A model that was shown Purkinje cells may be asked about them.
        cortical_only=not any(any(scope.foreign_because(tree)) for tree in cells.trees or ()),
    )


def seats(has_network: bool) -> list[Seat]:
    titles = {key: model.title for key, model in TABLE_MODELS.items()}
    return seats_of(titles, NETWORK if has_network else None, TABLE_WEIGHT)


def training_pictures(own: Pictures, labels: Names, plan: NetworkPlan) -> tuple[Pictures, Names]:
    """The user's pictures and labels, followed by those of any grown cells."""
    if not plan.n_grown:
        return own, labels
    if not {VON_ECONOMO, PYRAMIDAL} <= set(labels):
        raise VenmorphError(f"Grown cells need classes named {VON_ECONOMO} and {PYRAMIDAL}.")
    grown, grown_labels = grown_pictures(plan.n_grown, plan.recipe.seed)
    return np.concatenate([own, grown]), np.concatenate([labels, grown_labels])


def _write_network(cells: LabelledCells, plan: NetworkPlan, out: Path) -> str:
    from venmorph.training.cnn import train_network
    from venmorph.training.export import compare, export_int8

    own = np.stack([pictures_of(tree) for tree in cells.trees or ()])
    pictures, labels = training_pictures(own, cells.labels, plan)
    classes = np.unique(labels, return_inverse=True)[1]
    network = train_network(pictures, classes, plan.recipe, out / _CHECKPOINT, plan.pretrained)
    log.info("Exporting the network as int8")
    sample = np.random.default_rng(0).permutation(own)[:_MAX_CHECKED_CELLS]
    int8 = export_int8(network, sample)
    (out / NETWORK).write_bytes(int8)
    agreement = compare(network, int8, sample)
    grown = f" and {plan.n_grown} synthetic ones" if plan.n_grown else ""
    return (
        f"The network was trained on the same cells{grown} for {plan.recipe.epochs} epochs; int8 "
        f"changed its label for {agreement.n_changed_labels} of {agreement.n_cells} cells checked."
    )
