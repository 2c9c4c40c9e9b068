"""`venmorph qc`: a readable report on each file's faults."""

import argparse
import json
import textwrap
from collections import Counter
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from venmorph.api import check, copy_of
from venmorph.core.flags import Flag, count
from venmorph.io import Upload, format_swc
from venmorph.io.files.file_names import printable
from venmorph.io.tracings.swc_comments import OURS
from venmorph.results import QualityReport, Refusal
from venmorph.verdict.case import Case
from venmorph_app.commands import batches, common
from venmorph_app.commands.common import emit


@dataclass(frozen=True)
class _Checked:
    name: str
    flags: tuple[Flag, ...]
    files: dict[str, bytes]


def add_to(parsers: common.Parsers) -> None:
    parser = parsers["qc"]
    batches.add_options(parser)
    parser.add_argument("--format", choices=("text", "ndjson"), default="text")
    common.add_out_folder(parser, "write a standard SWC and a picture of the faults")
    parser.add_argument(
        "--against",
        nargs="+",
        type=Path,
        metavar="ORIGINAL",
        help="say what each file changed of the original with its name; exits with 1 if any did",
    )
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    if args.against:
        return _run_against(args)
    batch = batches.CommandBatch(args, tells=False)
    folder = batch.out_folder(["_checked.swc", "_xz.png"]) if args.out else None
    tally: Counter[str] = Counter()
    for outcome in batch.each(partial(_check, bool(folder))):
        if isinstance(outcome, Refusal):
            tally["refused"] += 1
            line = "" if outcome.error.line is None else f" at line {outcome.error.line}"
            text = f"{printable(outcome.name)}: refused{line}\n{_indented(outcome.error.detail)}\n"
            record = outcome.model_dump()
        else:
            worst = outcome.flags[0].severity if outcome.flags else "info"
            tally[{"error": "with errors", "warning": "with warnings", "info": "fine"}[worst]] += 1
            written = folder.write(outcome.name, outcome.files) if folder else []
            text = _report(outcome) + "".join(f"  wrote {printable(str(p))}\n" for p in written)
            record = QualityReport(name=outcome.name, qc=outcome.flags).model_dump()
        emit((text if args.format == "text" else json.dumps(record)) + "\n")
    if args.format == "text" and tally.total() > 1:
        emit(f"{tally.total()} checked: {', '.join(f'{n} {how}' for how, n in tally.items())}\n")
    return int(bool(tally["refused"] or tally["with errors"]))


def _run_against(args: argparse.Namespace) -> int:
    batch = batches.CommandBatch(args, tells=False)
    originals = batches.CommandBatch(args, tells=False, paths=args.against)
    folder = batch.out_folder(["_conversion.png"]) if args.out else None
    is_all_well = True
    for pair in batch.against(originals, to_draw=bool(folder)):
        result = pair if isinstance(pair, Refusal) else pair.result
        if isinstance(result, Refusal):
            heading = "not compared"
            lines = [result.cause]
        else:
            lines = [difference.message for difference in result.differences]
            heading = f"{'differs from' if lines else 'is faithful to'} {result.original}"
        is_all_well &= not lines
        if folder and not isinstance(pair, Refusal):
            (path,) = folder.write(result.name, {"_conversion.png": pair.picture()})
            lines.append(f"wrote {path}")
        text = "\n".join([printable(f"{result.name}: {heading}"), *map(_indented, lines)])
        emit((text if args.format == "text" else result.model_dump_json()) + "\n")
    return int(not is_all_well)


def _check(with_files: bool, case: Case) -> _Checked:
    cell = case.seen.as_read
    name = case.name
    flags = case.flags
    if not with_files:
        return _Checked(name, flags, {})
    from venmorph.render.faults import faults_png  # matplotlib is slow to import.

    # The copy has new ids, so its header says where the flags are in it.
    own = check(Upload("checked.swc", format_swc(cell).encode()), thresholds=case.thresholds).qc
    header = ["Written from what was read. Nodes are renumbered."]
    header += [f"{flag.code} ({flag.severity}): {flag.where}".replace("µ", "u") for flag in own]
    swc = copy_of(cell, [f"{OURS} {line}" for line in header], case.thresholds).encode()
    return _Checked(name, flags, {"_checked.swc": swc, "_xz.png": faults_png(cell, flags)})


def _report(checked: _Checked) -> str:
    n_flags = count(len(checked.flags), "flag") if checked.flags else "no flags"
    lines = [f"{printable(checked.name)}: {n_flags}"]
    for number, flag in enumerate(checked.flags, start=1):
        lines += [
            f"  {number}. {flag.code} ({flag.severity})",
            _indented(flag.message),
            _indented(f"Where: {flag.where}"),
            _indented(f"Measured: {flag.value:g} {flag.unit}; limit {flag.threshold:g}"),
            _indented(f"To do: {flag.advice}"),
        ]
    return "\n".join(lines) + "\n"


def _indented(text: str) -> str:
    return textwrap.fill(printable(text), 100, initial_indent=" " * 5, subsequent_indent=" " * 5)
