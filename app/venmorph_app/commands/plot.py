"""`venmorph plot`: a figure of many cells."""

import argparse
from functools import partial
from typing import TYPE_CHECKING

from venmorph.core.neuron import Neuron
from venmorph.errors import VenmorphError
from venmorph.qc import Thresholds
from venmorph.verdict.examination import Examination
from venmorph_app.commands import common
from venmorph_app.commands.common import add_path, note
from venmorph_app.file_names import printable
from venmorph_app.outcomes import Refusal
from venmorph_app.result_table import describe_error

if TYPE_CHECKING:
    from venmorph.render.cells import Panel

_FORMATS = (".png", ".svg", ".pdf")


def add_to(subparsers: common.Subparsers) -> None:
    parser = subparsers.add_parser("plot", help="draw cells at one scale")
    common.add_file_options(parser)
    add_path(parser, "--out", "FILE", "PNG, SVG or PDF", required=True)
    parser.add_argument("--kind", choices=("cells", "criteria"), default="cells")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from venmorph.render.charts import saved
    from venmorph.render.plates import plate

    if args.out.suffix.lower() not in _FORMATS:
        raise VenmorphError(f"--out must end in {', '.join(_FORMATS)}.")
    work, panels, any_refused = partial(_panel, args.kind, common.thresholds(args)), [], False
    for outcome in common.for_each_cell(args, common.find_files(args), work):
        if isinstance(outcome, Refusal):
            any_refused = True
            note(printable(f"{outcome.name}: {describe_error(outcome.error.model_dump())}"))
        else:
            panels.append(outcome)
    if panels:
        args.out.write_bytes(saved(plate(panels), args.out.suffix[1:].lower()))
    return int(any_refused)


def _panel(kind: str, thresholds: Thresholds, cell: Neuron, name: str) -> "Panel":
    from venmorph.render.cells import Panel, by_type, upright
    from venmorph.render.criteria import criteria_panel

    seen = Examination(cell, thresholds)
    if kind == "criteria":
        return criteria_panel(seen.neuron, seen.poles, printable(name))
    return Panel(seen.neuron, upright(seen.neuron), printable(name), by_type(seen.neuron))
