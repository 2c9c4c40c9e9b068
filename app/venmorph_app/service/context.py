"""What the endpoints share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, TypeVar

from anyio import CapacityLimiter, to_thread
from fastapi import Depends, Path, Request

from venmorph.core.neuron import Neuron
from venmorph.io import read
from venmorph.models.folder import Models
from venmorph_app.jobs.reviews import ReviewStore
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

    async def compute(self, work: Callable[[], T]) -> T:
        """Run heavy work a few at a time, so that many clients cannot multiply the memory."""
        return await to_thread.run_sync(work, limiter=self.cores)


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


Context = Annotated[Service, Depends(_service)]
JobId = Annotated[str, Path(pattern=r"^[\w-]{1,64}$")]
CellNumber = Annotated[int, Path(ge=0, le=2**31 - 1, description="Counted from 0, as uploaded")]
