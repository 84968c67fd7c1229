"""Says why a queued job is not being taken."""

import time
from collections.abc import Sequence

from deskq_api.batches.store import Batches
from deskq_api.files.blobs import Blobs
from deskq_api.jobs.store import Jobs
from deskq_api.redis.database import FULL, Database
from deskq_api.redis.health import is_full
from deskq_api.redis.records import digest
from deskq_api.workers.store import Workers
from deskq_schemas.batch import Batch
from deskq_schemas.job import Job
from deskq_schemas.worker import Worker

_FRESH_SECONDS = 0.25


class Hints:
    def __init__(
        self, database: Database, workers: Workers, jobs: Jobs, batches: Batches, blobs: Blobs
    ) -> None:
        self._database, self._blobs = database, blobs
        self._jobs = jobs
        self._trouble: str | None = None
        self._workers = workers
        self._batches = batches
        self._pauses: dict[str, str | None] = {}
        self._fleet: Sequence[Worker] = ()
        self._read_at = -_FRESH_SECONDS

    async def added_to(self, job: Job) -> Job:
        if job.status != "queued":
            return job
        if time.monotonic() - self._read_at >= _FRESH_SECONDS:
            self._fleet, self._read_at = await self._workers.all(), time.monotonic()
            self._pauses, self._trouble = {}, FULL if await is_full(self._database) else None
        hint = await self._pause_of(job.batch) if job.batch else None
        hint = hint or _hint(job, self._fleet) or await self._lock_of(job)
        return job.model_copy(update={"hint": hint or self._trouble or self._blobs.trouble})

    async def added_to_batch(self, batch: Batch) -> Batch:
        """One that stands still has no pace to go by."""
        if batch.counts["running"] or not (batch.counts["queued"] or batch.paused):
            return batch
        waiting = [] if batch.paused else (await self._jobs.page(1, None, "queued", batch.id)).items
        hint = (await self.added_to(waiting[0])).hint if waiting else None
        pace = None if hint or batch.paused else batch.jobs_per_minute
        return batch.model_copy(update={"hint": hint, "jobs_per_minute": pace})

    async def _lock_of(self, job: Job) -> str | None:
        if job.lock and await self._database.run(
            "is_locked", lock=digest(job.lock), limit=job.lock_limit
        ):
            return f"It waits for the lock {job.lock}."
        return None

    async def _pause_of(self, batch_id: str) -> str | None:
        pauses = self._pauses
        if batch_id not in pauses:
            pauses[batch_id] = (await self._batches.get(batch_id)).pause_reason
        return pauses[batch_id] and f"Its batch is paused. {pauses[batch_id]}"


def _hint(job: Job, fleet: Sequence[Worker]) -> str | None:
    if job.on_worker:
        wanted = f"is named {job.on_worker}"
        suitable = [worker for worker in fleet if worker.name == job.on_worker]
    else:
        wanted = f"serves the pool {job.pool}"
        suitable = [worker for worker in fleet if job.pool in worker.pools]
    live = [worker for worker in suitable if worker.state != "offline"]
    if not live:
        return f"No live worker {wanted}."
    able = [worker for worker in live if set(job.requires) <= set(worker.offers)]
    if not able:
        return f"No live worker that {wanted} offers {_missing(live, job.requires)}."
    if any(worker.state in ("idle", "busy") and not worker.paused for worker in able):
        return None
    if len(able) < len(live):
        wanted += f" and offers {', '.join(job.requires)}"
    state = "paused" if able[0].paused else able[0].state
    return f"No worker that {wanted} can take jobs. {able[0].name} is {state}: {able[0].reason}"


def _missing(workers: Sequence[Worker], requires: Sequence[str]) -> str:
    offered = {offer for worker in workers for offer in worker.offers}
    missing = [each for each in requires if each not in offered]
    return " or ".join(missing) or f"all of {', '.join(requires)}"
