"""Does the heatmap point at what the network uses? Hide a tenth of the cell and see."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from scipy.special import softmax

from venmorph.core.neuron import Neuron
from venmorph.core.types import Floats
from venmorph.io.markdown import table
from venmorph.labels import PYRAMIDAL, VON_ECONOMO
from venmorph.models.cnn import ServedNetwork, grad_cam
from venmorph.models.folder import load_models
from venmorph.synthetic import grow
from venmorph.training.real_cells import other_labs_cells, study_cells
from venmorph.validation.common import share
from venmorph.verdict.preparation import prepare


def occlusion(data: Path) -> str:
    network = load_models(None).voters[-1].model
    real = study_cells(data) + other_labs_cells(data)
    groups = {
        "Real VENs": [cell.neuron for cell in real if cell.expect == VON_ECONOMO],
        "Real human pyramidal": [cell.neuron for cell in real if cell.expect == PYRAMIDAL],
        "Synthetic VENs": [
            grow(t, (2027, i)) for t in ("ven_few_stems", "ven_many_stems") for i in range(20)
        ],
    }
    rng, rows = np.random.default_rng(0), []
    for title, neurons in groups.items():
        with ThreadPoolExecutor(4) as pool:
            drops = np.array(
                list(
                    pool.map(drops_in_logit, [network] * len(neurons), neurons, range(len(neurons)))
                )
            )
        means = drops[rng.integers(len(drops), size=(2000, len(drops)))].mean(axis=1)
        spreads = zip(drops.mean(axis=0), *np.percentile(means, [2.5, 97.5], axis=0), strict=True)
        beats_both = share(drops[:, 0] > drops[:, 1:].max(axis=1))
        rows.append([title, *("{:.2f} ({:.2f} to {:.2f})".format(*s) for s in spreads), beats_both])
    return table(
        ["Cells", "Hottest tenth", "Random patches", "Random pixels", "Hottest beats both"], rows
    )


def drops_in_logit(network: ServedNetwork, neuron: Neuron, seed: int) -> tuple[float, ...]:
    """How far the log odds of the network's own answer fall when a tenth of the ink is hidden:
    the hottest, patches as coarse as the heatmap's, and scattered pixels."""
    rng = np.random.default_rng(seed)
    ink = np.array(list(prepare(neuron).pictures.values()))
    logits, evidence = map(np.array, zip(*map(network.read, ink), strict=True))
    answer = int(softmax(logits, axis=1).mean(axis=0).argmax())
    patches = rng.random(evidence.shape, np.float32)
    hottest, random = ([grad_cam(view[answer]) for view in maps] for maps in (evidence, patches))

    def log_odds(pictures: Floats) -> float:
        return float(np.mean([x[answer] - x[1 - answer] for x, _ in map(network.read, pictures)]))

    return tuple(
        log_odds(ink) - log_odds(_hide_top_tenth(ink, np.array(heat)))
        for heat in (hottest, random, rng.random(ink.shape))
    )


def _hide_top_tenth(ink: Floats, heat: Floats) -> Floats:
    hidden = ink.copy()
    for picture, hot in zip(hidden.reshape(len(ink), -1), heat.reshape(len(ink), -1), strict=True):
        hottest_first = np.argsort(-hot)
        picture[hottest_first[np.cumsum(picture[hottest_first]) <= 0.1 * picture.sum()]] = 0
    return hidden
