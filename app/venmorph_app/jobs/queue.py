"""The one queue, which is DBOS's: how cells get onto it, and off it."""

from collections.abc import Iterable, Sequence
from typing import Any
from uuid import uuid4

import sqlalchemy as sa
from dbos import DBOSClient, DBOSPortableJSONSerializer, WorkflowStatus

APPLICATION = "venmorph"
# Each name is that of a queue and of its workflow. A batch that fails is tried again cell by cell,
# one at a time, so that a file that is the cause takes no other down with it.
BATCHES = "batches"
SUSPECTS = "suspects"
# Enough to keep every process busy between polls. More would keep a new job waiting.
BATCH_CELLS = 24


def version_for(model_version: str) -> str:
    """Name the version of the work for one model.

    DBOS gives a worker only the workflows of its own version.
    """
    return f"3/{model_version}"


def job_of(workflow: WorkflowStatus) -> str:
    return workflow.workflow_id.partition("/")[0]


class Queue:
    def __init__(self, engine: sa.Engine) -> None:
        self._client = DBOSClient(
            system_database_engine=engine,
            serializer=DBOSPortableJSONSerializer(),
            application_name=APPLICATION,
            retry_connection_errors=False,
        )

    def put(
        self, connection: sa.Connection, job_id: str, numbers: Sequence[int], model_version: str
    ) -> None:
        """Queue a job's cells in batches.

        Each job is a partition, and DBOS shares the workers among the partitions.
        """
        for start in range(0, len(numbers), BATCH_CELLS):
            options = _options(BATCHES, f"{job_id}/{uuid4().hex}", version_for(model_version))
            self._client.enqueue_in_transaction(
                connection,
                options | {"queue_partition_key": job_id},
                job_id,
                list(numbers[start : start + BATCH_CELLS]),
            )

    def put_alone(self, failed: WorkflowStatus, job_id: str, number: int) -> None:
        """Queue one cell of a failed batch by itself. Its id makes this safe to do twice."""
        options = _options(SUSPECTS, f"{failed.workflow_id}/{number}", failed.app_version)
        self._client.enqueue(options, job_id, [number])

    def find(self, **filters: Any) -> list[WorkflowStatus]:
        return self._client.list_workflows(load_output=False, **filters)

    def not_started(self, job_id: str) -> list[WorkflowStatus]:
        """Find a job's workflows that have not started.

        One that is under way ends by itself, as soon as none of its cells waits.
        """
        return self.find(workflow_id_prefix=job_id, status="ENQUEUED", load_input=False)

    def forget(self, workflows: Iterable[WorkflowStatus]) -> None:
        if ids := [workflow.workflow_id for workflow in workflows]:
            self._client.delete_workflows(ids)


def _options(queue: str, workflow_id: str, version: str | None) -> Any:
    names = {"queue_name": queue, "workflow_name": queue}
    return names | {"workflow_id": workflow_id, "app_version": version}
