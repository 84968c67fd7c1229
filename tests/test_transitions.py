"""The store's transitions on real Redis, in any order, against a plain model of them."""

import asyncio
import itertools
from dataclasses import dataclass
from datetime import UTC, datetime

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    Bundle,
    RuleBasedStateMachine,
    invariant,
    multiple,
    rule,
    run_state_machine_as_test,
)

from deskq_schemas.decision import Decision
from deskq_schemas.job import STATUSES, Ending, JobRequest
from deskq_schemas.step import Step
from deskq_schemas.usage import Usage
from deskq_schemas.worker import WorkerProfile
from deskq_store.database import Database
from deskq_store.errors import CancelRequested, Conflict, LeaseLost
from deskq_store.jobs import Jobs
from deskq_store.settings import FleetSettings
from deskq_store.sweep import remove_old, sweep
from deskq_store.workers import Membership, Workers
from tests.support.redis_server import RedisServer

POOLS = {"one": ["a"], "two": ["a", "b"]}
OPEN = ("queued", "running", "needs_input")


@dataclass
class Expected:
    request: JobRequest
    status: str = "queued"
    token: str | None = None
    steps: int = 0
    acted: bool = False
    acted_in_attempt: bool = False
    acted_losses: int = 0
    idle_losses: int = 0
    cancel_requested: bool = False
    asked: tuple | None = None

    def next_step(self):
        now = datetime.now(UTC)
        return Step(number=self.steps + 1, attempt=1, tool="t", arguments={}, created_at=now)

    def lose_worker(self, blameless):
        self.token = None
        self.acted_losses += self.acted_in_attempt
        self.idle_losses += not (self.acted_in_attempt or blameless)
        is_spent = self.acted_losses >= self.request.max_attempts or self.idle_losses > 3
        self.status = "cancelled" if self.cancel_requested else "failed" if is_spent else "queued"


