"""Spread independent work over the cores, once there is enough of it to pay for the processes."""

import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures.process import BrokenProcessPool
from typing import TypeVar

from venmorph.errors import VenmorphError

Item = TypeVar("Item")
Result = TypeVar("Result")
# Work that would take longer than this in one process is worth starting others for.
WORTH_SPREADING_SECONDS = 3.0


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_processes(
    work: Callable[[Item], Result], items: Iterable[Item], n_items: int | None = None
) -> Iterator[Result]:
    """Map some work over the items, in order.

    It starts in this process, and learns there what an item costs.
    """
    if n_items is None:
        items = items if isinstance(items, Sized) else list(items)
        n_items = len(items)
    rest = iter(items)
    seconds = list[float]()
    for item in rest:
        started = time.perf_counter()
        result = work(item)
        seconds.append(time.perf_counter() - started)
        yield result
        if usable_cores() > 1 and _is_worth_spreading(seconds, n_items - len(seconds)):
            yield from _spread(work, rest)


def _is_worth_spreading(seconds: list[float], n_left: int) -> bool:
    """Decide from the times so far whether to start other processes.

    The first item also pays for imports and models, so it counts only if it was long.
    """
    typical = seconds if seconds[0] > WORTH_SPREADING_SECONDS else seconds[1:]
    is_telling = sum(typical) > WORTH_SPREADING_SECONDS / 20
    return (
        is_telling and n_left > 1 and n_left * sum(typical) / len(typical) > WORTH_SPREADING_SECONDS
    )


def _spread(work: Callable[[Item], Result], items: Iterator[Item]) -> Iterator[Result]:
    from joblib import Parallel, delayed, parallel_config

    with parallel_config("loky", inner_max_num_threads=1):
        spread = Parallel(
            usable_cores(),
            return_as="generator",
            max_nbytes=None,  # Otherwise large arrays would pass through temporary files.
            initializer=_end_with_parent,
            initargs=(os.getpid(),),
        )
    try:
        yield from spread(delayed(work)(item) for item in items)
    except BrokenProcessPool:
        raise VenmorphError("A process was killed, perhaps for lack of memory.") from None


def _end_with_parent(parent: int) -> None:
    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
