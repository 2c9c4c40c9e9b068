"""`venmorph study`: the analyses of Banovac et al. 2025 as one report."""

import argparse
import json
from pathlib import Path

from venmorph.errors import VenmorphError
from venmorph.io.sheets import load_sheet
from venmorph.labels import PYRAMIDAL, VON_ECONOMO
from venmorph_app.commands import common, train
from venmorph_app.commands.common import at_least, note

_MIN_CELLS_IN_CLASS = 10


def add_to(subparsers: common.Subparsers) -> None:
    parser = subparsers.add_parser(
        "study", help="reproduce the study's analyses, and test them for lab effects"
    )
    parser.add_argument("table", type=Path, help="a table in the study's columns")
    parser.add_argument(
        "--cells", type=Path, metavar="CSV", help="cell_name, label and archive of each row"
    )
    parser.add_argument("--repeats", type=at_least(1), default=5000)
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    parser.add_argument(
        "--experts", type=Path, metavar="CSV", help="default: expert_ranking.csv beside the table"
    )
    parser.add_argument(
        "--files", type=Path, metavar="DIR", help="a labelled folder, for the network's analyses"
    )
    parser.add_argument("--network-folds", type=at_least(2), nargs="+", default=[2, 5], metavar="K")
    common.add_scale_options(parser)
    train.add_network_options(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from venmorph.study.confounds import lab_confounds
    from venmorph.study.figures import charts
    from venmorph.study.protocol import run_repeats
    from venmorph.study.summary import agreement_with_experts, summarise
    from venmorph.training.pipeline import require_torch
    from venmorph.training.study_table import StudyTable
    from venmorph_app.reports import render

    table = StudyTable.read(args.table, args.cells)
    is_ven = table.labels == VON_ECONOMO
    if (
        set(table.labels) != {VON_ECONOMO, PYRAMIDAL}
        or min(is_ven.sum(), (~is_ven).sum()) < _MIN_CELLS_IN_CLASS
    ):
        raise VenmorphError(
            f"The study needs the labels {VON_ECONOMO} and {PYRAMIDAL} alone, "
            f"{_MIN_CELLS_IN_CLASS} or more of each."
        )
    beside = args.table.with_name("expert_ranking.csv")
    ranking = args.experts or (beside if beside.exists() else None)
    experts = load_sheet(ranking, ["variables", "order"]) if ranking else None
    files = train.labelled_cells(args.files, None, args) if args.files else None
    if files:
        require_torch()
    args.out.mkdir(parents=True, exist_ok=True)

    repeats = common.progress_bar(
        args.repeats, run_repeats(table, is_ven, args.repeats, args.seed), "repeat"
    )
    summary = {
        "repeats": args.repeats,
        "seed": args.seed,
        "n_von_economo": int(is_ven.sum()),
        "n_pyramidal": int((~is_ven).sum()),
    }
    summary |= summarise(repeats, table, is_ven)
    if experts:
        summary["experts"] = agreement_with_experts(summary["importance"]["mean_rank"], experts)
    if len(set(table.archives)) > 1:
        note("Testing for lab effects")
        summary |= lab_confounds(table, is_ven, args.repeats, args.seed)
    gallery: list[dict[str, str]] = []
    if files:
        from venmorph.study.network import network_analysis

        summary["network"], gallery = network_analysis(
            files, train.recipe_of(args), args.network_folds, args.pretrained
        )

    (args.out / "summary.json").write_text(json.dumps(summary, indent=1) + "\n", encoding="utf-8")
    report = args.out / "report.html"
    report.write_text(
        render("study.html", s=summary, charts=charts(summary), gallery=gallery), encoding="utf-8"
    )
    print(f"Wrote {report} and summary.json")
    return 0
