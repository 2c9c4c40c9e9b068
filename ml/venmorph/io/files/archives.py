"""Find the reconstructions in files, folders and archives, without reading them yet."""

import math
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, Literal, Protocol, Self

from venmorph.errors import ReadError, TooLargeError
from venmorph.io import limits
from venmorph.io.files import packings
from venmorph.io.tracings.formats import TITLES, format_of
from venmorph.io.tracings.reader import Upload


class Stored(Protocol):
    """A path, or anything else that opens like one."""

    def open(self, mode: Literal["rb"], /) -> IO[bytes]: ...


@dataclass(frozen=True)
class Entry:
    """One file to read. Its name is the user's text, and is never opened as a path."""

    name: str
    path: Stored
    member: tuple[type[packings.Packing], int] | None = None
    """Its kind of archive at `path`, and its place there. Two members may share a name."""
    fault: str | None = None
    """Why it cannot be read, where that is known already."""
    origin: tuple[str, ...] = ()
    """The folders and the archive that lead to it, and that its name leaves out."""


@dataclass
class Listing:
    """The entries found, and the names of the files beside them that are no reconstruction."""

    max_files: float = math.inf
    max_bytes: float = math.inf
    entries: list[Entry] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    n_bytes: int = 0

    @classmethod
    def of(cls, paths: Iterable[Path]) -> Self:
        listing = cls()
        for path in paths:
            if path.is_dir():
                listing.add_folder(path)
            else:
                listing.add_file(path, path.name, path.absolute().parent.parts[1:])
        return listing.told_apart()

    def told_apart(self) -> Self:
        """Lengthen the names that clash.

        All names get as much of their folders as tells the most of them apart.
        """
        deepest = max((len(entry.origin) for entry in self.entries), default=0)
        namings = (
            ["/".join([*e.origin[::-1][:depth][::-1], e.name]) for e in self.entries]
            for depth in range(min(deepest, 30) + 1)
        )
        names = max(namings, key=lambda names: len(set(names)))
        entries = [
            replace(e, name=_valid_text(name)) for e, name in zip(self.entries, names, strict=True)
        ]
        return replace(self, entries=entries)

    def add_file(
        self, path: Stored, name: str, origin: tuple[str, ...] = (), size: int = 0
    ) -> None:
        name = _valid_text(name)
        if ending := packings.ending_of(name):
            origin = (*origin, *name[: -len(ending)].split("/"))
            self._add_archive(path, name, packings.BY_ENDING[ending], origin)
        else:
            self.entries.append(Entry(name, path, origin=origin))
            self._count(size)

    def add_folder(self, folder: Path) -> None:
        origin = folder.resolve().parts[1:]
        for path in sorted(folder.rglob("*")):
            name = path.relative_to(folder).as_posix()
            if not path.is_dir() and self.takes(name):
                self.add_file(path, name, origin)

    def takes(self, name: str) -> bool:
        """Decide whether to read a file of a folder or an archive.

        If not, it is noted as skipped.
        """
        if any(part.startswith((".", "__MACOSX")) and part.strip(".") for part in name.split("/")):
            return False  # What file managers leave behind is nobody's data.
        is_wanted = bool(format_of(name) or packings.ending_of(name))
        if not is_wanted:
            self.skipped.append(_valid_text(name))
        return is_wanted

    def _add_archive(
        self, path: Stored, name: str, packing: type[packings.Packing], origin: tuple[str, ...]
    ) -> None:
        n_before = len(self.entries)
        fault = f"The archive holds no {TITLES} file."
        try:
            with path.open("rb") as stream:
                # Folders and other files are members too, so leave room for them.
                for m in packing.members(stream, 5 * self.max_files):
                    if is_taken := m.is_file and self.takes(m.name):
                        self.entries.append(
                            Entry(m.name, path, (packing, m.place), m.fault, origin)
                        )
                    self._count(m.size if is_taken or packing.unpacks_all else 0)
        except packings.ERRORS:
            fault = "The archive cannot be opened: it is absent, damaged or cut short."
            del self.entries[n_before:]
        if len(self.entries) == n_before:
            self.entries.append(Entry(name, path, fault=fault))

    def _count(self, n_bytes: int) -> None:
        self.n_bytes += n_bytes
        if len(self.entries) > self.max_files:
            raise TooLargeError(f"The upload is past the limit of {self.max_files:,} files.")
        if self.n_bytes > self.max_bytes:
            raise TooLargeError(
                f"Unpacked, the upload is past the limit of {self.max_bytes / 1e6:g} MB."
            )


class Loader(ExitStack):
    """A reader of entries, which keeps open the archive that it is working through."""

    _open: tuple[Stored, packings.Packing] | None = None

    def load(self, entry: Entry) -> Upload:
        if entry.fault:
            raise ReadError(entry.fault)
        if entry.member is None:
            return Upload(entry.name, limits.read_file(entry.path.open))
        packing, place = entry.member
        try:
            if self._open is None or self._open[0] != entry.path:
                self.close()
                self._open = entry.path, packing(self.enter_context(entry.path.open("rb")))
                self.callback(setattr, self, "_open", None)
            return Upload(entry.name, self._open[1].read(place))
        except packings.ERRORS:
            raise ReadError("This member of the archive is damaged.") from None


def numbered(name: str, n_cells: int) -> Iterator[str]:
    """Name the cells of one file."""
    return iter([name]) if n_cells == 1 else (f"{name}#{i + 1}" for i in range(n_cells))


def _valid_text(name: str) -> str:
    """Replace the bytes of a name that a file system allows, but JSON and databases do not."""
    return name.encode(errors="replace").decode().replace("\x00", "?")
