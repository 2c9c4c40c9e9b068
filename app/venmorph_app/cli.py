"""The `venmorph` command. It imports only the command that was asked for, so that help is quick."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version

# Each command, with what it does. Its module in `commands` adds its options.
COMMANDS = {
    "serve": "run the web page and the HTTP service",
    "worker": "score the jobs in the service's database",
    "classify": "say whether each cell is a VEN, and why",
    "measure": "print each cell's morphometrics as CSV",
    "sholl": "print Sholl profiles as CSV",
    "qc": "check files; exits with 1 if any has an error",
    "repair": "write mended copies, and a log of the changes",
    "plot": "draw cells at one scale, dendrograms, Sholl curves and more",
    "report": "write the figures, tables and methods to one file",
    "similar": "print each cell's nearest cells as CSV",
    "map": "draw the cells in two dimensions",
    "compare": "compare groups of cells, with the donor as the unit",
    "deposit": "prepare the cells for NeuroMorpho.Org",
    "fetch": "download labelled cells from NeuroMorpho.Org",
    "train": "train a model on your own labelled cells",
    "evaluate": "cross-validate, or test a model, on labelled cells",
    "study": "reproduce the study's analyses, and test them for lab effects",
    "somata": "find the somata in a section or a volume",
    "layers": "give each cell its cortical layer",
}
_IN_THE_MODULE_OF = {"worker": "serve", "report": "plot", "map": "similar", "evaluate": "train"}


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command.

    Return 0 if all went well, 1 if a file is refused or has an error, and 2 for any other fault.
    """
    arguments = sys.argv[1:] if arguments is None else arguments
    parser = argparse.ArgumentParser(
        prog="venmorph", description="Tell von Economo neurons from pyramidal cells."
    )
    parser.add_argument("--version", action="version", version=version("venmorph"))
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    parsers = {name: subparsers.add_parser(name, help=about) for name, about in COMMANDS.items()}
    if arguments and (name := arguments[0]) in COMMANDS:
        import_module(f"venmorph_app.commands.{_IN_THE_MODULE_OF.get(name, name)}").add_to(parsers)
    args = parser.parse_args(arguments)

    from venmorph_app.commands.running import run

    return run(args)
