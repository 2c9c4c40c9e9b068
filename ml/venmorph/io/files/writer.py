"""The one way in which files are written: never over an input, and never as another cell's."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from venmorph.errors import VenmorphError
from venmorph.io.files.file_names import safe_folders, safe_name, safe_stem


class Writer:
    def __init__(self, inputs: Iterable[object], overwrite: bool = False) -> None:
        """Remember the inputs, which are never written over.

        `overwrite` lets other files be replaced.
        """
        self._inputs = {_identity(path) for path in inputs if isinstance(path, Path)} - {None}
        self._overwrite = overwrite

    def check(self, paths: Iterable[Path]) -> None:
        """Refuse now, before any work, what `write` would refuse."""
        for path in paths:
            if _identity(path) in self._inputs:
                raise VenmorphError(
                    f"{path} is an input, and would be written over. Choose another."
                )
            if not self._overwrite and (path.exists() or path.is_symlink()):
                raise VenmorphError(f"{path} exists. Choose another folder, or give --overwrite.")

    def write(self, files: Mapping[Path, bytes]) -> None:
        self.check(files)
        for path, content in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)


class CellFolder:
    """A folder in which each cell's files have its own name, so that the user's sheet still fits.

    Where names clash without their folders, all keep their folders. Where two still clash, as
    1.asc and 1.swc do, both keep their endings too.
    """

    def __init__(
        self,
        folder: Path,
        writer: Writer,
        names: Sequence[str],
        endings: Sequence[str],
        keeps_endings: bool = False,
    ) -> None:
        self._folder = folder
        self._writer = writer
        self._keeps_endings = keeps_endings
        self._keeps_folders = len({safe_stem(name).casefold() for name in names}) < len(names)
        files = {(self._place(name, safe_stem(name)), safe_name(name).casefold()) for name in names}
        self._clashes = Counter(place for place, _ in files)
        self._reserved = {self._place(name, self._stem(name)) for name in names}
        self._written: set[str] = set()
        writer.check(self._path(n, self._stem(n), ending) for n in names for ending in endings)

    def write(self, name: str, files: Mapping[str, bytes]) -> list[Path]:
        """Write one cell's files. `files` maps each ending, such as "_soma.png", to its content."""
        stem = self._stem(name)
        copy = 1
        while self._place(name, stem) in self._written or (
            copy > 1 and self._place(name, stem) in self._reserved
        ):
            copy += 1
            stem = f"{self._stem(name)}-{copy}"
        self._written.add(self._place(name, stem))
        paths = {self._path(name, stem, ending): content for ending, content in files.items()}
        self._writer.write(paths)
        return list(paths)

    def _stem(self, name: str) -> str:
        file, mark, number = name.rpartition("#")
        file = file if mark and number.isdigit() else name
        clashes = self._clashes[self._place(file, safe_stem(file))] > 1
        return safe_name(name) if clashes or self._keeps_endings else safe_stem(name)

    def _path(self, name: str, stem: str, ending: str) -> Path:
        folders = safe_folders(name) if self._keeps_folders else []
        return self._folder.joinpath(*folders, stem + ending)

    def _place(self, name: str, stem: str) -> str:
        """Make a key that is alike for names that some file system would take for one."""
        return str(self._path(name, stem, "")).casefold()


def _identity(path: Path) -> tuple[int, int] | None:
    """Identify a file, whatever link or letter case names it."""
    return ((status := path.stat()).st_dev, status.st_ino) if path.is_file() else None
