"""Spread independent work over the cores."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from multiprocessing import get_context
from typing import TypeVar

from threadpoolctl import threadpool_limits

from venmorph.errors import VenmorphError

Item = TypeVar("Item")
Result = TypeVar("Result")


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_processes(
    work: Callable[[Item], Result], items: Iterable[Item], at_most: int | None = None
) -> Iterator[Result]:
    """Like `map`, in order. Few items are under way at once, so memory does not grow with them."""
    n_processes = usable_cores() if at_most is None else min(usable_cores(), at_most)
    if n_processes < 2:
        yield from map(work, items)
        return
    under_way: deque[Future[Result]] = deque()
    try:
        with ProcessPoolExecutor(n_processes, get_context("spawn"), use_one_thread) as pool:
            for item in items:
                under_way.append(pool.submit(work, item))
                if len(under_way) >= 4 * n_processes:
                    yield under_way.popleft().result()
            yield from (future.result() for future in under_way)
    except BrokenProcessPool:
        raise VenmorphError("A process was killed, perhaps for lack of memory.") from None


def use_one_thread() -> None:
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    threadpool_limits(1)
