"""The store's transitions on real Redis, in any order, against a plain model of them."""

import itertools
from dataclasses import dataclass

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

from deskq_api.errors import Conflict
from deskq_api.metrics.store import measure_queues
from deskq_api.upkeep.sweep import remove_old, sweep
from deskq_api.workers.store import Workers
from deskq_schemas.decision import Decision
from deskq_schemas.job import STATUSES, Ending
from deskq_schemas.protocol import CancelRequested, Finish, GiveBack, LeaseLost, StepReport
from deskq_schemas.settling import Resolution
from tests.support.store import spec, step

POOLS = {"one": ["a"], "two": ["a", "b"]}
APPS = {"one": ["editor"], "two": ["browser", "ledger"]}
OPEN = ("queued", "running", "needs_input")
ENDINGS = (Ending.failure("gave_up", "No."), Ending(status="completed"))

specs = st.builds(
    lambda place, **fields: spec(**place, **fields),
    place=st.sampled_from([{"pool": "a"}, {"pool": "b"}, {"on_worker": "one"}]),
    launch=st.sampled_from([[], ["editor"], ["browser"], ["ledger"], ["editor", "ledger"]]),
    priority=st.sampled_from([0, 5, 9]),
    max_attempts=st.integers(1, 2),
)


@dataclass
class Brakes:
    max_concurrent: int | None
    paused: bool = False


@dataclass(eq=False)
class Expected:
    spec: dict
    batch: str | None = None
    is_retried: bool = False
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
        return step(self.steps + 1)

    def suits(self, worker):
        is_served = self.spec.get("on_worker") == worker or self.spec["pool"] in POOLS[worker]
        return is_served and set(self.spec["launch"]) <= set(APPS[worker])

    def cancel(self):
        self.cancel_requested |= self.status in OPEN
        self.status = "cancelled" if self.status == "queued" else self.status

    def lose_worker(self, blameless):
        self.token = None
        self.acted_losses += self.acted_in_attempt
        self.idle_losses += not (self.acted_in_attempt or blameless)
        is_spent = self.acted_losses >= self.spec["max_attempts"] or self.idle_losses > 3
        self.status = "cancelled" if self.cancel_requested else "failed" if is_spent else "queued"


