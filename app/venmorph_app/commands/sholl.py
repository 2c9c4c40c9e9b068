"""`venmorph sholl`: intersections by part and radius, for cells or for groups."""

import argparse
from functools import partial

from venmorph.io.file_names import printable
from venmorph.morphometry.sholl import STEP_UM
from venmorph.paper.profiles import Profile, by_donor, cell_table, group_table
from venmorph_app.commands import common, grouping


def add_to(subparsers: common.Subparsers) -> None:
    parser = subparsers.add_parser("sholl", help="print Sholl profiles as CSV")
    common.add_file_options(parser)
    common.add_number(parser, "--step", 0.001, STEP_UM, "between the spheres, in µm")
    grouping.add_to(parser, with_tests=False)
    common.add_save_option(parser, "--out")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    sheet, plan = grouping.sheet_and_plan(args)
    work = partial(Profile.of, step_um=args.step, thresholds=common.thresholds(args))
    table = cell_table(cells := common.Accepted(args, work))
    if sheet:
        curves, notes = by_donor(cells, sheet, plan)
        table = group_table(curves)
        for note in notes:
            common.note(printable(note))
    common.print_or_save(table, args.save)
    return cells.exit_code
