import json

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from helpers import DATA, needs_data, require_torch
from venmorph.io.sheets import csv_line
from venmorph.morphometry.lmeasure import COLUMNS
from venmorph.stats.raters import cohen_kappa, fleiss_kappa


def test_a_planted_lab_effect_is_found(cli, tmp_path):
    """One variable tells the class inside each lab, and the opposite way in the other lab."""
    rng, rows = np.random.default_rng(0), [["cell_name", "label", "archive", *COLUMNS]]
    for i in range(120):
        lab, is_ven = i % 2, i // 2 % 2
        values = dict(zip(COLUMNS, rng.uniform(1, 2, 35).tolist(), strict=True))
        values["Length$Average"] = rng.uniform(0, 1) + [[1, 5], [9, 3]][lab][is_ven]
        rows.append(
            [f"cell{i}", ("pyramidal", "von_economo")[is_ven], f"lab{lab}", *values.values()]
        )
    (tmp_path / "table.csv").write_text("".join(map(csv_line, rows)))
    ranks = [
        f"{rater},{name},{order}"
        for rater in "ab"
        for order, name in enumerate(["Average length", "Number of stems", "Soma width", "Hair"])
    ]
    (tmp_path / "expert_ranking.csv").write_text("\n".join(["Rater,Variables,Order", *ranks]))

    options = ("--repeats", 4, "--seed", 1)  # With seed 0, four repeats never draw that variable.
    assert cli("study", tmp_path / "table.csv", *options, "--out", tmp_path)[0] == 0
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["paper_protocol"]["c50"]["accuracy"] > 0.9
    assert summary["leave_one_lab_out"]["c50"]["balanced_accuracy"] < 0.6
    assert next(iter(summary["importance"]["mean_rank"])) == "Average length"
    assert summary["experts"]["fleiss_kappa"] == 1 and "Hair" in summary["experts"]["not_ranked"]
    assert (tmp_path / "report.html").read_text().count("data:image/png") == 3


@needs_data
def test_the_published_accuracies_are_reproduced():
    from venmorph.study.protocol import run_repeats
    from venmorph.study.summary import summarise
    from venmorph.training.study_table import StudyTable

    table = StudyTable.in_folder(DATA / "study")
    is_ven = table.labels == "von_economo"
    for row in summarise(run_repeats(table, is_ven, 5, 0), table, is_ven)[
        "paper_protocol"
    ].values():
        assert row["accuracy"] >= row["published"] - 0.03


def test_the_image_analysis_holds_out_and_masks(monkeypatch, vgg16_weights):
    require_torch()
    from venmorph.study import network
    from venmorph.synthetic import grow
    from venmorph.training.dataset import LabelledCells
    from venmorph.training.recipe import Recipe

    monkeypatch.setattr(network, "VIEWS", ["original"])
    labels = np.array(["pyramidal", "ven_few_stems"] * 2)
    trees = [grow(str(label), i).dendritic_tree for i, label in enumerate(labels)]
    cells = LabelledCells(np.array(list("abcd")), labels, np.empty((4, 0)), {}, trees)
    (row,), gallery = network.network_analysis(
        cells, Recipe(epochs=1, frozen_blocks=4), [2], vgg16_weights
    )
    n_right = sum(
        entry["caption"].endswith(f"{label}, called {label}")
        for entry, label in zip(gallery, labels, strict=True)
    )
    assert row["whole"] == n_right / 4
    assert {"soma_masked", "dendrites_masked"} <= row.keys()


def test_kappas():
    first, second = np.random.default_rng(0).choice(list("abc"), (2, 50)).tolist()
    assert cohen_kappa(first, second) == pytest.approx(cohen_kappa_score(first, second))
    # Agreement is (1 + 1/3) / 2, and chance (2/3)² + (1/3)².
    assert fleiss_kappa(["aaa", "abb"]) == pytest.approx((2 / 3 - 5 / 9) / (4 / 9))
    assert fleiss_kappa(["aa", "aa"]) is cohen_kappa("aa", "aa") is None
