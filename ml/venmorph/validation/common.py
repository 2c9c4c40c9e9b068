"""What the measurements share: classifying many cells, and writing figures."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

from venmorph.api import classify
from venmorph.core.neuron import Neuron
from venmorph.models.folder import Models
from venmorph.results import Classification
from venmorph.stats.donors import wilson


def classify_all(neurons: Iterable[Neuron], models: Models | None = None) -> list[Classification]:
    with ThreadPoolExecutor(4) as pool:
        return list(
            pool.map(lambda neuron: classify(neuron, models=models, heatmaps=False), neurons)
        )


def share(hits: Iterable[bool]) -> str:
    """ "3 of 40 (3–20 %)", with Wilson's 95 % interval."""
    outcomes = list(hits)
    interval = wilson(sum(outcomes) / len(outcomes), len(outcomes))
    low, high = (100 * (bound or 0) for bound in (interval.low, interval.high))
    return f"{sum(outcomes)} of {len(outcomes)} ({low:.0f}–{high:.0f} %)"
