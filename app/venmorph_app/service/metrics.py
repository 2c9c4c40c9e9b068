"""What /metrics reports."""

import math

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from venmorph_app.jobs.database import STORAGE_ERRORS
from venmorph_app.jobs.store import JobStore


class Metrics:
    def __init__(self, store: JobStore) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Counter(
            "venmorph_requests", "HTTP requests", ["route", "status"], registry=registry
        )
        self.seconds = Histogram(
            "venmorph_request_seconds", "Time to answer", ["route"], registry=registry
        )
        self._cells = Counter(
            "venmorph_cells", "Cells scored by this process", ["label"], registry=registry
        )
        waiting = Gauge("venmorph_waiting_cells", "Cells waiting in all jobs", registry=registry)
        waiting.set_function(lambda: _n_waiting(store))

    def count(self, label: str) -> None:
        self._cells.labels(label).inc()


def _n_waiting(store: JobStore) -> float:
    try:
        return store.n_waiting()
    except STORAGE_ERRORS:
        return math.nan
