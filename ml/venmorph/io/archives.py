"""Find the reconstructions in files, folders and zips, without reading them yet."""

import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from venmorph.errors import ReadError
from venmorph.io import limits
from venmorph.io.formats import TITLES, format_of
from venmorph.io.reader import Upload, load

_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, NotImplementedError)


@dataclass(frozen=True)
class Entry:
    """One file to read. Its name is only ever shown, never used as a path."""

    name: str
    path: Path
    member: int | None = None
    """Its place in the zip at `path`. Two members may share a name."""
    size: int = 0
    fault: str | None = None
    """Why it cannot be read, where that is known already."""
    origin: tuple[str, ...] = ()
    """The folders and the zip that lead to it, and that its name leaves out."""


@dataclass
class Listing:
    """The entries found, and the names of files in folders and zips that are no reconstruction."""

    entries: list[Entry] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)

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
        """Where names clash, all get as much of their origin as tells the most apart."""
        deepest = max((len(entry.origin) for entry in self.entries), default=0)
        namings = (
            ["/".join([*e.origin[::-1][:depth][::-1], e.name]) for e in self.entries]
            for depth in range(deepest + 1)
        )
        names = max(namings, key=lambda names: len(set(names)))
        entries = [
            replace(e, name=_valid_text(name)) for e, name in zip(self.entries, names, strict=True)
        ]
        return replace(self, entries=entries)

    def add_file(self, path: Path, name: str, origin: tuple[str, ...] = ()) -> None:
        name = _valid_text(name)
        if name.lower().endswith(".zip"):
            self._add_zip(path, name, (*origin, *name[:-4].split("/")))
        else:
            size = path.stat().st_size if path.is_file() else 0
            self.entries.append(Entry(name, path, size=size, origin=origin))

    def add_folder(self, folder: Path) -> None:
        for path in sorted(folder.rglob("*")):
            name = path.relative_to(folder).as_posix()
            if not path.is_dir() and self.takes(name):
                self.add_file(path, name, folder.resolve().parts[1:])

    def takes(self, name: str) -> bool:
        """Whether to read a file of a folder or a zip. If not, it is noted as skipped."""
        if any(part.startswith((".", "__MACOSX")) and part.strip(".") for part in name.split("/")):
            return False  # What file managers leave behind is nobody's data.
        is_wanted = format_of(name) is not None or name.lower().endswith(".zip")
        if not is_wanted:
            self.skipped.append(_valid_text(name))
        return is_wanted

    def _add_zip(self, path: Path, name: str, origin: tuple[str, ...]) -> None:
        try:
            with zipfile.ZipFile(path) as archive:
                members = archive.infolist()
        except _ZIP_ERRORS:
            fault = "The zip cannot be opened: it is absent, damaged or cut short."
            self.entries.append(Entry(name, path, fault=fault))
            return
        found = [
            Entry(member.filename, path, i, member.file_size, _member_fault(member), origin)
            for i, member in enumerate(members)
            if not member.filename.endswith("/") and self.takes(member.filename)
        ]
        fault = f"The zip holds no {TITLES} file."
        self.entries += found or [Entry(name, path, fault=fault)]


class Loader(ExitStack):
    """Reads entries, and keeps the zip that it is working through open."""

    _open: tuple[Path, zipfile.ZipFile] | None = None

    def load(self, entry: Entry) -> Upload:
        if entry.fault:
            raise ReadError(entry.fault)
        if entry.member is None:
            return Upload(entry.name, load(entry.path).data)
        limits.check_size(entry.size)
        try:
            if self._open is None or self._open[0] != entry.path:
                self.close()
                self._open = entry.path, self.enter_context(zipfile.ZipFile(entry.path))
            archive = self._open[1]
            with archive.open(archive.infolist()[entry.member]) as stream:
                return Upload(entry.name, limits.read_bounded(stream))
        except _ZIP_ERRORS:
            raise ReadError("This member of the zip is damaged.") from None


def numbered(name: str, n_cells: int) -> Iterator[str]:
    """The names of the cells of one file."""
    return iter([name]) if n_cells == 1 else (f"{name}#{i + 1}" for i in range(n_cells))


def _member_fault(member: zipfile.ZipInfo) -> str | None:
    if member.filename.lower().endswith(".zip"):
        return "A zip inside a zip is not opened. Unpack it first."
    if member.flag_bits & 1:
        return "This member of the zip has a password. Pack it without one."
    # Python unpacks the other methods without any bound on memory.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return "This member of the zip is packed in an unusual way. Pack it with Deflate."
    return None


def _valid_text(name: str) -> str:
    """A file system may hand over bytes that JSON and databases do not take."""
    return name.encode(errors="replace").decode().replace("\x00", "?")
