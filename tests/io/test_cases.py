"""Small files after public bug reports and specifications. expected.csv is model-labelled."""

import csv
import re

import pytest

import venmorph
from helpers import ROOT

CASES = ROOT / "tests" / "cases"
ROWS = list(csv.DictReader((CASES / "expected.csv").read_text().splitlines()))


@pytest.mark.parametrize("row", ROWS, ids=[row["file"] for row in ROWS])
def test_each_case_is_read_right(row):
    options = venmorph.ReadOptions(z_shrinkage=row["options"].partition(" ")[2] or 1)
    if row["refused"]:
        with pytest.raises(venmorph.ReadError, match=row["refused"]):
            venmorph.read(CASES / row["file"])
        return
    result = venmorph.classify(CASES / row["file"], options=options, heatmaps=False)
    for column, key, within in (
        ("stems", "dendrite_n_stems", 0),
        ("dendrite_length_um", "dendrite_total_length_um", 0.005),
        ("soma_radius_um", "soma_radius_um", 0.15),
    ):
        if row[column]:
            assert result.morphometrics[key] == pytest.approx(float(row[column]), rel=within)
    if row["flag"]:
        assert {flag.code for flag in result.qc} & set(row["flag"].split("|"))
    assert all(flag.severity == "info" for flag in result.qc if flag.code == row["no_warning"])
    if row["criterion"]:
        name, relation, status = re.split("(!?=)", row["criterion"])
        assert (result.criteria[name].status == status) == (relation == "=")


def test_a_textbook_ven_as_neurolucida_saves_it_meets_every_criterion():
    result = venmorph.classify(CASES / "asc_textbook_ven.asc")
    assert (result.label, result.review) == ("von_economo", ())
    assert {criterion.status for criterion in result.criteria.values()} == {"met"}
    assert [f.trees for f in result.qc if f.code == "joined_tree"] == [("tree 3 (axon)",)]


def test_a_copy_of_the_fork_gives_its_branch_a_diameter():
    result = venmorph.classify(CASES / "asc_fork_copy_diameter.asc")
    assert result.morphometrics["dendrite_surface_um2"] == pytest.approx(2613.7, abs=0.1)
    assert result.qc == ()


def test_two_names_are_two_cell_bodies():
    assert len(venmorph.read_cells(CASES / "xml_two_named_somata.xml")) == 2
