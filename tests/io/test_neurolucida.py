import zipfile

import numpy as np
import pytest

import venmorph
from helpers import DATA, codes, needs_data, parse
from neurolucida_files import WRITERS, as_asc, as_dat, as_xml, line, spiny_cell
from venmorph import ReadError, TooLargeError, Upload
from venmorph.io import limits


def border(name, y, closed=False):
    rows = [
        [-500, y, 0, 1],
        [500, y, 0, 1],
        *([[500, y - 400, 0, 1], [-500, y - 400, 0, 1]] * closed),
    ]
    return name, closed, rows


def measured(*contours, write=as_asc):
    name = next(name for name, writer in WRITERS.items() if writer is write)
    return venmorph.measure(Upload(name, write(*spiny_cell(*contours)))).morphometrics


def test_one_cell_in_three_formats_gives_one_result():
    cell = spiny_cell(border("Pia", 900), border("Layer V", 100, closed=True))
    places = {"qc": {"__all__": {"nodes", "numbering"}}, "name": True}
    asc, xml, dat = (
        venmorph.classify(Upload(name, write(*cell))).model_dump(exclude=places)
        for name, write in WRITERS.items()
    )
    assert asc == xml == dat
    assert (asc["label"], asc["classical_criteria"]) == ("von_economo", "met")
    assert asc["criteria"]["axon_origin"]["value"] == 84
    values = asc["morphometrics"]
    assert [values[f"{part}_n_spines"] for part in ("apical", "basal", "dendrite", "axon")] == [
        16,
        7,
        23,
        0,
    ]
    assert values["apical_spines_per_um"] == pytest.approx(16 / np.hypot(320, 8))
    assert (values["soma_depth_um"], values["soma_layer"]) == (pytest.approx(900), "5")
    # Four triangles of 4 × 8, and four trapezia of 12 × (4 + 6) / 2.
    assert values["soma_area_um2"] == pytest.approx(4 * 16 + 4 * 60)


def test_swc_has_no_spines_and_no_place():
    values = venmorph.measure(Upload("a.swc", b"1 1 0 0 0 8 -1\n2 3 0 9 0 1 1")).morphometrics
    assert {
        values[key] for key in ("n_spines", "spines_per_um", "soma_depth_um", "soma_layer")
    } == {None}


def test_depth_and_angle_worked_by_hand():
    slanted = ("pial surface", False, [[-1000, 1400, 0, 1], [1400, -1000, 0, 1]])
    values = measured(slanted, border("White Matter", -600))
    depth = 400 / np.sqrt(2)
    assert [
        values[key] for key in ("soma_depth_um", "soma_relative_depth", "apical_angle_to_pia_deg")
    ] == pytest.approx([depth, depth / (depth + 600), 45])


@pytest.mark.parametrize(
    ("borders", "layer"),
    [
        ({"L1/L2": 700, "L3/L4": -100}, "2/3"),
        ({"Layer IV/V border": 80, "layer 5-6": -90, "L3/L4": 300}, "5"),
        ({"L5/L6": 50, "WM": -300}, "6"),
        ({"L1/L2": -30}, "1"),
        ({"L1/L2": 700, "WM": -900}, None),
        ({"Layer 4": 50}, None),
    ],
)
def test_the_layer_is_given_only_where_its_borders_settle_it(borders, layer):
    lines = [border(name, y) for name, y in borders.items()]
    assert measured(border("Pia", 900), *lines)["soma_layer"] == layer


def test_a_line_that_is_not_the_pia_above_the_cell_gives_no_depth():
    aside = ("Pia", False, [[600, 900, 0, 1], [900, 900, 0, 1]])
    assert measured(aside, border("Pia to soma", 300), write=as_xml)["soma_depth_um"] is None


def test_a_box_is_two_corners():
    xml = as_xml([("Soma", True, [[-5, 20, 0, 1], [5, -20, 0, 1]])], spiny_cell()[1])
    soma = parse(xml.replace(b"closed=", b'shape="Box" closed='), "a.xml").soma
    assert (soma.length_um, soma.width_um) == pytest.approx((40, 10))


@pytest.mark.parametrize(
    ("kind", "start", "n_stems", "is_joined"),
    [
        ("Dendrite", (1, 100, 2), 2, True),
        ("Dendrite", (0, -20, 0), 3, False),
        ("Dendrite", (30, -60, 0), 3, False),
        ("Dendrite", (64, -300, 4), 2, False),
    ],
    ids=["on a dendrite", "beside a stem's start", "near the soma", "on the axon"],
)
def test_a_tree_is_joined_only_where_it_grows_from_another(kind, start, n_stems, is_joined):
    contours, trees = spiny_cell()
    cell = parse(as_dat(contours, [*trees, (kind, line(start, (150, 40, 0), (1, 1)))]), "a.dat")
    (joined,) = (flag for flag in venmorph.check(cell).qc if flag.code == "joined_tree")
    assert (len(cell.stems), "tree 4 (basal)" in joined.trees) == (n_stems, is_joined)
    assert ("detached_neurite" in codes(cell)) == (start[0] >= 30)


def test_a_cut_or_unknown_dat_names_the_byte():
    data = as_dat(*spiny_cell())
    for length in range(1, len(data), 7):
        with pytest.raises(ReadError, match=rf"At byte (0|{length}):"):
            parse(data[:length], "a.dat")
    with pytest.raises(ReadError, match=r"At byte 70: .* unknown kind, 0777"):
        parse(data[:70] + b"\x77\x07" + data[72:], "a.dat")
    with pytest.raises(ReadError, match="not Neurolucida DAT"):
        parse(bytes(100), "a.dat")


@pytest.mark.parametrize("name", WRITERS)
def test_all_three_keep_to_the_limit_on_nodes(name, monkeypatch):
    monkeypatch.setattr(limits, "MAX_NODES", 60)
    with pytest.raises(TooLargeError):
        parse(WRITERS[name](*spiny_cell()), name)


@needs_data
def test_real_dat_files_have_their_twins_lengths():
    with zipfile.ZipFile(DATA / "neurolucida" / "dat_twins.zip") as twins:
        names = [name for name in twins.namelist() if name.endswith(".DAT")]
        assert len(names) == 20
        for name in names:
            key, within = (
                ("dendrite_total_length_um", 0.04)
                if "bacci" in name
                else ("total_length_um", 0.001)
            )
            twin = venmorph.measure(parse(twins.read(name[:-4] + ".CNG.swc"))).morphometrics[key]
            cells = venmorph.read_cells(Upload(name, twins.read(name)))
            assert len(cells) == 1 + ("H091127-2" in name)
            assert venmorph.measure(cells[-1]).morphometrics[key] == pytest.approx(twin, rel=within)
