"""What a key that is limited to pools or profiles can see, and where it can send work."""

import json
from collections.abc import Awaitable, Callable, Iterable

from fastapi import HTTPException

from deskq_api.jobs.records import Place
from deskq_api.services import Services
from deskq_schemas.api_key import ApiKey
from deskq_schemas.base import Item, Page
from deskq_schemas.batch import Batch
from deskq_schemas.job import Job
from deskq_schemas.worker import Worker

_MOST_PAGES = 20  # for one request, which may then come back short, with a cursor


class KeyScope:
    def __init__(self, key: ApiKey, use: Services) -> None:
        self.key = key
        self._use = use

    @property
    def reach(self) -> str | None:
        """Its limits, for Lua."""
        limits = {"pools": self.key.pools, "profiles": self.key.profiles or []}
        return json.dumps(limits) if self.key.is_limited else None

    def has_profile(self, name: str | None) -> bool:
        return not (name and self.key.is_limited) or name in (self.key.profiles or ())

    def has_worker(self, worker: Worker) -> bool:
        return any(map(self._has_pool, worker.pools))

    async def has_job(self, job: Job) -> bool:
        return self._sees(Place(job.pool, job.on_worker, job.profile), job.submitted_by)

    async def has_batch(self, batch: Batch) -> bool:
        if not self.key.is_limited:
            return True
        places = await self._use.batches.places(batch.id)
        return all(self._sees(each, batch.submitted_by) for each in places)

    async def require(self, places: Iterable[Place]) -> None:
        """Before work is sent there. A worker takes a job that names it whatever its pool."""
        for pool, on_worker, profile in places if self.key.is_limited else ():
            if not self._has_pool(pool):
                raise HTTPException(403, f"This key does not reach the pool {pool}.")
            if not self.has_profile(profile):
                raise HTTPException(403, f"This key does not reach the profile {profile}.")
            if on_worker and self.key.pools:
                workers = filter(self.has_worker, await self._use.workers.all())
                if on_worker not in (worker.name for worker in workers):
                    raise HTTPException(403, f"This key reaches no worker named {on_worker}.")

    async def veiled(self, job: Job) -> Job:
        """A row of a batch may be held by a job from elsewhere. Only its status is told."""
        if await self.has_job(job):
            return job
        told = {"id", "status", "effect", "already", "position", "row_number", "created_at"}
        return Job(task="(It is out of this key's reach.)", **job.model_dump(include=told))

    async def page(
        self,
        read: Callable[[str | None], Awaitable[Page[Item]]],
        has: Callable[[Item], Awaitable[bool]],
        cursor: str | None,
    ) -> Page[Item]:
        """The next page that holds anything for this key."""
        for _ in range(_MOST_PAGES):
            page = await read(cursor)
            items, cursor = [each for each in page.items if await has(each)], page.next_cursor
            if items or not cursor:
                break
        return Page(items=items, next_cursor=cursor)

    def _has_pool(self, name: str) -> bool:
        return self.key.pools is None or name in self.key.pools

    def _sees(self, place: Place, submitted_by: str | None) -> bool:
        # The pool of a job for one worker says nothing of where it runs.
        is_elsewhere = place.on_worker and self.key.pools and submitted_by != self.key.name
        return self._has_pool(place.pool) and self.has_profile(place.profile) and not is_elsewhere
