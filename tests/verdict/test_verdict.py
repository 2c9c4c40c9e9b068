import io
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import venmorph
from helpers import CLEAN, DATA, EXAMPLES, FORMS, PYRAMIDAL, VEN, needs_data, parse
from venmorph.core import edits
from venmorph.io import format_swc
from venmorph.models.features import features_of_cell
from venmorph.models.folder import load_models
from venmorph.render.heatmap import from_data_uri
from venmorph.synthetic import grow
from venmorph.synthetic.examples import example_cells
from venmorph.training.real_cells import other_labs_cells, study_cells
from venmorph.validation import corpus
from venmorph.validation.common import classify_all
from venmorph.validation.damage import with_one_basal_stem
from venmorph.validation.heatmaps import drops_in_logit
from venmorph.validation.retracing import SAME_CELL


def test_the_result_has_every_vote_and_follows_the_rule():
    result = venmorph.classify(EXAMPLES / "synthetic_ven.swc")
    assert (result.name, result.label, result.classical_criteria, result.review) == (
        "synthetic_ven.swc",
        "von_economo",
        "met",
        (),
    )
    tables = [
        result.models[key] for key in ("bart", "c50", "random_forest", "xgboost", "svm", "mars")
    ]
    views = [result.models[f"vgg16_bn_{view}"] for view in ("original", "diameter", "soma")]
    assert result.p_von_economo == pytest.approx((np.mean(tables) + np.mean(views)) / 2, abs=2e-4)
    assert sum(result.probabilities.values()) == pytest.approx(1, abs=2e-4)
    assert [
        Image.open(io.BytesIO(from_data_uri(uri))).size for uri in result.heatmaps.values()
    ] == [(448, 448)] * 3


def test_explanations_add_up():
    result = venmorph.classify(parse(PYRAMIDAL))
    forest = result.explanation.shap["random_forest"]
    assert forest.baseline + sum(forest.values.values()) == pytest.approx(
        result.models["random_forest"], abs=1e-3
    )
    assert "Dendritic stems" in forest.values
    assert [sum(s.values()) for s in result.explanation.grad_cam_share.values()] == pytest.approx(
        [1] * 3, abs=0.01
    )
    stems = result.explanation.reference["n_stems"]
    assert stems.value == result.morphometrics["dendrite_n_stems"]
    assert [(r.label, r.n) for r in stems.ranges if r.like_for_like] == [
        ("pyramidal", 21),
        ("von_economo", 26),
    ]
    assert {r.archive: r.position for r in stems.ranges}.items() >= {
        "allman": "above",
        "zagreb": "within",
    }.items()


@pytest.mark.parametrize(
    ("cell", "reason"),
    [
        (FORMS / "no_soma.swc", "no soma"),
        (FORMS / "soma_only.swc", "no dendrites"),
        (FORMS / "two_cells.swc", "2 somata"),
        (FORMS / "radii_all_one.swc", "no measured radii"),
        (FORMS / "units_nm.swc", "unit"),
        (FORMS / "units_voxels.swc", "unit"),
        (parse(CLEAN, units=0.3), "glial"),
        (replace(parse(CLEAN), kind=np.minimum(parse(CLEAN).kind, 2)), "no dendrites"),
        (edits.prune(parse(CLEAN), parse(CLEAN).kind == 3), "Only one dendrite"),
    ],
    ids=range(9),
)
def test_what_cannot_be_judged_is_undetermined(cell, reason):
    result = venmorph.classify(cell)
    assert (result.label, result.p_von_economo, result.models) == ("undetermined", None, {})
    assert reason in result.summary and reason in " ".join(result.review)


@pytest.mark.parametrize(
    ("cell", "limits", "is_unusable"),
    [
        (parse(VEN), {"max_reach_um": 100}, True),
        (replace(parse(VEN), radius=6 * parse(VEN).radius), {}, True),
        (replace(parse(VEN), radius=6 * parse(VEN).radius), {"max_mean_diameter_um": 99}, False),
        (parse("1 1 0 0 0 5 -1\n2 3 0 90 0 1 -1\n3 3 0 190 0 2 2"), {}, True),
        (parse("1 1 0 0 0 5 -1\n2 3 0 9 0 1 1"), {}, True),
    ],
    ids=range(5),
)
def test_a_cell_is_unusable_exactly_when_it_has_an_error_flag(cell, limits, is_unusable):
    result = venmorph.classify(cell, thresholds=venmorph.Thresholds(**limits), heatmaps=False)
    has_error = any(flag.severity == "error" for flag in result.qc)
    assert has_error == (result.label == "undetermined") == is_unusable


def test_a_soma_is_replaced_only_by_the_limits_in_force():
    limits = venmorph.Thresholds(max_soma_radius_um=1000)
    result = venmorph.classify(FORMS / "soma_huge.swc", thresholds=limits)
    seen = result.explanation.reference["soma_radius_um"].value
    assert seen == pytest.approx(result.morphometrics["soma_radius_um"])


def test_a_warning_or_an_absurd_soma_sends_the_cell_to_review():
    (reason,) = venmorph.classify(EXAMPLES / "synthetic_z_drift.swc").review
    assert reason.startswith("Out of line with the soma in Z")
    huge, none = (
        venmorph.classify(FORMS / name) for name in ("soma_huge.swc", "soma_zero_radius.swc")
    )
    assert huge.p_von_economo == none.p_von_economo
    assert "soma's size is unusable" in " ".join(huge.review)


