"""The whole verdict on the corpus, with no cell scored by an apical model that saw its lab."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from venmorph.core.neuron import Kind, Neuron
from venmorph.labels import PYRAMIDAL, VON_ECONOMO
from venmorph.results import Classification
from venmorph.training.apical import examples_of, fit_apical_model
from venmorph.training.folds import folds_of
from venmorph.training.metrics import balanced_accuracy
from venmorph.training.real_cells import RealCell, corpus_cells
from venmorph.validation.common import classify_all, label_table, share, with_interval

N_FOLDS = 6
NEOCORTICAL, OTHER_KINDS = "Pyramidal, neocortex", "All that are not pyramidal"


def held_out(data: Path) -> tuple[list[Classification], list[Classification]]:
    """Each cell's verdict as the file is, and with its apical type erased."""
    cells = corpus_cells(data)
    examples = [examples_of(cell, i) for i, cell in enumerate(cells)]
    kinds, labs = np.array([(cell.expect, cell.lab) for cell in cells]).T
    folds = folds_of(kinds, N_FOLDS, 0, labs)
    typed: dict[int, Classification] = {}
    erased: dict[int, Classification] = {}
    for fold in np.unique(folds):
        model = fit_apical_model(x for i in np.flatnonzero(folds != fold) for x in examples[i])
        tested = np.flatnonzero(folds == fold).tolist()
        typed |= dict(
            zip(tested, classify_all((cells[i].neuron for i in tested), model), strict=True)
        )
        changed = [i for i in tested if (cells[i].neuron.kind == Kind.APICAL).any()]
        again = classify_all((without_apical_type(cells[i].neuron) for i in changed), model)
        erased |= dict(zip(changed, again, strict=True))
    return [typed[i] for i in range(len(cells))], [
        erased.get(i, typed[i]) for i in range(len(cells))
    ]


def without_apical_type(neuron: Neuron) -> Neuron:
    return replace(neuron, kind=np.where(neuron.kind == Kind.APICAL, Kind.BASAL, neuron.kind))


def by_group(
    cells: list[RealCell], results: list[Classification]
) -> dict[str, list[Classification]]:
    groups: dict[str, list[Classification]] = {}
    for cell, result in zip(cells, results, strict=True):
        if cell.expect == PYRAMIDAL:
            is_neocortical = cell.about["region"].startswith("neocortex")
            titles = [NEOCORTICAL if is_neocortical else "Pyramidal, hippocampus or not stated"]
        else:
            titles = [OTHER_KINDS, "… " + cell.kind.replace("_", " ")]
        for title in titles:
            groups.setdefault(title, []).append(result)
    return dict(
        sorted(
            groups.items(), key=lambda item: (item[0][0] != "P", item[0][0] != "A", -len(item[1]))
        )
    )


def on_corpus(data: Path) -> str:
    cells, (typed, erased) = corpus_cells(data), held_out(data)
    groups, untyped = by_group(cells, typed), by_group(cells, erased)
    pyramidal = {title: rs for title, rs in untyped.items() if title.startswith("Pyramidal")}
    rejected = [result.label != PYRAMIDAL for result in untyped[OTHER_KINDS]]

    def balanced(results: list[Classification]) -> str:
        found = [result.label == PYRAMIDAL for result in results]
        hits, sizes = np.array([(sum(x), len(x)) for x in (found, rejected)]).T
        return with_interval(balanced_accuracy(hits, sizes))

    wrong = [r for r in groups[OTHER_KINDS] if r.label == PYRAMIDAL]
    vens = [result for result in typed if result.label == VON_ECONOMO]
    shown = {f"{t}, apical type erased": untyped[t] for t in (*pyramidal, OTHER_KINDS)}
    return (
        f"{label_table(groups | shown)}\n"
        f"Called VEN: {share(r.label == VON_ECONOMO for r in typed)}, "
        f"{sum(not r.review for r in vens)} of them with no review reason. Of the {len(wrong)} "
        f"wrongly called pyramidal, {sum(not r.review for r in wrong)} have none. With apical "
        "types "
        f"erased, balanced accuracy for `pyramidal` is {balanced(untyped[NEOCORTICAL])} on "
        "neocortical pyramidal cells, and "
        f"{balanced([r for rs in pyramidal.values() for r in rs])} "
        "on all of them.\n"
    )
