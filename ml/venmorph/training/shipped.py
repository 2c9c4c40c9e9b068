"""Rebuild the shipped models but for the network: `python -m venmorph.training.shipped DATA`.

The table models learn from grown cells, and the apical model from the corpus's open cells. The
study's table gives the reference ranges.
"""

import argparse
from pathlib import Path

import numpy as np

from venmorph.core.types import Floats, Names
from venmorph.labels import PYRAMIDAL, VON_ECONOMO
from venmorph.models.folder import Rule
from venmorph.models.prepared import APICAL_MODEL, SHIPPED
from venmorph.models.reference import summarise
from venmorph.training.apical import examples_of, fit_apical_model
from venmorph.training.dataset import of_table
from venmorph.training.grown import features_of, grown
from venmorph.training.pipeline import finish_folder
from venmorph.training.real_cells import corpus_cells
from venmorph.training.study_table import StudyTable
from venmorph.training.tables import fit_table_models
from venmorph.verdict.preparation import prepare

SEED = 0
N_GROWN = 4000
RULE = Rule(classes=(PYRAMIDAL, VON_ECONOMO), needs_apical=True)


def grown_rows() -> tuple[Floats, Names, Names]:
    """Features, classes and groups. The voters say only whether a cell is a VEN."""
    features, labels = grown(features_of, N_GROWN, SEED)
    return features, np.where(labels == VON_ECONOMO, labels, PYRAMIDAL), np.full(N_GROWN, "grown")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, default=SHIPPED)
    args = parser.parse_args()
    data, out = args.data, args.out

    examples = [(cell, examples_of(cell, i)) for i, cell in enumerate(corpus_cells(data))]
    fit_apical_model(x for _, of_cell in examples for x in of_cell).save(out / APICAL_MODEL)
    real = np.array([prepare(cell.neuron).features for cell, of_cell in examples if of_cell])
    rows = of_table(StudyTable.in_folder(data / "study"))
    manifest = finish_folder(
        out,
        fit_table_models(*grown_rows(), SEED),
        RULE,
        real,
        reference=summarise(rows.features, rows.labels, rows.main_groups),
        trained_on="The table models and the network were trained on synthetic cells only, and "
        f"the apical model on {len(real)} real cells from NeuroMorpho.Org (RRID:SCR_002145).",
    )
    print("Model version", manifest.version)


if __name__ == "__main__":
    main()
