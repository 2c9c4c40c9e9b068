import io

import openpyxl
import pytest

from venmorph import ReadError
from venmorph.io.name_matching import NameIndex
from venmorph.io.sheets import read_sheet
from venmorph.io.tables import Table, csv_line, workbook


def test_names_match_loosely_but_never_across_folders():
    index = NameIndex(["case/1.swc", "control/1.swc", "control/2.CNG.swc"])
    assert [index.find(n) for n in ("Case\\1.SWC", "1.swc", "2", "case/2.CNG.swc")] == [
        [0],
        [0, 1],
        [2],
        [],
    ]


def test_accents_match_however_they_are_composed():
    assert NameIndex(["Mu\u0308ller.swc"]).find("Müller") == [0]
    sheet = read_sheet("donor\nMüller\nMu\u0308ller".encode(), "", ["donor"])
    assert sheet.names("donor") == ["Müller", "Müller"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b'a,b\n"1,200",2\n', "thousands"),
        (b"a,b\n1,5,2\n", "more cells than the header"),
        (b"a;b\nx;2\n", "not a number"),
        (b"PK\x03\x04", "workbook"),
        (b"c,d\n1,2\n", "columns a, b"),
    ],
)
def test_sheets_that_could_be_misread_are_refused(data, cause):
    with pytest.raises(ReadError, match=cause):
        read_sheet(data, "sheet.csv", ["a", "b"]).numbers("a")


def test_formulas_stay_text_and_numbers_stay_numbers():
    line = csv_line(["=1+1", " @x", "-2+3", "-2.5", -2.5, "a\nb"])
    assert line == "'=1+1,' @x,'-2+3,-2.5,-2.5,\"a\nb\"\n"
    assert read_sheet(f"a,b,c,d,e,f\n{line}".encode(), "", ["a"]).rows[0][0] == "=1+1"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("name", ["Müller", "µ", "Šárka “É” 5 €"])
def test_text_is_the_same_in_every_encoding(name, encoding):
    assert read_sheet(f"a;b\r\n1;{name}\r\n".encode(encoding), "", ["b"]).text("b") == [name]


@pytest.mark.parametrize("separator", ",;\t|")
def test_no_separator_makes_a_formula_of_a_name(separator):
    line = csv_line(["a,=1;+2\t@3|-A1", 1])
    assert not any(cell.lstrip('" ')[0] in "=+@-" for cell in line.split(separator))


def test_a_workbook_keeps_text_as_text_and_is_read_back():
    rows = [{"File name": "=1+1", "Donor ID": 7, "Age (y)": 40.5}]
    data = workbook({"Notes": Table(["a"], []), "Cells": Table(list(rows[0]), rows)})
    assert openpyxl.load_workbook(io.BytesIO(data))["Cells"]["A2"].data_type == "s"
    sheet = read_sheet(data, "", ["file", "donor"])
    assert (sheet.rows, sheet.numbers("age").tolist()) == ([["=1+1", "7", "40.5"]], [40.5])


def test_a_merged_cell_holds_for_each_of_its_rows():
    book = openpyxl.Workbook()
    for row in (["Our cells"], ["File", "Donor"], ["a", "D1"], ["b"], ["c"], ["d", "D2"]):
        book.active.append(row)
    for merged in ("A1:B1", "B3:B4", "B6:B9", "E3:E4"):
        book.active.merge_cells(merged)
    book.save(file := io.BytesIO())
    rows = read_sheet(file.getvalue(), "", ["file", "donor"]).rows
    assert rows[:4] == [["a", "D1"], ["b", "D1"], ["c", ""], ["d", "D2"]]


def test_a_workbook_with_a_cell_in_the_far_corner_is_refused():
    book = openpyxl.Workbook()
    book.active["XFD1048576"] = 1
    book.save(file := io.BytesIO())
    with pytest.raises(ReadError, match="limit"):
        read_sheet(file.getvalue(), "", ["a"])
