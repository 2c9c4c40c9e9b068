"""`venmorph compare`: groups of classified cells side by side."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from venmorph.io.markdown import table
from venmorph.io.saved_results import read_results
from venmorph_app.commands import common
from venmorph_app.file_names import printable

if TYPE_CHECKING:
    from venmorph.stats.donors import Estimate
    from venmorph.stats.groups import Comparison


def add_to(subparsers: common.Subparsers) -> None:
    parser = subparsers.add_parser(
        "compare", help="compare groups of cells, with the donor as the unit"
    )
    parser.add_argument("results", type=Path, help="CSV or NDJSON from classify or from a job")
    parser.add_argument("sheet", type=Path, help="CSV with the columns file, donor and group")
    parser.add_argument("--format", choices=("text", "json"), default="text")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from venmorph.stats.groups import MORPHOMETRICS, compare_groups, read_metadata

    sheet = read_metadata(args.sheet.read_bytes(), args.sheet.name)
    comparison = compare_groups(read_results(args.results, MORPHOMETRICS), sheet)
    print(comparison.model_dump_json(indent=1) if args.format == "json" else _describe(comparison))
    return 0


def _describe(comparison: "Comparison") -> str:
    groups, measures = comparison.groups, comparison.measures
    rows: list[Sequence[object]] = [
        ["Donors", *(group.n_donors for group in groups)],
        ["Cells judged", *(group.n_cells for group in groups)],
        ["Labels", *(_tally(group.labels) for group in groups)],
        *(
            [title, *(_interval(group.estimates[key]) for group in groups)]
            for key, title in measures.items()
        ),
        ["Sent to review", *(group.n_for_review for group in groups)],
        ["Left out", *(_tally(group.exclusions) for group in groups)],
        ["Quality flags", *(_tally(group.flags) for group in groups)],
        *([key, *(group.covariates[key] for group in groups)] for key in groups[0].covariates),
    ]
    differences = (
        [
            " − ".join(d.groups),
            measures[d.measure],
            _interval(d.difference),
            _number(d.p),
            _number(d.p_holm),
        ]
        for d in comparison.differences
    )
    return "\n".join(
        [
            table(["", *(group.name for group in groups)], rows),
            table(["Groups", "Measure", "Difference", "p", "p after Holm"], differences),
            *(f"Note: {printable(note)}" for note in comparison.notes),
        ]
    )


def _number(value: float | None) -> str:
    return "–" if value is None else f"{float(f'{value:.3g}'):g}"


def _interval(e: "Estimate") -> str:
    return _number(e.mean) + ("" if e.low is None else f" ({_number(e.low)} to {_number(e.high)})")


def _tally(counts: dict[str, int]) -> str:
    return ", ".join(f"{key} {n}" for key, n in counts.items()) or "none"
