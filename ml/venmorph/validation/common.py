"""What the measurements share: classifying many cells, and writing figures."""

from collections.abc import Iterable
from functools import partial

from venmorph.core.neuron import Neuron
from venmorph.core.parallel import in_processes
from venmorph.io.markdown import table
from venmorph.labels import OTHER, PYRAMIDAL, UNDETERMINED, VON_ECONOMO
from venmorph.models.folder import load_models
from venmorph.models.table import TableModel
from venmorph.results import Classification
from venmorph.stats.donors import Estimate, wilson
from venmorph.verdict.examination import Examination
from venmorph.verdict.judge import judge


def classify_all(
    neurons: Iterable[Neuron], apical: TableModel | None = None
) -> list[Classification]:
    """With the shipped models, or with another apical model beside the shipped voters."""
    cells = list(neurons)
    return list(in_processes(partial(_classify, apical), cells, at_most=len(cells) // 100))


def _classify(apical: TableModel | None, neuron: Neuron) -> Classification:
    return judge(Examination(neuron, None, apical), "", load_models(None), heatmaps=False)


def share(hits: Iterable[bool]) -> str:
    """ "3 of 40 (3–20 %)", with Wilson's 95 % interval."""
    outcomes = list(hits)
    interval = wilson(sum(outcomes) / len(outcomes), len(outcomes))
    low, high = (100 * (bound or 0) for bound in (interval.low, interval.high))
    return f"{sum(outcomes)} of {len(outcomes)} ({low:.0f}–{high:.0f} %)"


def with_interval(estimate: Estimate) -> str:
    return f"{estimate.mean:.3f} ({estimate.low:.2f}–{estimate.high:.2f})"


def label_table(groups: dict[str, list[Classification]]) -> str:
    """How many cells of each group get each label, and how many go to review."""
    labels = (PYRAMIDAL, OTHER, VON_ECONOMO, UNDETERMINED)
    rows = (
        [
            title,
            *(share(result.label == label for result in results) for label in labels),
            share(bool(result.review) for result in results),
        ]
        for title, results in groups.items()
    )
    return table(["Cells", *(f"`{label}`" for label in labels), "With a review reason"], rows)
