"""The store on real Redis, driven by hand: no API, no worker process and no sweep of its own."""

import asyncio
import secrets
import shutil
from contextlib import ExitStack
from datetime import UTC, datetime

from deskq_api.attempts.store import Lease
from deskq_api.batches.packing import Packed
from deskq_api.jobs.store import Idempotency
from deskq_api.services import Services
from deskq_api.settings import ApiSettings
from deskq_api.upkeep.sweep import sweep
from deskq_schemas.api_key import ApiKey
from deskq_schemas.batch import BatchRequest
from deskq_schemas.job import Ending, JobRequest
from deskq_schemas.protocol import Claim, Finish, Heartbeat, StepReport
from deskq_schemas.step import Step
from deskq_schemas.version import VERSION
from deskq_schemas.worker import WorkerProfile

KEY = ApiKey(name="DESKQ_WORKER_KEY", role="worker")


def heartbeat(name, pools=(), offers=()):
    profile = WorkerProfile(host="", model="by-hand", dialect="", virtual=True, version=VERSION)
    instance = secrets.token_hex(16)
    return Heartbeat(name=name, instance=instance, profile=profile, pools=pools, offers=offers)


def spec(**fields):
    return JobRequest(**{"task": "a"} | fields).model_dump(exclude_none=True)


def step(number=1, **fields):
    fields = {"attempt": 1, "tool": "click", "arguments": {}} | fields
    return Step(number=number, created_at=datetime.now(UTC), **fields)


class Store(ExitStack):
    def __init__(self, redis_server):
        super().__init__()
        self.redis = redis_server.client
        self.run = self.enter_context(asyncio.Runner()).run
        folder = redis_server.log_path.parent / "api-data"
        self.use = Services(
            ApiSettings(redis_url=redis_server.url, lease_seconds=600, data_dir=folder)
        )
        self.database = self.use.database
        self.callback(lambda: self.run(self.database.close()))
        self.jobs, self.batches = self.use.jobs, self.use.batches
        self.workers = self.use.workers

    def empty(self):
        """With its blobs, or their journal would tell that Redis has forgotten something."""
        self.redis.flushall()
        for each in self.use.settings.data_dir.glob("blobs/*"):
            shutil.rmtree(each)

    def submit(self, **fields):
        return self.run(self.jobs.submit(spec(**fields)))

    def submit_batch(self, specs, columns=(), **brakes):
        packed = Packed({}, columns)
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

    def member(self, name="one", pools=("default",), offers=()):
        member = heartbeat(name, pools, offers)
        self.run(self.workers.heartbeat(KEY, member))
        return member

    def claim(self, member, token=None):
        token = token or secrets.token_hex(16)
        claim = Claim(name=member.name, instance=member.instance, token=token)
        if job := self.run(self.workers.claim(KEY, claim)):
            lease = Lease(self.use, job.id, job.attempt, token)
            lease.job, lease.token = job, token
            return lease
        return None

    def fail(self, lease, *steps):
        """Each of the steps acts."""
        for each in steps:
            self.run(lease.record(StepReport(step=each, acts=True)))
        self.run(lease.finish(Finish(ending=Ending.failure("gave_up", "No."))))

    def sweep(self):
        self.run(sweep(self.database))

    def age(self, job, seconds):
        """As if it had been submitted that much earlier."""
        for field in {"created_at", "resumed_at"} & set(self.redis.hkeys(f"deskq:job:{job.id}")):
            self.redis.hincrby(f"deskq:job:{job.id}", field, -seconds * 1000)
        self.redis.zadd("deskq:expiries", {job.id: -seconds * 1000}, xx=True, incr=True)
