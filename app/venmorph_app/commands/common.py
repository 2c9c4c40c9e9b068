"""What the commands that take files share: their options, their loop and their output folder."""

import argparse
import math
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Generic, Self

from tqdm import tqdm

from venmorph.core.flags import count
from venmorph.core.neuron import Neuron
from venmorph.core.parallel import in_processes
from venmorph.errors import VenmorphError
from venmorph.io import ReadOptions
from venmorph.io.archives import Entry, Listing, Loader
from venmorph.io.batch import Refusal, Result, Task
from venmorph.io.file_names import printable, safe_folders, safe_stem
from venmorph.io.formats import TITLES
from venmorph.io.tables import Table
from venmorph.qc import Thresholds
from venmorph_app.settings import Settings

if TYPE_CHECKING:
    Subparsers = argparse._SubParsersAction[argparse.ArgumentParser]
else:
    Subparsers = object

# Starting a process costs about as much as this many cells.
_FILES_FOR_EACH_PROCESS = 8
_loader = Loader()


def add_file_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", type=Path, metavar="PATH", help="files, folders or archives"
    )
    add_scale_options(parser)
    parser.add_argument("--split", action="store_true", help="one result for each cell of a file")
    parser.add_argument(
        "--threshold",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="change a quality check's limit, such as z_jump_um=20",
    )


def add_scale_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--units", help="um, nm, mm, m, or the µm in one unit (default: the header's, or um)"
    )
    parser.add_argument("--z-shrinkage", default=1, metavar="FACTOR", help="multiply Z by this")


def at_least(lowest: float) -> Callable[[str], float]:
    """An argument type: a finite number of the same type as `lowest`."""

    def number(text: str) -> float:
        if not lowest <= (value := type(lowest)(text)) < math.inf:
            raise argparse.ArgumentTypeError(f"must be at least {lowest:g}")
        return value

    return number


def add_number(
    parser: argparse.ArgumentParser,
    flag: str,
    lowest: float,
    default: float | None,
    about: str = "",
) -> None:
    """An option that takes a number, and whose help gives its default."""
    about += "" if default is None else f" (default {default:g})"
    parser.add_argument(flag, type=at_least(lowest), default=default, metavar="N", help=about)


def add_path(
    parser: argparse.ArgumentParser, flag: str, kind: str, about: str = "", required: bool = False
) -> None:
    parser.add_argument(flag, type=Path, metavar=kind, help=about, required=required)


def read_options(args: argparse.Namespace) -> ReadOptions:
    return ReadOptions(units=args.units, z_shrinkage=args.z_shrinkage)


def thresholds(args: argparse.Namespace) -> Thresholds:
    changes = dict(setting.partition("=")[::2] for setting in args.threshold)
    return Thresholds.model_validate(Settings().qc.model_dump() | changes)


def find_files(args: argparse.Namespace) -> list[Entry]:
    listing = Listing.of(args.paths)
    if listing.skipped:
        some = ", ".join(map(printable, listing.skipped[:3]))
        note(f"Passed over {count(len(listing.skipped), 'file')} of another kind, such as {some}")
    if not listing.entries:
        raise VenmorphError(f"Found no {TITLES} file.")
    return listing.entries


def _on_entry(task: Task[Result], entry: Entry) -> list[Result | Refusal]:
    return task.on(entry.name, partial(_loader.load, entry))


def for_each_cell(
    args: argparse.Namespace, entries: list[Entry], work: Callable[[Neuron, str], Result]
) -> Iterator[Result | Refusal]:
    """Do some work on every cell, on all cores, and yield the outcomes in the files' order."""
    task = partial(_on_entry, Task(work, read_options(args), args.split))
    outcomes = in_processes(task, entries, at_most=len(entries) // _FILES_FOR_EACH_PROCESS)
    with _loader:
        for of_file in progress_bar(len(entries), outcomes):
            yield from of_file


class Accepted(Generic[Result]):
    """The outcomes of some work on every cell, with each refusal named on standard error."""

    def __init__(
        self,
        args: argparse.Namespace,
        work: Callable[[Neuron, str], Result],
        entries: list[Entry] | None = None,
    ) -> None:
        self._outcomes = for_each_cell(args, entries or find_files(args), work)
        self.exit_code = 0

    def __iter__(self) -> Iterator[Result]:
        return (outcome for outcome in self.with_refusals() if not isinstance(outcome, Refusal))

    def with_refusals(self) -> Iterator[Result | Refusal]:
        for outcome in self._outcomes:
            if isinstance(outcome, Refusal):
                self.exit_code = 1
                note(printable(f"{outcome.name}: {outcome.cause}"))
            yield outcome


def file_ending_in(*endings: str) -> Callable[[str], Path]:
    """An argument type. No such file is a reconstruction, so none can overwrite an input."""

    def path(text: str) -> Path:
        if Path(text).suffix.lower() not in endings or not Path(text).parent.is_dir():
            raise argparse.ArgumentTypeError(
                f"must end in {' or '.join(endings)}, in a folder that exists"
            )
        return Path(text)

    return path


def add_save_option(parser: argparse.ArgumentParser, *also: str) -> None:
    kind = file_ending_in(".xlsx", ".csv")
    parser.add_argument(
        "--save",
        *also,
        type=kind,
        metavar="FILE",
        help="write the table as .xlsx, or as .csv for Excel",
    )


def print_or_save(table: Table, path: Path | None) -> None:
    if path:
        path.write_bytes(table.as_file(path.suffix))
    else:
        for line in table.csv_lines():
            emit(line)


def progress_bar(total: int, items: Iterable[Result] = (), unit: str = "file") -> "tqdm[Result]":
    return tqdm(items, total=total, unit=unit, leave=False, disable=True if total < 2 else None)


def emit(text: str) -> None:
    """Print above the progress bar."""
    tqdm.write(text, end="")


def note(text: str) -> None:
    tqdm.write(text, file=sys.stderr)


class OutputFolder:
    """Writes each cell's files under a name of its own, and never over an input."""

    def __init__(self, folder: Path, inputs: Iterable[object], keeps_folders: bool = False) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder, self._keeps_folders = folder, keeps_folders
        self._taken = {_identity(path) for path in set(inputs) if isinstance(path, Path)} - {None}

    @classmethod
    def for_cells(cls, folder: Path, entries: list[Entry]) -> Self:
        """Where files share a name, all keep their folders, so that the user's sheet still fits."""
        stems = {safe_stem(entry.name).casefold() for entry in entries}
        return cls(folder, (entry.path for entry in entries), len(stems) < len(entries))

    def write(self, name: str, files: dict[str, bytes]) -> list[Path]:
        """`files` maps each ending, such as "_soma.png", to its content."""
        folder = self._folder.joinpath(*safe_folders(name) if self._keeps_folders else ())
        folder.mkdir(parents=True, exist_ok=True)
        stem, copy = safe_stem(name), 1
        paths = [folder / f"{stem}{ending}" for ending in files]
        while any(_identity(path) in self._taken for path in paths):
            copy += 1
            paths = [folder / f"{stem}-{copy}{ending}" for ending in files]
        for path, content in zip(paths, files.values(), strict=True):
            path.write_bytes(content)
            self._taken.add(_identity(path))
        return paths


def _identity(path: Path) -> tuple[int, int] | None:
    """The same for every name of one file: links, and other letter case."""
    return ((status := path.stat()).st_dev, status.st_ino) if path.exists() else None
