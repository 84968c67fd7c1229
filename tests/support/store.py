"""The store on real Redis, driven by hand: no API, no worker process and no sweep of its own."""

import asyncio
import secrets
from contextlib import ExitStack
from datetime import UTC, datetime

from deskq_common.settings import FleetSettings
from deskq_schemas.batch import BatchRequest
from deskq_schemas.job import Ending, JobRequest
from deskq_schemas.step import Step
from deskq_schemas.usage import Usage
from deskq_schemas.version import VERSION
from deskq_schemas.worker import WorkerProfile
from deskq_store.batches import Batches
from deskq_store.database import Database
from deskq_store.jobs import Idempotency, Jobs
from deskq_store.packing import Packed
from deskq_store.sweep import sweep
from deskq_store.workers import Membership


def spec(**fields):
    return JobRequest(**{"task": "a"} | fields).model_dump(exclude_none=True)


def step(number=1, **fields):
    fields = {"attempt": 1, "tool": "click", "arguments": {}} | fields
    return Step(number=number, created_at=datetime.now(UTC), **fields)


class Store(ExitStack):
    def __init__(self, redis_server):
        super().__init__()
        self.redis, self.profiles = redis_server.client, {}
        self.run = self.enter_context(asyncio.Runner()).run
        self.database = Database(FleetSettings(redis_url=redis_server.url, lease_seconds=600))
        self.callback(lambda: self.run(self.database.close()))
        self.jobs, self.batches = Jobs(self.database, 10_000), Batches(self.database, 10_000)

    def submit(self, **fields):
        return self.run(self.jobs.submit(spec(**fields)))

    def submit_batch(self, specs, **brakes):
        packed = Packed()
        for each in specs:
            packed.add(each)
        request = BatchRequest(jobs=specs, **brakes)
        return self.run(self.batches.submit(request, "a", packed, Idempotency()))

    def rows(self, batch_id):
        return self.run(self.jobs.page(1000, batch=batch_id)).items

    def steps(self, job):
        async def read():
            return [step async for step in self.jobs.steps(job)]

        return self.run(read())

    def member(self, name="one", pools=("default",), offers=(), version=VERSION):
        facts = {"host": "", "model": "", "dialect": "", "virtual": True}
        profile = WorkerProfile(name=name, pools=pools, offers=offers, version=version, **facts)
        self.profiles[name] = profile
        member = Membership(self.database, name, pools, offers)
        self.run(member.heartbeat(profile))
        return member

    def claim(self, member):
        return self.run(member.claim(secrets.token_hex(8), member.queues[0]))

    def fail(self, lease, *steps):
        """Each of the steps acts."""
        for each in steps:
            self.run(lease.record(each, acts=True, usage=Usage()))
        self.run(lease.finish(Ending.failure("gave_up", "No."), Usage()))

    def sweep(self):
        self.run(sweep(self.database))

    def age(self, job, seconds):
        """As if it had been submitted that much earlier."""
        self.redis.hincrby(f"deskq:job:{job.id}", "created_at", -seconds * 1000)
        self.redis.zadd("deskq:expiries", {job.id: -seconds * 1000}, xx=True, incr=True)
