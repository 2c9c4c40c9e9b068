"""Which processes are alive, and what is wrong with this one."""

import logging
import threading
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from typing import Self

import sqlalchemy as sa

from venmorph.errors import ModelError
from venmorph_app.jobs import database
from venmorph_app.jobs.queue import version_for
from venmorph_app.jobs.schema import processes

log = logging.getLogger(__name__)
BUG = "The job queue is failing. That is a fault of ours: please report it, with the log."
_NO_MODEL = "The model folder has changed or gone since the start. Start venmorph again."
_NOW = sa.extract("epoch", sa.func.now())
LIVING = sa.select(processes.c.id).where(processes.c.alive_until >= _NOW)


class Heartbeat:
    """A thread that tells the database that this process is alive.

    It does some chores after each beat.
    """

    def __init__(self, engine: sa.Engine, takeover_seconds: float, scores_with: str | None) -> None:
        self.id = uuid.uuid4().hex
        self.chores: list[Callable[[], None]] = []
        self._engine = engine
        self._takeover_seconds = takeover_seconds
        self._model = scores_with and version_for(scores_with)
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run, name="venmorph-heartbeat", daemon=True)
        self._trouble: tuple[str, float] = ("", 0.0)
        self._chores_wait_until = 0.0

    def __enter__(self) -> Self:
        self._beat()
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._thread.join(5)
        with suppress(*database.STORAGE_ERRORS), self._engine.begin() as connection:
            connection.execute(processes.delete().filter_by(id=self.id))

    def living(self, model_version: str | None = None) -> set[str]:
        """Find the processes that are alive.

        Given a model, find only the workers that take this release's work for it.
        """
        query = (
            LIVING.filter_by(model_version=version_for(model_version)) if model_version else LIVING
        )
        with self._engine.connect() as connection:
            return set(connection.scalars(query))

    @property
    def trouble(self) -> str | None:
        """Why work failed a moment ago."""
        cause, until = self._trouble if self._thread.is_alive() else (BUG, float("inf"))
        return cause if time.monotonic() < until else None

    def note(self, error: BaseException) -> bool:
        """Record a failure. True unless it is a bug, which waiting would not mend."""
        if isinstance(error, database.STORAGE_ERRORS):
            cause = database.DISK_FULL if database.is_disk_full(error) else database.NO_DATABASE
        else:
            cause = _NO_MODEL if isinstance(error, ModelError) else BUG
        if self.trouble != cause:
            trace = error if cause == BUG else None
            log.error("%s (%s)", cause, getattr(error, "orig", error), exc_info=trace)
        self._trouble = cause, time.monotonic() + 5
        return cause != BUG

    def _run(self) -> None:
        last_beat = time.monotonic()
        while not self._stop.wait(min(self._takeover_seconds / 5, 1)):
            try:
                self._beat()
                # While the database was away or locked nobody could beat: silence proves nothing.
                silence = time.monotonic() - last_beat
                last_beat = time.monotonic()
                if silence > self._takeover_seconds / 2:
                    self._chores_wait_until = last_beat + self._takeover_seconds
                for chore in self.chores if last_beat > self._chores_wait_until else ():
                    chore()
            except Exception as error:
                self.note(error)

    def _beat(self) -> None:
        until = {"alive_until": _NOW + self._takeover_seconds}
        with self._engine.begin() as connection:
            if not connection.execute(
                processes.update().filter_by(id=self.id).values(until)
            ).rowcount:
                connection.execute(processes.delete().where(processes.c.alive_until < _NOW - 86400))
                connection.execute(
                    processes.insert().values(id=self.id, model_version=self._model, **until)
                )
