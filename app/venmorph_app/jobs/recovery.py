"""Find the batches that nobody will finish, and hand their cells out again."""

import logging
import time
from collections.abc import Container

from dbos import DBOS, WorkflowStatus

from venmorph_app.jobs.ledger import Ledger

log = logging.getLogger(__name__)
SUSPECTS = "-suspects"


class Recovery:
    """One worker's watch on all the others. Every step is safe to take twice."""

    def __init__(self, ledger: Ledger, own_id: str, takeover_seconds: float) -> None:
        self._ledger = ledger
        self._own_id = own_id
        self._takeover_seconds = takeover_seconds
        self._beats: dict[str, tuple[int, float]] = {}
        self._doubted: set[str] = set()
        self.live_queues: list[str] = []
        """The queue of each live worker."""

    def start_afresh(self) -> None:
        """While the database was away nobody could beat, so that silence proves nothing."""
        self._beats.clear()
        self._doubted.clear()

    def sweep(self, running_here: Container[str]) -> None:
        alive = self._live_workers()
        self.live_queues = list(alive.values())
        open_batches = self._ledger.open_batches()
        workflows = {
            w.workflow_id: w for w in DBOS.list_workflows(load_input=False, load_output=False)
        }

        def is_in_hand(workflow: WorkflowStatus) -> bool:
            if workflow.status == "ENQUEUED":
                return (workflow.queue_name or "").removesuffix(SUSPECTS) in self.live_queues
            if workflow.executor_id == self._own_id:
                return workflow.workflow_id in running_here
            return workflow.status == "PENDING" and workflow.executor_id in alive

        # A batch is briefly in no hand while it is passed on, so only a second sighting counts.
        doubted = {*open_batches, *workflows} - {b for b, w in workflows.items() if is_in_hand(w)}
        lost, self._doubted = doubted & self._doubted, doubted
        for batch in lost & open_batches.keys():
            workflow = workflows.get(batch)
            died = bool(
                workflow and workflow.status == "PENDING" and workflow.executor_id not in alive
            )
            log.info("Taking over a batch of job %s", open_batches[batch])
            self._ledger.release(batch, interrupted=died)
        if spent := list(lost & workflows.keys()):
            DBOS.delete_workflows(spent)

    def _live_workers(self) -> dict[str, str]:
        now, known = time.monotonic(), self._ledger.workers()
        self._beats = {
            worker: seen if (seen := self._beats.get(worker)) and seen[0] == beat else (beat, now)
            for worker, (_, beat) in known.items()
        }
        alive = {}
        for worker, (queue, _) in known.items():
            if now - self._beats[worker][1] < self._takeover_seconds:
                alive[worker] = queue
            else:
                log.warning("Worker %s has gone silent", worker)
                self._ledger.forget(worker)
        return alive
