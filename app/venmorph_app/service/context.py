"""What the endpoints share."""

import json
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, TypeVar

from anyio import CapacityLimiter, to_thread
from fastapi import Depends, Path, Request

from venmorph.core.neuron import Neuron
from venmorph.io import read
from venmorph.io.batch import Fault, Refusal, Task
from venmorph.models.folder import Models
from venmorph.paper.methods import Setup
from venmorph_app.jobs.reviews import ReviewStore, latest_by_cell, majority
from venmorph_app.jobs.store import JobStore
from venmorph_app.jobs.worker import Worker
from venmorph_app.service.metrics import Metrics
from venmorph_app.settings import Settings

T = TypeVar("T")


@dataclass(frozen=True)
class Service:
    settings: Settings
    models: Models
    store: JobStore
    metrics: Metrics
    worker: Worker | None
    cores: CapacityLimiter
    needs_key: bool

    @property
    def reviews(self) -> ReviewStore:
        return ReviewStore(self.store.engine)

    def neuron(self, job_id: str, number: int) -> Neuron:
        return read(*self.store.upload(job_id, number))

    def results(self, job_id: str) -> Iterator[dict[str, Any]]:
        """A job's results so far, each with its `cell` number and any `reviewed_label`."""
        latest = latest_by_cell(self.reviews.of_job(self.store.job(job_id).id))
        return (
            json.loads(result) | {"cell": number} | ({"reviewed_label": label} if label else {})
            for number, result in self.store.results(job_id)
            for label in [majority(latest.get(number, {}))]
        )

    def on_cells(
        self, job_id: str, work: Callable[[Neuron, str], T], numbers: Container[int] | None = None
    ) -> Iterator[T | Refusal]:
        """Some work on each of a job's files, or on the chosen ones."""
        for cell in self.store.briefs(self.store.job(job_id).id):
            if cell.error is not None and numbers is None:
                yield Refusal(name=cell.name, error=Fault(detail=cell.error))
            elif cell.error is None and (numbers is None or cell.number in numbers):
                yield from Task(work).on(cell.name, partial(self.neuron, job_id, cell.number))

    def setup(self, job_id: str) -> Setup:
        return Setup(self.models.manifest, self.store.job(job_id).options, self.settings.qc)

    async def compute(self, work: Callable[[], T]) -> T:
        """Run heavy work a few at a time, so that many clients cannot multiply the memory."""
        return await to_thread.run_sync(work, limiter=self.cores)


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


Context = Annotated[Service, Depends(_service)]
JobId = Annotated[str, Path(pattern=r"^[\w-]{1,64}$")]
CellNumber = Annotated[int, Path(ge=0, le=2**31 - 1, description="Counted from 0, as uploaded")]
