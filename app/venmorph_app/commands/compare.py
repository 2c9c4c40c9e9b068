"""`venmorph compare`: groups of classified cells side by side."""

import argparse
import json
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from venmorph.errors import ReadError
from venmorph.io.markdown import table
from venmorph.io.sheets import read_sheet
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
    from venmorph.stats.groups import compare_groups, read_metadata

    sheet = read_metadata(args.sheet.read_bytes(), args.sheet.name)
    comparison = compare_groups(_results(args.results), sheet)
    print(comparison.model_dump_json(indent=1) if args.format == "json" else _describe(comparison))
    return 0


def _results(path: Path) -> Iterator[dict[str, Any]]:
    from venmorph.stats.groups import MEASURES, SHARE

    data = path.read_bytes()
    text = data.decode(json.detect_encoding(data), errors="replace")
    if text.lstrip().startswith("{"):
        for number, line in enumerate(text.split("\n"), start=1):
            try:
                result = json.loads(line) if line.strip() else None
                yield from [] if result is None else [result | {"name": result["name"]}]
            except (ValueError, KeyError, TypeError):
                raise ReadError(f"{path.name} has a line that is not a result.", number) from None
        return
    measures = [name for name in MEASURES if name != SHARE]
    texts = ("name", "label", "review", "warnings", "model_version")
    sheet = read_sheet(data, path.name, [*texts, *measures])
    numbers = zip(
        *(sheet.numbers(name, allow_empty=True).tolist() for name in measures), strict=True
    )
    for (name, label, review, warnings, version), values in zip(
        zip(*map(sheet.text, texts), strict=True), numbers, strict=True
    ):
        yield {
            "name": name,
            "label": label or "refused",
            "review": review,
            "qc": [{"code": code, "severity": "warning"} for code in warnings.split()],
            "morphometrics": {
                k: v for k, v in zip(measures, values, strict=True) if not math.isnan(v)
            },
            "model_version": version or None,
        }


def _describe(comparison: "Comparison") -> str:
    groups, measures = comparison.groups, comparison.measures
    rows: list[Sequence[object]] = [
        ["Donors", *(group.n_donors for group in groups)],
        ["Cells judged", *(group.n_cells for group in groups)],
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
