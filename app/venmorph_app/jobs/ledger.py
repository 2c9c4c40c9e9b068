"""Jobs as workers see them: which cells wait, who has them, and who is alive.

These tables are the truth about a job. DBOS carries batches of cells to workers, and whatever
it loses, the ledger hands out again.
"""

import uuid
from dataclasses import dataclass

import sqlalchemy as sa

from venmorph.io.batch import Refusal
from venmorph.results import Classification
from venmorph_app.jobs.schema import cells, jobs, results, workers
from venmorph_app.jobs.store import stored_form

# A workflow costs about a tenth of a cell. More cells in one would keep a new job waiting.
MAX_BATCH_CELLS = 6

_WAITING = cells.c.state == "waiting"
_UNCLAIMED = _WAITING & cells.c.batch.is_(None)


@dataclass(frozen=True)
class Waiting:
    job_id: str
    number: int
    name: str
    interruptions: int


@dataclass(frozen=True)
class Ledger:
    engine: sa.Engine

    def open_batches(self) -> dict[str, str]:
        """Each batch with cells still to score, and its job."""
        query = sa.select(cells.c.batch, cells.c.job_id).where(_WAITING, cells.c.batch > "")
        with self.engine.connect() as connection:
            return dict(connection.execute(query.distinct()).tuples().all())

    def jobs_with_unclaimed_cells(self, model_version: str) -> list[str]:
        """Oldest first."""
        has_work = sa.exists().where(
            _UNCLAIMED, cells.c.job_id == jobs.c.id, cells.c.model_version == model_version
        )
        query = sa.select(jobs.c.id).where(jobs.c.accepted, has_work).order_by(jobs.c.created)
        with self.engine.connect() as connection:
            return list(connection.scalars(query))

    def claim(self, job_id: str, queue: str, suspects_queue: str, n_threads: int) -> str | None:
        """Make a batch of a job's next cells, named "queue/…".

        A cell that was under way when a process died goes alone to the queue of suspects, so
        that if it is the cause, it takes no other cell down with it again and again.
        """
        in_job = _UNCLAIMED & (cells.c.job_id == job_id)
        query = (
            sa.select(cells.c.number, cells.c.interruptions).where(in_job).order_by(cells.c.number)
        )
        with self.engine.begin() as connection:
            ahead = connection.execute(query.limit(MAX_BATCH_CELLS * n_threads)).all()
            if not ahead:
                return None
            if ahead[0].interruptions:
                queue, numbers = suspects_queue, [ahead[0].number]
            else:
                share = ahead[: max(len(ahead) // n_threads, 1)]
                numbers = [row.number for row in share if not row.interruptions]
            batch = f"{queue}/{uuid.uuid4().hex}"
            claim = cells.update().where(in_job, cells.c.number.in_(numbers)).values(batch=batch)
            return batch if connection.execute(claim).rowcount else None

    def next_in(self, batch: str) -> Waiting | None:
        query = sa.select(cells.c.job_id, cells.c.number, cells.c.name, cells.c.interruptions)
        query = query.where(_WAITING, cells.c.batch == batch).order_by(cells.c.number).limit(1)
        with self.engine.connect() as connection:
            row = connection.execute(query).first()
        return None if row is None else Waiting(*row)

    def finish(self, cell: Waiting, outcome: Classification | Refusal, model_version: str) -> bool:
        """Store a cell's outcome unless it has one already, or was cancelled or deleted."""
        summary, result = stored_form(outcome)
        key = {"job_id": cell.job_id, "number": cell.number}
        update = cells.update().filter_by(**key).where(_WAITING)
        with self.engine.begin() as connection:
            is_first = connection.execute(
                update.values(model_version=model_version, **summary)
            ).rowcount
            if is_first:
                connection.execute(results.insert().values(key | result))
        return bool(is_first)

    def release(self, batch: str, interrupted: bool) -> None:
        """Hand a batch's unfinished cells out again."""
        update = cells.update().where(_WAITING, cells.c.batch == batch)
        with self.engine.begin() as connection:
            connection.execute(
                update.values(batch=None, interruptions=cells.c.interruptions + int(interrupted))
            )

    def beat(self, worker: str, queue: str) -> None:
        update = workers.update().where(workers.c.id == worker).values(beat=workers.c.beat + 1)
        with self.engine.begin() as connection:
            if not connection.execute(update).rowcount:
                connection.execute(workers.insert().values(id=worker, queue=queue, beat=0))

    def workers(self) -> dict[str, tuple[str, int]]:
        """Each known worker's queue and beat."""
        with self.engine.connect() as connection:
            return {row.id: (row.queue, row.beat) for row in connection.execute(sa.select(workers))}

    def has_worker_for(self, model_version: str) -> bool:
        return any(queue.startswith(model_version) for queue, _ in self.workers().values())

    def forget(self, worker: str) -> None:
        with self.engine.begin() as connection:
            connection.execute(workers.delete().where(workers.c.id == worker))
