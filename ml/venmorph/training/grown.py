"""Grown cells for training, prepared just as served cells are."""

from collections.abc import Callable, Collection
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from venmorph.core.parallel import in_processes
from venmorph.core.types import Floats, Names
from venmorph.labels import OTHER, PYRAMIDAL, VON_ECONOMO
from venmorph.models.prepared import PreparedCell
from venmorph.render.views import flatten, principal_axes, render_parts
from venmorph.synthetic import grow
from venmorph.verdict.preparation import prepare

Pictures = NDArray[np.uint8]

# Each type's label and share. Modified pyramidal neurons are left out: their dendrites are those
# of a VEN without a brush, so only the anatomical criteria can tell them apart.
MIX = {
    "ven_few_stems": (VON_ECONOMO, 0.21),
    "ven_many_stems": (VON_ECONOMO, 0.21),
    "pyramidal": (PYRAMIDAL, 0.18),
    "pyramidal_cut_apical": (PYRAMIDAL, 0.05),
    "pyramidal_thick_basal": (PYRAMIDAL, 0.13),
    "pyramidal_few_stems": (PYRAMIDAL, 0.03),
    "fork": (OTHER, 0.03),
    "bipolar_interneuron": (OTHER, 0.08),
    "multipolar": (OTHER, 0.08),
}
LABELS = (OTHER, PYRAMIDAL, VON_ECONOMO)


def pictures_of(cell: PreparedCell, rng: np.random.Generator | None = None) -> Pictures:
    """A cell's views as bytes; given `rng`, perhaps from a little off its plane.

    A slender cell has no clear second axis, so the network must not mind a roll about the first.
    """
    axes = principal_axes(cell.tree)
    if rng is not None and rng.random() < 0.5:
        angles = rng.normal(0, [40, 8, 12])
        axes = Rotation.from_euler("xyz", angles, degrees=True).as_matrix() @ axes
    return np.round(255 * flatten(render_parts(cell.tree, axes))).astype(np.uint8)


def features_of(cell: PreparedCell, _rng: np.random.Generator) -> Floats:
    return cell.features


Form = Callable[[PreparedCell, np.random.Generator], NDArray[Any]]


def grown(
    form: Form, n_cells: int, seed: int, labels: Collection[str] = LABELS
) -> tuple[NDArray[Any], Names]:
    """Grow cells of the types that have these labels, on all cores: their form, and their label."""
    shares = np.array([share * (label in labels) for label, share in MIX.values()])
    types = np.random.default_rng(seed).choice(list(MIX), n_cells, p=shares / shares.sum())
    tasks = [(cell_type, (seed, i)) for i, cell_type in enumerate(types.tolist())]
    like = _grow(form, tasks[0])
    forms = in_processes(partial(_grow, form), tasks, at_most=n_cells // 200)
    return np.fromiter(forms, (like.dtype, like.shape), n_cells), np.array(
        [MIX[t][0] for t in types]
    )


def _grow(form: Form, task: tuple[str, tuple[int, int]]) -> NDArray[Any]:
    cell_type, seed = task
    return form(prepare(grow(cell_type, seed)), np.random.default_rng((*seed, 1)))