class Transitions(RuleBasedStateMachine):
    ids, leases, batches = Bundle("ids"), Bundle("leases"), Bundle("batches")

    def __init__(self, store):
        super().__init__()
        store.empty()
        self.store, self.redis, self.run = store, store.redis, store.run
        self.database, self.jobs = store.database, store.jobs
        self.expected, self.brakes, self.tokens = {}, {}, itertools.count()
        self.members = {
            name: store.member(name, POOLS[name], [f"app:{app}" for app in APPS[name]])
            for name in POOLS
        }

    def rows(self, batch_id, *statuses):
        return [
            job
            for job in self.expected.values()
            if job.batch == batch_id and job.status in statuses and not job.is_retried
        ]

    def is_held_back(self, job):
        brakes = self.brakes.get(job.batch, Brakes(None))
        in_hand = self.rows(job.batch, "running", "needs_input")
        return brakes.paused or len(in_hand) == brakes.max_concurrent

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

    @rule(target=ids, spec=specs)
    def submit(self, spec):
        job = self.run(self.jobs.submit(spec))
        self.expected[job.id] = Expected(spec)
        return job.id

    @rule(
        target=batches,
        specs=st.lists(specs, min_size=1, max_size=4),
        max_concurrent=st.sampled_from([None, 1, 2]),
    )
    def submit_batch(self, specs, max_concurrent):
        batch = self.store.submit_batch(
            specs, max_concurrent=max_concurrent, pause_after_failures=None
        )
        self.brakes[batch.id] = Brakes(max_concurrent)
        for row, each in zip(self.store.rows(batch.id), specs, strict=True):
            self.expected[row.id] = Expected(each, batch.id)
        return batch.id

    @rule(batch_id=batches, order=st.sampled_from(["pause", "resume", "cancel"]))
    def steer_batch(self, batch_id, order):
        self.twice(lambda: self.store.batches.steer(batch_id, order))
        self.brakes[batch_id].paused = order == "pause"
        for job in self.rows(batch_id, *OPEN) if order == "cancel" else ():
            job.cancel()

    @rule(target=ids, batch_id=batches, include_acted=st.booleans())
    def retry_batch(self, batch_id, include_acted):
        due = [job for job in self.rows(batch_id, "failed") if include_acted or not job.acted]
        once = str(next(self.tokens))
        self.twice(
            lambda: self.store.batches.steer(
                batch_id, "retry", include_acted=include_acted, once=once
            )
        )
        rows = self.store.rows(batch_id)
        for row in rows:
            if row.id not in self.expected:
                old = self.expected[row.retry_of]
                old.is_retried = True
                self.expected[row.id] = Expected(old.spec, batch_id, acted=old.acted)
                due.remove(old)
        assert not due
        return multiple(*(row.id for row in rows))

    @rule(target=leases, name=st.sampled_from(list(POOLS)))
    def claim(self, name):
        ready = [
            (-job.spec["priority"], arrival, job_id)
            for arrival, (job_id, job) in enumerate(self.expected.items())
            if job.status == "queued" and job.suits(name) and not self.is_held_back(job)
        ]
        token = f"{next(self.tokens):032}"
        lease, again = (self.store.claim(self.members[name], token) for _ in range(2))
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
        is_recorded = self.twice(lambda: lease.record(StepReport(step=step, acts=True)))
        assert is_recorded == (job.token == lease.token and not job.cancel_requested)
        if is_recorded:
            assert self.twice(lambda: lease.record(StepReport(step=step, acts=acts)))
            job.steps += 1
            job.acted |= acts
            job.acted_in_attempt |= acts

    @rule(lease=leases)
    def ask(self, lease):
        job = self.expected[lease.job.id]
        if job.status == "needs_input":
            return
        step = job.next_step()
        is_recorded = self.twice(lambda: lease.record(StepReport(step=step, asks="approval")))
        assert is_recorded == (job.token == lease.token and not job.cancel_requested)
        if is_recorded:
            job.status, job.steps, job.asked = "needs_input", step.number, (lease, step)

    @rule(job_id=ids, is_for_the_latest_step=st.booleans())
    def approve(self, job_id, is_for_the_latest_step):
        job = self.expected[job_id]
        decision = Decision(step=job.steps + (not is_for_the_latest_step) or 1, decision="approve")
        if not (job.status == "needs_input" and is_for_the_latest_step) or job.cancel_requested:
            with pytest.raises(Conflict):
                self.run(self.jobs.decide(job_id, decision, "another", "a"))
            return
        self.twice(lambda: self.jobs.decide(job_id, decision, f"step {job.steps}", "a"))
        lease, step = job.asked
        assert self.run(lease.renew()).decision == decision
        self.run(lease.record(StepReport(step=step, acts=True)))
        self.run(lease.record(StepReport(step=step, asks="approval")))  # a delayed copy
        job.status, job.acted, job.acted_in_attempt = "running", True, True

    @rule(lease=leases, ending=st.sampled_from([*ENDINGS, None]))
    def finish_or_give_back(self, lease, ending):
        def let_go():
            return (
                lease.finish(Finish(ending=ending))
                if ending
                else lease.give_back(GiveBack(why="Why."))
            )

        job = self.expected[lease.job.id]
        assert self.twice(let_go) == (job.token == lease.token)
        if job.token == lease.token and ending:
            job.status, job.token = ending.status, None
        elif job.token == lease.token:
            job.lose_worker(blameless=True)

    @rule(job_id=ids)
    def cancel(self, job_id):
        self.twice(lambda: self.jobs.cancel(job_id))
        self.expected[job_id].cancel()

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
    def each_batch_agrees(self):
        for batch_id, brakes in self.brakes.items():
            batch, is_open = self.run(self.store.batches.get(batch_id)), self.rows(batch_id, *OPEN)
            brakes.paused &= bool(is_open)  # a pause ends with its batch
            assert batch.counts == {each: len(self.rows(batch_id, each)) for each in STATUSES}
            assert (batch.ended, batch.paused) == (not is_open, brakes.paused)

    @invariant()
    def the_metrics_count_each_queued_job_once(self):
        queues = self.run(measure_queues(self.database)).values()
        queued = sum(job.status == "queued" for job in self.expected.values())
        assert sum(queue.depth + queue.held for queue in queues) == queued

    @invariant()
    def a_worker_is_listed_only_with_a_job_that_it_holds(self):
        for worker in self.run(Workers(self.database).all()):
            if worker.job:
                job = self.run(self.jobs.get(worker.job))
                assert job.status in ("running", "needs_input") and job.worker == worker.name

    def teardown(self):
        for job_id in self.expected:
            self.run(self.jobs.cancel(job_id))
        for _ in range(3 + len(self.brakes)):
            for job in self.run(self.jobs.page(1000, effect="in_doubt")).items:
                self.run(self.store.use.accounts.resolve(job.id, Resolution(done=True), "clerk"))
            for index in ("deskq:leases", "deskq:ended", "deskq:ended_batches"):
                for job_id in self.redis.zrange(index, 0, -1):
                    self.redis.zadd(index, {job_id: 0})
            self.redis.hset("deskq:sweep", mapping={"ran_at": 2**50, "spare_until": 0})
            self.run(sweep(self.database))
            self.run(remove_old(self.store.use))
        of_jobs = (
            "job",
            "batch",
            "open_batches",
            "spec",
            "steps",
            "status",
            "error",
            "ready",
            "leases",
            "expiries",
            "ended",
            "effect",
        )
        assert not [key for key in self.redis.scan_iter() if key[6:].startswith(of_jobs)]


def test_any_order_of_transitions_keeps_the_promises(store):
    run_state_machine_as_test(
        lambda: Transitions(store), settings=settings(max_examples=30, stateful_step_count=40)
    )
