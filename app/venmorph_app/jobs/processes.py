"""The processes that score cells, make downloads, and help with requests that come together.

Threads would share Python's lock with the requests, and would all die together.
"""

import multiprocessing
import os
import pickle
import queue
import signal
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from typing import Any, NamedTuple, TypeVar, cast

import cloudpickle
from threadpoolctl import threadpool_limits

from venmorph.errors import VenmorphError

T = TypeVar("T")
_POLL_SECONDS = 0.1


class KilledError(Exception):
    """A process died at its work, or the service is stopping."""


class Processes:
    """A process starts on its first use, and again after its death."""

    def __init__(self, n_processes: int) -> None:
        self.is_closed = False
        self._all = [_Process() for _ in range(n_processes)]
        self._idle: queue.LifoQueue[_Process] = queue.LifoQueue()
        for process in self._all:
            self._idle.put(process)

    def call(self, work: Callable[[], T]) -> T:
        """Do some work in the next idle process, and return its result."""
        with self._lent(self._idle.get()) as process:
            return process.call(work)

    def call_if_idle(self, work: Callable[[], T]) -> T:
        """Do some work in an idle process, or in this thread if all of them are busy."""
        try:
            idle = self._idle.get_nowait()
        except queue.Empty:
            return work()
        with self._lent(idle) as process:
            return process.call(work)

    def stream(self, work: Callable[[], Iterable[T]], check: Callable[[], None]) -> Iterator[T]:
        """Yield what some work yields. While it waits it calls `check`, which may raise."""
        while (idle := self._next_idle()) is None:
            check()
        with self._lent(idle) as process:
            yield from process.stream(work, check)

    def close(self) -> None:
        self.is_closed = True
        for process in self._all:
            process.kill()

    @contextmanager
    def _lent(self, process: "_Process") -> Iterator["_Process"]:
        try:
            if self.is_closed:
                raise KilledError
            yield process
        finally:
            self._idle.put(process)

    def _next_idle(self) -> "_Process | None":
        with suppress(queue.Empty):
            return self._idle.get(timeout=_POLL_SECONDS)
        return None


class _Process:
    def __init__(self) -> None:
        self._running: tuple[Any, Connection] | None = None

    def call(self, work: Callable[[], T]) -> T:
        with self._at_work(pickle.dumps(work)) as pipe:
            reply = pipe.recv()
        if isinstance(reply, _Failure):
            raise reply.error
        return cast(T, reply)

    def stream(self, work: Callable[[], Iterable[T]], check: Callable[[], None]) -> Iterator[T]:
        # The work of a download is often a lambda, which only cloudpickle can send.
        with self._at_work(cloudpickle.dumps(_Stream(work))) as pipe:
            while True:
                check()
                if pipe.poll(_POLL_SECONDS):
                    if not isinstance(reply := pipe.recv(), _Item):
                        break
                    yield reply.content
        if isinstance(reply, _Failure):
            raise reply.error

    @contextmanager
    def _at_work(self, work: bytes) -> Iterator[Connection]:
        """Send some work. If its last reply is not waited for, end the process."""
        pipe = self._pipe()
        try:
            pipe.send_bytes(work)
            yield pipe
        except BaseException as error:
            self.kill()
            if isinstance(error, EOFError | OSError):
                raise KilledError from None
            raise

    def kill(self) -> None:
        if running := self._running:
            running[0].kill()
            running[0].join()

    def _pipe(self) -> Connection:
        if self._running is None or not self._running[0].is_alive():
            ours, theirs = multiprocessing.Pipe()
            spawn = multiprocessing.get_context("spawn")
            process = spawn.Process(target=_serve, args=(theirs,), daemon=True)
            process.start()
            theirs.close()
            self._running = process, ours
        return self._running[1]


class _Stream(NamedTuple):
    work: Callable[[], Iterable[Any]]


class _Item(NamedTuple):
    content: Any


class _Failure(NamedTuple):
    error: Exception


def _serve(pipe: Connection) -> None:
    """Answer each work with its result or a failure. A stream sends its items before that."""
    _settle_in()
    with suppress(EOFError, ConnectionError):
        while True:
            pickled = pipe.recv_bytes()
            try:
                reply = _carry_out(pickle.loads(pickled), pipe)
            except VenmorphError as ours:
                reply = _Failure(ours)
            except Exception:
                reply = _Failure(RuntimeError(traceback.format_exc()))
            pipe.send(reply)


def _carry_out(work: Callable[[], object] | _Stream, pipe: Connection) -> object:
    if not isinstance(work, _Stream):
        return work()
    for item in work.work():
        pipe.send(_Item(item))
    return None


def _settle_in() -> None:
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    threadpool_limits(1)
    if hasattr(os, "nice"):
        os.nice(5)  # Somebody is waiting for /classify, and nobody for one cell of a job.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)  # The parent decides when to stop.
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