class Transitions(RuleBasedStateMachine):
    ids, leases = Bundle("ids"), Bundle("leases")

    def __init__(self, redis, database, run):
        super().__init__()
        redis.flushall()
        self.redis, self.database, self.run = redis, database, run
        self.jobs, self.expected, self.tokens = Jobs(database, 1000), {}, itertools.count()
        self.members = {name: Membership(database, name, POOLS[name]) for name in POOLS}
        for name, member in self.members.items():
            facts = {"host": "", "model": "", "dialect": "", "virtual": True}
            run(member.heartbeat(WorkerProfile(name=name, pools=POOLS[name], **facts)))

    def twice(self, write):
        """Any call may be repeated after a lost reply. Says whether the lease allowed it."""
        try:
            self.run(write())
        except (LeaseLost, CancelRequested):
            return False
        try:
            self.run(write())
        except LeaseLost:
            assert write.__name__ == "let_go"
        return True

    @rule(
        target=ids,
        place=st.sampled_from([{"pool": "a"}, {"pool": "b"}, {"on_worker": "one"}]),
        priority=st.sampled_from([0, 5, 9]),
        max_attempts=st.integers(1, 2),
    )
    def submit(self, place, priority, max_attempts):
        request = JobRequest(task="a", priority=priority, max_attempts=max_attempts, **place)
        job = self.run(self.jobs.submit(request.model_dump(exclude_none=True)))
        self.expected[job.id] = Expected(request)
        return job.id

    @rule(target=leases, name=st.sampled_from(list(POOLS)))
    def claim(self, name):
        ready = [
            (-job.request.priority, arrival, job_id)
            for arrival, (job_id, job) in enumerate(self.expected.items())
            if job.status == "queued"
            and (job.request.on_worker == name or job.request.pool in POOLS[name])
        ]
        token = f"token-{next(self.tokens)}"
        lease, again = (self.run(self.members[name].claim(token, "pool.a")) for _ in range(2))
        if not ready:
            assert lease is again is None
            return multiple()
        assert lease.job.id == again.job.id == min(ready)[2]
        job = self.expected[lease.job.id]
        job.status, job.token, job.acted_in_attempt = "running", token, False
        return lease

    @rule(lease=leases, acts=st.booleans())
    def record_and_settle(self, lease, acts):
        job = self.expected[lease.job.id]
        if job.status == "needs_input":
            return
        step = job.next_step()
        is_recorded = self.twice(lambda: lease.record(step, acts=True, usage=Usage()))
        assert is_recorded == (job.token == lease.token and not job.cancel_requested)
        if is_recorded:
            assert self.twice(lambda: lease.record(step, acts=acts, usage=Usage()))
            job.steps += 1
            job.acted |= acts
            job.acted_in_attempt |= acts

    @rule(lease=leases)
    def ask(self, lease):
        job = self.expected[lease.job.id]
        if job.status == "needs_input":
            return
        step = job.next_step()
        is_recorded = self.twice(lambda: lease.ask(step, "approval", None, Usage()))
        assert is_recorded == (job.token == lease.token and not job.cancel_requested)
        if is_recorded:
            job.status, job.steps, job.asked = "needs_input", step.number, (lease, step)

    @rule(job_id=ids, is_for_the_latest_step=st.booleans())
    def approve(self, job_id, is_for_the_latest_step):
        job = self.expected[job_id]
        decision = Decision(step=job.steps + (not is_for_the_latest_step) or 1, decision="approve")
        if not (job.status == "needs_input" and is_for_the_latest_step) or job.cancel_requested:
            with pytest.raises(Conflict):
                self.run(self.jobs.decide(job_id, decision))
            return
        self.twice(lambda: self.jobs.decide(job_id, decision, once=f"step {job.steps}"))
        lease, step = job.asked
        assert self.run(lease.renew()).decision == decision
        self.run(lease.record(step, acts=True, usage=Usage()))
        self.run(lease.ask(step, "approval", None, Usage()))  # a delayed copy
        job.status, job.acted, job.acted_in_attempt = "running", True, True

    @rule(lease=leases, finishes=st.booleans())
    def finish_or_give_back(self, lease, finishes):
        def let_go():
            if finishes:
                return lease.finish(Ending(status="completed"), Usage())
            return lease.give_back("Why.", Usage())

        job = self.expected[lease.job.id]
        assert self.twice(let_go) == (job.token == lease.token)
        if job.token == lease.token and finishes:
            job.status, job.token = "completed", None
        elif job.token == lease.token:
            job.lose_worker(blameless=True)

    @rule(job_id=ids)
    def cancel(self, job_id):
        self.twice(lambda: self.jobs.cancel(job_id))
        job = self.expected[job_id]
        job.cancel_requested |= job.status in OPEN
        job.status = "cancelled" if job.status == "queued" else job.status

    @rule(lease=leases, is_renewed=st.booleans(), redis_was_away=st.booleans())
    def lease_runs_out(self, lease, is_renewed, redis_was_away):
        job = self.expected[lease.job.id]
        if job.token != lease.token:
            return
        self.redis.zadd("deskq:leases", {lease.job.id: 0})
        now = self.redis.time()[0] * 1000
        self.redis.hset("deskq:sweep", mapping={"ran_at": now * (not redis_was_away)})
        self.redis.hdel("deskq:sweep", "spare_until")
        if is_renewed:
            self.run(lease.renew())
        self.twice(lambda: sweep(self.database))
        if is_renewed or redis_was_away:
            self.run(lease.renew())
        else:
            job.lose_worker(blameless=False)

    @invariant()
    def the_store_agrees(self):
        for status in STATUSES:
            page = self.run(self.jobs.page(1000, status=status))
            assert {job.id: (job.step_count, job.acted) for job in page.items} == {
                job_id: (job.steps, job.acted)
                for job_id, job in self.expected.items()
                if job.status == status
            }

    @invariant()
    def a_worker_is_listed_only_with_a_job_that_it_holds(self):
        for worker in self.run(Workers(self.database).all()):
            if worker.job:
                job = self.run(self.jobs.get(worker.job))
                assert job.status in ("running", "needs_input") and job.worker == worker.name

    def teardown(self):
        for job_id in self.expected:
            self.run(self.jobs.cancel(job_id))
        for _ in range(2):
            for index in ("deskq:leases", "deskq:ended"):
                for job_id in self.redis.zrange(index, 0, -1):
                    self.redis.zadd(index, {job_id: 0})
            self.redis.hset("deskq:sweep", mapping={"ran_at": 2**50, "spare_until": 0})
            self.run(sweep(self.database))
            self.run(remove_old(self.database, lambda owner: asyncio.sleep(0)))
        of_jobs = (
            "job",
            "spec",
            "steps",
            "status",
            "error",
            "ready",
            "leases",
            "expiries",
            "ended",
        )
        assert not [key for key in self.redis.scan_iter() if key[6:].startswith(of_jobs)]


@pytest.fixture
def redis(tmp_path):
    server = RedisServer(tmp_path, "--appendonly", "no")
    yield server
    server.stop()


def test_any_order_of_transitions_keeps_the_promises(redis):
    with asyncio.Runner() as runner:
        database = Database(FleetSettings(redis_url=redis.url, lease_seconds=600))
        run_state_machine_as_test(
            lambda: Transitions(redis.client, database, runner.run),
            settings=settings(max_examples=40, stateful_step_count=40),
        )
        runner.run(database.close())
