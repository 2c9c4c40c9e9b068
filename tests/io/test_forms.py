"""One synthetic neuron, saved and damaged as files really are. expected.csv is model-labelled."""

import csv

import pytest

import venmorph
from helpers import FORMS, outline

ROWS = list(csv.DictReader((FORMS / "expected.csv").read_text().splitlines()))


def rows(outcome):
    chosen = [row for row in ROWS if row["outcome"] == outcome]
    return pytest.mark.parametrize("row", chosen, ids=[row["file"] for row in chosen])


@pytest.fixture(scope="module")
def clean():
    return venmorph.classify(FORMS / "clean.swc", heatmaps=False)


def test_clean_file_is_judged_and_has_no_flag(clean):
    assert clean.label != "undetermined"
    assert clean.qc == ()
    assert outline(FORMS / "clean.swc") == pytest.approx([2, 4, 6, 422.7], abs=0.01)


@rows("same")
def test_harmless_forms_give_the_clean_result(row, clean):
    result = venmorph.classify(FORMS / row["file"], heatmaps=False)
    assert outline(FORMS / row["file"]) == pytest.approx(outline(FORMS / "clean.swc"))
    assert (result.label, result.qc) == (clean.label, ())
    for key in ("mean_diameter_um", "surface_um2", "volume_um3"):
        assert result.morphometrics[key] == pytest.approx(clean.morphometrics[key], rel=1e-4)
    # A soma that is drawn in another style has a radius of its own, and the score follows that.
    radius = result.morphometrics["soma_radius_um"]
    assert radius == pytest.approx(8, rel=0.03)
    same_soma = venmorph.read(FORMS / "clean.swc")
    same_soma.radius[0] = radius
    assert result.models == pytest.approx(venmorph.classify(same_soma).models, abs=0.02)


@rows("flagged")
def test_faults_are_flagged_with_place_measure_and_remedy(row):
    flags = venmorph.classify(FORMS / row["file"], heatmaps=False).qc
    flag = next(flag for flag in flags if flag.code == row["flag"])
    assert flag.nodes and flag.advice
    assert None not in (flag.value, flag.threshold)


@rows("read")
def test_unusual_forms_lose_no_branch(row):
    result = venmorph.classify(FORMS / row["file"], heatmaps=False)
    assert result.morphometrics["n_tips"] == (0 if row["file"] == "soma_only.swc" else 6)


@rows("refused")
def test_broken_files_are_refused_at_their_line(row):
    with pytest.raises(venmorph.ReadError) as refusal:
        venmorph.read(FORMS / row["file"])
    assert refusal.value.line == (int(row["line"]) if row["line"] else None)


@pytest.mark.parametrize(
    ("name", "nodes"),
    [
        ("z_drift_one_stem.swc", (2,)),
        ("z_jump.swc", (5,)),
        ("detached_branch.swc", (27,)),
        ("stems_as_roots.swc", (2, 19)),
        ("stem_far_from_soma.swc", (19,)),
        ("trifurcation.swc", (8,)),
        ("radius_nan.swc", (10,)),
        ("soma_label_in_dendrite.swc", (25,)),
    ],
)
def test_flags_name_the_files_own_nodes(name, nodes):
    assert venmorph.check(FORMS / name).qc[0].nodes == nodes


@pytest.mark.parametrize(
    "name",
    [
        "root_not_soma.swc",
        "repeated_row.swc",
        "neurites_type_zero.swc",
        "stems_as_roots.swc",
        "two_cells.swc",
    ],
)
def test_repaired_files_measure_as_the_clean_one(name):
    assert outline(FORMS / name) == pytest.approx(outline(FORMS / "clean.swc"))
