"""`venmorph measure`: morphometrics as CSV."""

import argparse
from functools import partial
from typing import get_args

from venmorph.api import Convention, measure
from venmorph.core.neuron import Neuron
from venmorph.io.sheets import csv_line
from venmorph.morphometry import lmeasure, morphometrics
from venmorph.qc import Thresholds
from venmorph.results import Measurement
from venmorph_app.commands import common
from venmorph_app.commands.common import emit, note
from venmorph_app.file_names import printable
from venmorph_app.outcomes import Refusal
from venmorph_app.result_table import describe_error, rounded


def add_to(subparsers: common.Subparsers) -> None:
    parser = subparsers.add_parser("measure", help="print each cell's morphometrics as CSV")
    common.add_file_options(parser)
    parser.add_argument(
        "--convention",
        choices=get_args(Convention),
        default="standard",
        help="lmeasure gives the study's 35 columns, with their quirks",
    )
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    entries = common.find_files(args)
    columns = lmeasure.COLUMNS if args.convention == "lmeasure" else tuple(morphometrics.QUANTITIES)
    work = partial(_measure, args.convention, common.thresholds(args))
    emit(csv_line(["file_name", *columns, "qc", "error"]))
    any_refused = False
    for outcome in common.for_each_cell(args, entries, work):
        if isinstance(outcome, Refusal):
            any_refused, cause = True, describe_error(outcome.error.model_dump())
            note(printable(f"{outcome.name}: {cause}"))
            emit(csv_line([outcome.name, *[None] * len(columns), None, cause]))
        else:
            values = (rounded(outcome.morphometrics[column]) for column in columns)
            codes = " ".join(dict.fromkeys(flag.code for flag in outcome.qc))
            emit(csv_line([outcome.name, *values, codes, None]))
    return int(any_refused)


def _measure(
    convention: Convention, thresholds: Thresholds, cell: Neuron, name: str
) -> Measurement:
    return measure(cell, convention, thresholds=thresholds, name=name)
