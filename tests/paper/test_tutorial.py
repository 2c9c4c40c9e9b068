import re
import shlex

import pandas as pd

from helpers import EXAMPLES, ROOT


def test_the_tutorial_ends_in_a_figure_and_a_table(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("venmorph.core.parallel.usable_cores", lambda: 1)
    names, page = {}, (ROOT / "docs" / "tutorial.md").read_text()
    for language, code in re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL):
        if language == "python":
            exec(code, names)
        for line in code.splitlines() if language == "sh" else ():
            status, _, errors = cli(*shlex.split(line)[1:])
            assert status == 0, (line, errors)

    assert (tmp_path / "figure1.pdf").read_bytes().startswith(b"%PDF")
    assert "case (3 donors)</text>" in (tmp_path / "figure2.svg").read_text()
    tests = pd.read_excel("by_label/comparison.xlsx", "tests", engine="openpyxl").set_index(
        "measure"
    )
    assert (tests.test.unique().tolist(), tests.df.unique().tolist()) == (["Paired t-test"], [5])
    prism = pd.read_csv("by_label/prism.csv")
    gap = prism["Dendrites: length (µm): von_economo"] - prism["Dendrites: length (µm): pyramidal"]
    assert abs(gap.mean() - tests.difference["dendrite_total_length_um"]) < 0.01
    report = (tmp_path / "report.html").read_text()
    for phrase in (
        "24 in all",
        "Welch&#39;s t-test",
        "z_jump_um",
        "No file had been repaired",
        "Holm",
    ):
        assert phrase in report
    assert len(names["verdicts"]) == 24
    assert set(names["compared"].tests.test) == {"ANCOVA", "ANCOVA with HC3 errors"}


def test_the_methods_name_repairs_and_changed_thresholds(cli, tmp_path):
    cli("repair", EXAMPLES / "synthetic_z_drift.swc", "--out", tmp_path)
    cli("report", tmp_path, "--threshold", "z_jump_um=20", "--out", tmp_path / "report.html")
    report = (tmp_path / "report.html").read_text()
    assert "repaired 1 file (stems moved back to the soma in Z in 1)" in report
    assert "except z_jump_um = 20" in report