def test_disagreement_and_a_middling_score_send_the_cell_to_review():
    cells = [grow(t, (3, i)) for t in ("pyramidal_thick_basal", "fork") for i in range(20)]
    seen = Counter()
    for result in classify_all(cells):
        if result.label != "undetermined":
            votes, reasons = list(result.models.values()), " ".join(result.review)
            disagree = (np.mean(votes[:6]) > 0.5) != (np.mean(votes[6:]) > 0.5)
            assert ("voters disagree" in reasons) == disagree
            assert ("vote is close" in reasons) == (
                0.3 < result.p_von_economo < 0.7 and not disagree
            )
            seen.update(disagree=disagree, middle="vote is close" in reasons)
    assert seen["disagree"] and seen["middle"]


@pytest.mark.parametrize(
    "cell_type",
    [
        "ven_few_stems",
        "ven_many_stems",
        "pyramidal",
        "pyramidal_cut_apical",
        "pyramidal_thick_basal",
    ],
)
def test_the_verdict_is_about_the_cell_and_not_its_tracing(cell_type):
    cell, rng = grow(cell_type, 11), np.random.default_rng(0)
    same = [edit(cell, rng) for edit in SAME_CELL.values()]
    before, *after = classify_all([cell, *same, *(edits.resample(cell, um) for um in (1, 4, 10))])
    assert {result.label for result in after} == {before.label} != {"undetermined"}
    moves = [abs(result.p_von_economo - before.p_von_economo) for result in after]
    assert max(moves[: len(same)]) <= 0.05 and max(moves) <= 0.10


def test_the_order_of_three_branches_at_one_node_does_not_matter():
    rows = (FORMS / "trifurcation.swc").read_text().splitlines()
    forwards, backwards = (features_of_cell(parse("\n".join(r))) for r in (rows, rows[::-1]))
    assert forwards == pytest.approx(backwards)


def test_names_comments_and_dendrite_types_do_not_reach_the_models():
    cell = parse(PYRAMIDAL)
    untyped = replace(cell, kind=np.where(cell.is_dendrite, 3, cell.kind))
    disguised = venmorph.Upload(
        "spindle_VEN.swc", format_swc(untyped, "von Economo neuron").encode()
    )
    assert venmorph.classify(disguised).models == pytest.approx(
        venmorph.classify(cell).models, abs=0.005
    )


def test_many_stemmed_vens_are_found():
    results = classify_all(grow("ven_many_stems", (5, i)) for i in range(30))
    assert np.mean([result.label == "von_economo" for result in results]) >= 0.9


def test_hiding_the_hottest_tenth_matters_more_than_a_random_patch():
    cells = [parse(VEN), parse(PYRAMIDAL), *(grow("ven_many_stems", (6, i)) for i in range(3))]
    hottest, patches, _ = np.mean(
        [drops_in_logit(load_models(None).voters[-1].model, cell, 0) for cell in cells], axis=0
    )
    assert hottest > 1.5 * abs(patches)


def test_the_examples_are_what_the_generator_grows():
    for name, cell in example_cells().items():
        assert venmorph.read(EXAMPLES / name).xyz[1:] == pytest.approx(cell.xyz[1:], abs=1e-3)


@needs_data
def test_the_studys_cells_are_right():
    cells = study_cells(DATA)
    assert [r.label for r in classify_all(c.neuron for c in cells)] == [c.expect for c in cells]


@needs_data
def test_a_real_pyramidal_cell_with_one_basal_stem_is_never_a_silent_ven():
    cells = [cell.neuron for cell in study_cells(DATA) if cell.expect == "pyramidal"]
    results = classify_all(damaged for cell in cells for damaged in with_one_basal_stem(cell))
    assert len(results) > 70 and all(r.review for r in results if r.label == "von_economo")


@needs_data
def test_the_corpus_with_whole_labs_held_out():
    cells, (typed, erased) = corpus.corpus_cells(DATA), corpus.held_out(DATA)

    def share_pyramidal(results, group):
        return np.mean([r.label == "pyramidal" for r in corpus.by_group(cells, results)[group]])

    assert share_pyramidal(typed, corpus.NEOCORTICAL) >= 0.93
    assert share_pyramidal(typed, corpus.OTHER_KINDS) <= 0.05
    lead = share_pyramidal(erased, corpus.NEOCORTICAL) - share_pyramidal(erased, corpus.OTHER_KINDS)
    assert (1 + lead) / 2 >= 0.88
    assert np.mean([result.label == "von_economo" for result in typed]) <= 0.01


@needs_data
def test_a_trembling_tracing_scores_like_a_smooth_one():
    cell = venmorph.read(DATA / "cells" / "03a_pyramidal9aFI.CNG.swc")
    before, *after = classify_all([cell, *(edits.resample(cell, um) for um in (5, 8))])
    assert [r.p_von_economo for r in after] == pytest.approx([before.p_von_economo] * 2, abs=0.1)


@needs_data
def test_other_labs_cells():
    cells = other_labs_cells(DATA)
    results = classify_all(cell.neuron for cell in cells)
    counts = Counter(
        (cell.expect, result.label) for cell, result in zip(cells, results, strict=True)
    )
    assert counts["pyramidal", "pyramidal"] >= 44 and counts["pyramidal", "von_economo"] == 0
    assert (
        sum(bool(r.review) for c, r in zip(cells, results, strict=True) if c.expect == "pyramidal")
        <= 6
    )
    assert counts["not_von_economo", "von_economo"] <= 2
    assert counts["undetermined", "pyramidal"] == counts["undetermined", "von_economo"] == 0
    assert all(result.review for result in results if result.label == "von_economo")
