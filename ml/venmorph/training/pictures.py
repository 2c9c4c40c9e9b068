"""Training pictures for the network."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from venmorph.core.neuron import Neuron
from venmorph.core.parallel import in_processes
from venmorph.labels import PYRAMIDAL, VON_ECONOMO
from venmorph.render.views import SIZE_PX, VIEWS, flatten, principal_axes, render_parts
from venmorph.synthetic import grow
from venmorph.verdict.preparation import prepare

Pictures = NDArray[np.uint8]

# Each type's share of the grown cells. Modified pyramidal neurons are left out: their dendrites
# are those of a VEN without a brush, so only the anatomical criteria can tell them apart.
GROWN_MIX = {
    "ven_few_stems": 0.21,
    "ven_many_stems": 0.21,
    "pyramidal": 0.20,
    "pyramidal_cut_apical": 0.06,
    "pyramidal_thick_basal": 0.14,
    "fork": 0.04,
    "bipolar_interneuron": 0.09,
    "multipolar": 0.05,
}


def grown_label(cell_type: str) -> str:
    """What the network learns to call a type. Every near miss counts against VEN."""
    return VON_ECONOMO if cell_type.startswith("ven_") else PYRAMIDAL


def pictures_of(tree: Neuron, rng: np.random.Generator | None = None) -> Pictures:
    """A prepared tree's views as bytes; given `rng`, perhaps from a little off its plane.

    A slender cell has no clear second axis, so the network must not mind a roll about the first.
    """
    axes = principal_axes(tree)
    if rng is not None and rng.random() < 0.5:
        angles = rng.normal(0, [40, 8, 12])
        axes = Rotation.from_euler("xyz", angles, degrees=True).as_matrix() @ axes
    return np.round(255 * flatten(render_parts(tree, axes))).astype(np.uint8)


def grown_pictures(n_cells: int, seed: int) -> tuple[Pictures, list[str]]:
    """Grow and draw cells on all cores. Returns their pictures and labels."""
    rng = np.random.default_rng(seed)
    types: Sequence[str] = rng.choice(list(GROWN_MIX), n_cells, p=list(GROWN_MIX.values())).tolist()
    pictures = np.empty((n_cells, len(VIEWS), SIZE_PX, SIZE_PX), np.uint8)
    tasks = [(cell_type, (seed, i)) for i, cell_type in enumerate(types)]
    for i, views in enumerate(in_processes(_grow_and_draw, tasks, at_most=n_cells // 200)):
        pictures[i] = views
    return pictures, [grown_label(cell_type) for cell_type in types]


def _grow_and_draw(task: tuple[str, tuple[int, int]]) -> Pictures:
    cell_type, seed = task
    return pictures_of(prepare(grow(cell_type, seed)).tree, np.random.default_rng((*seed, 1)))
