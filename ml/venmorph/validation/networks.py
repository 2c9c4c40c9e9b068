"""Networks against each other, and the weight of the vote: on fresh grown cells and the corpus.

The four real VEN files take no part in either choice.
"""

from functools import cache
from pathlib import Path

import numpy as np
from scipy.special import softmax

from venmorph.core.types import Floats, Mask
from venmorph.errors import VenmorphError
from venmorph.io.markdown import table
from venmorph.labels import VON_ECONOMO
from venmorph.models.cnn import ServedNetwork
from venmorph.models.folder import NETWORK, load_models
from venmorph.models.prepared import SHIPPED
from venmorph.models.voters import TableVoter
from venmorph.training.grown import Pictures, features_of, grown, pictures_of
from venmorph.training.real_cells import corpus_cells
from venmorph.validation.common import share
from venmorph.verdict.examination import Examination
from venmorph.verdict.scope import foreign_because

N_GROWN, SEED = 600, 2028
CANDIDATES = Path("build", "networks")
_HEADER = ["Synthetic VENs found", "Other synthetic cells called VEN", "Corpus cells called VEN"]


@cache
def _test_cells(data: Path) -> tuple[Pictures, Floats, list[Mask]]:
    """Pictures, features, and the members of the three groups."""
    seen = (Examination(cell.neuron) for cell in corpus_cells(data) if cell.may_train)
    real = [x.prepared for x in seen if not x.obstacles and not any(foreign_because(x.prepared))]
    (pictures, labels), (features, _) = (
        grown(f, N_GROWN, SEED) for f in (pictures_of, features_of)
    )
    group = np.append(labels != VON_ECONOMO, np.full(len(real), 2))
    return (
        np.concatenate([pictures, [pictures_of(cell) for cell in real]]),
        np.concatenate([features, [cell.features for cell in real]]),
        [group == k for k in range(3)],
    )


@cache
def _scores(path: Path, data: Path) -> Floats:
    network, pictures = ServedNetwork(path), _test_cells(data)[0]
    return np.array(
        [np.mean([softmax(network.read(v / 255)[0])[1] for v in views]) for views in pictures]
    )


def _row(scores: Floats, data: Path) -> list[str]:
    return [share(scores[members] > 0.5) for members in _test_cells(data)[2]]


def widths(data: Path) -> str:
    """Every network in `build/networks`, where `make networks` puts them, and the shipped one."""
    if not (paths := {path.stem: path for path in sorted(CANDIDATES.glob("*.onnx"))}):
        raise VenmorphError(f"There are no networks in {CANDIDATES}. Run `make networks`.")
    paths["Shipped"] = SHIPPED / NETWORK
    rows = (
        [name, f"{p.stat().st_size / 1e6:.1f}", *_row(_scores(p, data), data)]
        for name, p in paths.items()
    )
    return table(["Network", "MB", *_HEADER], rows)


def weights(data: Path) -> str:
    features, tables = (
        _test_cells(data)[1],
        [v for v in load_models(None).voters if isinstance(v, TableVoter)],
    )
    of_tables = np.mean([voter.model.probabilities(features)[:, 1] for voter in tables], axis=0)
    of_network = _scores(SHIPPED / NETWORK, data)
    rows = (
        [f"{k}/6", *_row(k / 6 * of_tables + (1 - k / 6) * of_network, data)]
        for k in (0, 2, 3, 4, 6)
    )
    return table(["The table models' weight", *_HEADER], rows)
