"""One file's line in a list of results: a result, or the reason why there is none."""

import logging
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from venmorph.core.types import Record
from venmorph.errors import ReadError

log = logging.getLogger(__name__)
Result = TypeVar("Result")


class Fault(Record):
    detail: str
    line: int | None = None


class Refusal(Record):
    """A file that could not be read."""

    name: str
    error: Fault


def or_refusal(name: str, work: Callable[[], Result]) -> Result | Refusal:
    """Run one file's work so that nothing about that file can stop the others."""
    try:
        return work()
    except ReadError as error:
        return Refusal(name=name, error=Fault(detail=error.detail, line=error.line))
    except Exception:
        log.exception("Failed on the file %r", name)
        detail = "venmorph failed on this file. That is a fault of ours: please report it."
        return Refusal(name=name, error=Fault(detail=detail))


def invalid_fields(errors: Iterable[Any]) -> str:
    """Pydantic's findings on options, as one line."""
    return "; ".join(f"{'.'.join(map(str, e['loc'][:2]))}: {e['msg']}" for e in errors)
