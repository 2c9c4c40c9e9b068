"""Work on many files, where each gives a result or the reason why there is none."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Generic, TypeVar

from venmorph.core.neuron import Neuron
from venmorph.core.types import Record
from venmorph.errors import ReadError
from venmorph.io.archives import numbered
from venmorph.io.options import ReadOptions
from venmorph.io.reader import Source, read, read_cells

log = logging.getLogger(__name__)
Result = TypeVar("Result")
OUR_FAULT = "venmorph failed on this file. That is a fault of ours: please report it."


class Fault(Record):
    detail: str
    line: int | None = None


class Refusal(Record):
    """A file that could not be read."""

    name: str
    error: Fault

    @property
    def cause(self) -> str:
        return str(ReadError(self.error.detail, self.error.line))


def or_refusal(name: str, work: Callable[[], Result]) -> Result | Refusal:
    """Run one file's work so that nothing about that file can stop the others."""
    try:
        return work()
    except ReadError as error:
        return Refusal(name=name, error=Fault(detail=error.detail, line=error.line))
    except Exception:
        log.exception("Failed on the file %r", name)
        return Refusal(name=name, error=Fault(detail=OUR_FAULT))


@dataclass(frozen=True)
class Task(Generic[Result]):
    """Some work for each cell of a file. It can be sent to another process."""

    work: Callable[[Neuron, str], Result]
    options: ReadOptions | None = None
    split: bool = False

    def on(self, name: str, load: Callable[[], Source]) -> list[Result | Refusal]:
        cells = or_refusal(name, lambda: self._read(load()))
        if isinstance(cells, Refusal):
            return [cells]
        names = numbered(name, len(cells))
        return [or_refusal(n, partial(self.work, c, n)) for c, n in zip(cells, names, strict=True)]

    def _read(self, source: Source) -> list[Neuron]:
        return read_cells(source, self.options) if self.split else [read(source, self.options)]
