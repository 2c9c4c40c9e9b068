import json

import numpy as np
import pytest
from scipy import stats

from helpers import EXAMPLES, slow
from venmorph.stats import donors as statistics
from venmorph.stats.groups import compare_groups, read_metadata


def by_donor(values, first=0):
    return {f"D{i}": value for i, value in enumerate(values, first)}


def test_the_tests_are_welchs_and_the_paired_one():
    a, b = np.random.default_rng(0).normal(size=(2, 6))
    apart = statistics.difference(by_donor(a), by_donor(b[:4], first=10))
    welch = stats.ttest_ind(a, b[:4], equal_var=False)
    assert (apart[1], apart[0].low) == pytest.approx(
        (welch.pvalue, welch.confidence_interval().low)
    )
    assert statistics.difference(by_donor(a), by_donor(b))[1] == pytest.approx(
        stats.ttest_rel(a, b).pvalue
    )
    assert statistics.difference(by_donor(a), by_donor(b, first=3))[1] is None
    assert statistics.holm([0.04, None, 0.01, 0.03]) == pytest.approx([0.06, None, 0.03, 0.06])


def simulated(rng, effect):
    """Two groups of six donors, who differ from each other more than their cells do."""
    results, rows = [], ["file,donor,group"]
    for donor in range(12):
        shift = rng.normal() + effect * (donor % 2)
        for _ in range(rng.integers(4, 16)):
            label = "von_economo" if shift + rng.normal() > 0 else "pyramidal"
            measured = {"soma_radius_um": 12 + shift + rng.normal(0, 0.5)}
            results.append({"name": str(len(results)), "label": label, "morphometrics": measured})
            rows.append(f"{results[-1]['name']},{donor},{'AB'[donor % 2]}")
    return compare_groups(results, read_metadata("\n".join(rows).encode(), "sheet.csv"))


@slow
def test_false_differences_come_at_the_stated_rate_and_true_ones_are_found():
    rng = np.random.default_rng(0)
    runs = [simulated(rng, 0) for _ in range(500)]
    for measure in (0, 1):
        assert 0.025 <= np.mean([run.differences[measure].p < 0.05 for run in runs]) <= 0.075
    assert np.mean([min(d.p_holm or 1 for d in run.differences) < 0.05 for run in runs]) <= 0.075
    shares = [run.groups[0].estimates["ven_share"] for run in runs]
    assert np.mean([share.low < 0.5 < share.high for share in shares]) >= 0.93
    assert np.mean([simulated(rng, 3).differences[1].p < 0.05 for _ in range(20)]) > 0.9


@pytest.mark.parametrize("kind", ["csv", "ndjson"])
def test_from_the_command_line(cli, tmp_path, kind):
    (tmp_path / "results").write_text(cli("classify", EXAMPLES, "--format", kind)[1])
    (tmp_path / "sheet.csv").write_text(
        "File;Donor;Group;Stain;Age\nsynthetic_ven;1;Case;Cox;40,5\nSYNTHETIC_PYRAMIDAL.swc;2;case;Cox;50\n"
        "synthetic_z_drift.swc;3;Control;rapid;\ngone.swc;4;Control;rapid;61\n"
    )
    report = json.loads(
        cli("compare", tmp_path / "results", tmp_path / "sheet.csv", "--format", "json")[1]
    )
    case, control = report["groups"]
    assert (
        case["n_donors"],
        case["estimates"]["ven_share"]["mean"],
        case["covariates"]["age"],
    ) == (2, 0.5, "45.2 (40.5 to 50)")
    assert (control["exclusions"], control["flags"]["z_drift"]) == ({"no_result": 1}, 1)
    notes = cli("compare", tmp_path / "results", tmp_path / "sheet.csv")[1]
    for phrase in (
        "no prevalence",
        "fronto-insular",
        "share no stain",
        "not in the sheet: synthetic_modified",
    ):
        assert phrase in notes
