"""What the endpoints share."""

import heapq
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, TypeVar

from anyio import from_thread
from fastapi import Depends, Path, Request

from venmorph.core.neuron import Neuron
from venmorph.io import read
from venmorph.io.batch import Fault, Refusal, Task
from venmorph.models.folder import Models
from venmorph.paper.methods import Setup
from venmorph.qc import Thresholds
from venmorph_app.jobs.agreement import standing
from venmorph_app.jobs.heartbeat import Heartbeat
from venmorph_app.jobs.intake import Intake
from venmorph_app.jobs.reviews import ReviewStore
from venmorph_app.jobs.store import JobStore, NotFoundError
from venmorph_app.jobs.worker import Worker
from venmorph_app.service.cores import Cores
from venmorph_app.service.metrics import Metrics
from venmorph_app.settings import Settings

T = TypeVar("T")
_CANCELLED = {"detail": "The job was cancelled before this file."}


@dataclass(frozen=True)
class Service:
    settings: Settings
    models: Models
    store: JobStore
    intake: Intake
    heartbeat: Heartbeat
    metrics: Metrics
    worker: Worker | None
    cores: Cores
    needs_key: bool
    request: Request

    @property
    def reviews(self) -> ReviewStore:
        return ReviewStore(self.store.engine)

    def neuron(self, job_id: str, number: int) -> Neuron:
        """Only within `compute`, which this ends once the client has gone."""
        from_thread.check_cancelled()
        return read(*self.store.source(job_id, number))

    def results(self, job_id: str, with_cancelled: bool = False) -> Iterator[dict[str, Any]]:
        """A job's results so far, each with its `cell` number and any `reviewed_label`."""
        job = self.store.job(job_id)
        reviewed = {n: of.majority for n, of in standing(self.reviews.of_job(job_id)).items()}
        finished = (
            json.loads(result) | {"cell": number} | ({"reviewed_label": label} if label else {})
            for number, result in self.store.results(job_id)
            for label in [reviewed.get(number)]
        )
        briefs = self.store.briefs(job_id) if with_cancelled and job.status == "cancelled" else ()
        cancelled: Iterator[dict[str, Any]] = (
            {"name": cell.name, "cell": cell.number, "status": cell.state, "error": _CANCELLED}
            for cell in briefs
            if cell.state == "cancelled"
        )
        return heapq.merge(finished, cancelled, key=lambda result: result["cell"])

    def on_cells(
        self, job_id: str, work: Callable[[Neuron, str], T], numbers: Sequence[int] | None = None
    ) -> Iterator[T | Refusal]:
        """Some work on each of a job's files, or on the chosen ones."""
        cells = self.store.briefs(self.store.job(job_id).id)
        if not all(0 <= number < len(cells) for number in numbers or ()):
            raise NotFoundError("There is no such cell.")
        for cell in cells if numbers is None else (cells[number] for number in numbers):
            if cell.error is None:
                yield from Task(work).on(cell.name, partial(self.neuron, job_id, cell.number))
            else:
                yield Refusal(name=cell.name, error=Fault(detail=cell.error))

    def setup(self, job_id: str, number: int | None = None) -> Setup:
        """Of a job, or of one of its cells."""
        options = self.store.job(job_id).options
        cells = [cell for cell in self.store.briefs(job_id) if number in (None, cell.number)]
        exceptions = {c.name: c.options for c in cells if c.options and c.options != options}
        # The service's own thresholds may have changed since, and a worker may have had others.
        first, *others = [cell.thresholds for cell in cells if cell.state == "done"] or [None]
        is_known = first is not None and all(other == first for other in others)
        thresholds = Thresholds.model_validate(first) if is_known else None
        return Setup(self.models.manifest, options, thresholds, exceptions)

    async def compute(self, work: Callable[[], T]) -> T:
        return await self.cores.run(work, self.request)


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service(request)
    return service


Context = Annotated[Service, Depends(_service)]
JobId = Annotated[str, Path(pattern=r"^[\w-]{1,64}$")]
CellNumber = Annotated[int, Path(ge=0, le=2**31 - 1, description="Counted from 0, as uploaded")]
