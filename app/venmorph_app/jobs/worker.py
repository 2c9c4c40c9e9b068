"""A worker: feeds the DBOS queue from the ledger, and scores the batches that it is given."""

import logging
import threading
import time
import uuid
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import Self

import sqlalchemy as sa
from dbos import DBOS, DBOSConfig, DBOSPortableJSONSerializer, SetWorkflowID

from venmorph.api import classify
from venmorph.io.batch import Fault, Refusal, or_refusal
from venmorph.models.folder import Models
from venmorph.results import Classification
from venmorph_app.jobs import database
from venmorph_app.jobs.ledger import Ledger, Waiting
from venmorph_app.jobs.recovery import SUSPECTS, Recovery
from venmorph_app.jobs.store import JobStore, NotFoundError
from venmorph_app.settings import Settings

log = logging.getLogger(__name__)

# DBOS gives a worker only the workflows of its own version. Change this only with their arguments.
_WORKFLOW_VERSION = "1"
MAX_INTERRUPTIONS = 6
_GAVE_UP = "Scoring was cut off again and again at this file. It may be too large for the memory."
_SHUTDOWN_SECONDS = 10


class Worker:
    """Runs in background threads while it is entered. There can be one in a process."""

    def __init__(
        self,
        engine: sa.Engine,
        models: Models,
        settings: Settings,
        on_finished: Callable[[Classification | Refusal], None] = lambda _: None,
    ) -> None:
        self._id = uuid.uuid4().hex
        self._engine, self._models, self._settings = engine, models, settings
        self._on_finished = on_finished
        self._version = models.manifest.version
        # DBOS keeps one concurrency for each queue, so workers of each size have their own.
        self._queue = f"{self._version}-{settings.threads}"
        self._ledger, self._store = Ledger(engine), JobStore(engine)
        self._recovery = Recovery(self._ledger, self._id, settings.takeover_seconds)
        self._running: set[str] = set()
        self._wake, self._stop = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._keep_house, name="venmorph-queue", daemon=True)
        self._trouble: tuple[str, float] = ("", 0.0)

    def __enter__(self) -> Self:
        DBOS(config=self._dbos_config())

        @DBOS.workflow(name="score_batch")
        def score_batch(batch: str) -> None:
            self._score_batch(batch)

        self._workflow = score_batch
        # One batch more than threads, so that no core waits for the next poll.
        sizes = {self._queue: (self._settings.threads + 1, 0.25), self._queue + SUSPECTS: (1, 0.5)}
        DBOS.listen_queues(list(sizes))
        self._ledger.beat(self._id, self._queue)
        DBOS.launch()
        self._queues = {
            name: DBOS.register_queue(name, worker_concurrency=size, polling_interval_sec=poll)
            for name, (size, poll) in sizes.items()
        }
        self._thread.start()
        log.info("Worker %s scores jobs for model %s", self._id, self._version)
        return self

    def __exit__(self, *_: object) -> None:
        """Finish the cells in hand and give the rest back."""
        self._stop.set()
        self._wake.set()
        self._thread.join(_SHUTDOWN_SECONDS)
        DBOS.destroy(destroy_registry=True, workflow_completion_timeout_sec=_SHUTDOWN_SECONDS)
        with suppress(*database.STORAGE_ERRORS):
            self._ledger.forget(self._id)

    def wake(self) -> None:
        self._wake.set()

    @property
    def is_alive(self) -> bool:
        return self._thread.is_alive()

    @property
    def trouble(self) -> str | None:
        """Why work could not be stored a moment ago."""
        cause, until = self._trouble
        return cause if time.monotonic() < until else None

    def _dbos_config(self) -> DBOSConfig:
        url = self._engine.url
        if url.get_backend_name() == "sqlite":
            # A file of its own keeps the queue's polling off the results' write lock.
            queue_engine = database.sqlite_engine(self._settings.data_dir / "queue.sqlite")
            queue_engine.connect().close()
            queue_engine.dispose()
            url = queue_engine.url
        return {
            "name": "venmorph",
            "system_database_url": url.render_as_string(hide_password=False),
            "application_version": _WORKFLOW_VERSION,
            "executor_id": self._id,
            "serializer": DBOSPortableJSONSerializer(),
            "sys_db_pool_size": self._settings.threads + 4,
            "use_listen_notify": False,
            "log_level": "WARNING",
        }

    def _keep_house(self) -> None:
        period, next_sweep = min(self._settings.takeover_seconds / 5, 1), 0.0
        while not self._stop.is_set():
            self._wake.clear()
            try:
                if time.monotonic() >= next_sweep:
                    next_sweep = time.monotonic() + period
                    self._ledger.beat(self._id, self._queue)
                    self._recovery.sweep(self._running)
                self._top_up()
            except Exception as error:
                self._recovery.start_afresh()
                self._note_trouble(error)
            self._wake.wait(period / 2)

    def _top_up(self) -> None:
        """Keep just enough batches under way, shared evenly among the jobs."""
        waiting_jobs = self._ledger.jobs_with_unclaimed_cells(self._version)
        if not waiting_jobs:
            return
        open_batches = self._ledger.open_batches()
        load = Counter(open_batches.values())
        n_workers = max(self._recovery.live_queues.count(self._queue), 1)
        n_threads = n_workers * self._settings.threads
        room = n_threads + n_workers - sum(b.startswith(self._queue + "/") for b in open_batches)
        while room > 0 and waiting_jobs:
            job_id = min(waiting_jobs, key=lambda job: load[job])
            batch = self._ledger.claim(job_id, self._queue, self._queue + SUSPECTS, n_threads)
            if batch is None:
                waiting_jobs.remove(job_id)
                continue
            queue = batch.partition("/")[0]
            with SetWorkflowID(batch):
                self._queues[queue].enqueue(self._workflow, batch)
            DBOS.wake_queue(queue)
            load[job_id] += 1
            room -= queue == self._queue

    def _score_batch(self, batch: str) -> None:
        """Each cell is stored as it is done, so a repeat does only what is left."""
        self._running.add(batch)
        try:
            while not self._stop.is_set() and (cell := self._ledger.next_in(batch)):
                with suppress(NotFoundError):  # The job was deleted meanwhile.
                    outcome = self._score(cell)
                    if self._ledger.finish(cell, outcome, self._version):
                        self._on_finished(outcome)
            if self._stop.is_set():
                self._ledger.release(batch, interrupted=False)
        except database.STORAGE_ERRORS as error:
            self._note_trouble(error)
        finally:
            self._running.discard(batch)
            self._wake.set()

    def _score(self, cell: Waiting) -> Classification | Refusal:
        if cell.interruptions >= MAX_INTERRUPTIONS:
            return Refusal(name=cell.name, error=Fault(detail=_GAVE_UP))
        upload, options = self._store.upload(cell.job_id, cell.number)
        thresholds, models = self._settings.qc, self._models
        return or_refusal(
            cell.name,
            lambda: classify(
                upload, options=options, thresholds=thresholds, models=models, name=cell.name
            ),
        )

    def _note_trouble(self, error: Exception) -> None:
        cause = database.DISK_FULL if database.is_disk_full(error) else database.NO_DATABASE
        if self.trouble != cause:
            log.error("%s (%s)", cause, getattr(error, "orig", error))
        self._trouble = cause, time.monotonic() + 5
