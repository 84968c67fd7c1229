"""At most `lock_limit` jobs with one lock run at a time. The workers are played by hand."""

import random
from collections import Counter

import pytest

from deskq_schemas.job import Ending
from deskq_schemas.protocol import Finish
from tests.support.books import Books
from tests.support.processes import until
from tests.support.store import spec

DONE = Finish(ending=Ending(status="completed"))


def test_a_job_that_waits_says_so_blocks_no_other_and_keeps_its_place(fleet):
    books = Books(fleet)
    rows = [{"n": n, "sum": "A"} for n in range(1, 1001)] + [{"n": 1001, "sum": "B"}]
    batch = books.submit(rows, lock="account {{sum}}")
    alone = fleet.client.submit("Later", lock="account A", pool=books.pool)

    first, other = books.claim(), books.claim()

    assert (fleet.client.get(other.job_id).lock, books.try_claim()) == ("account B", None)
    until(lambda: fleet.client.get(alone).hint == "It waits for the lock account A.")
    assert [books.end(first).position, books.end().position] == [1, 2]
    fleet.client.pause_batch(batch)
    assert books.end().id == alone.id


def test_a_look_up_takes_its_jobs_lock(fleet):
    books = Books(fleet)
    books.submit(2, lock=books.pool, lookup="Find {{n}}", lookup_after_seconds=0)
    lost = books.end(error="worker_lost")
    lookup = until(lambda: fleet.client.get(lost).lookup_job)

    assert (books.claim().job_id, books.try_claim()) == (lookup, None)


def test_a_lock_outlives_a_lost_worker_for_as_long_as_its_lease(store):
    jobs = [store.submit(lock="ledger", priority=priority) for priority in (5, 9)]
    assert store.claim(store.member("lost")).job.id == jobs[1].id
    store.run(store.jobs.cancel(jobs[1].id))
    store.sweep()
    assert store.claim(other := store.member("other")) is None

    store.redis.zadd("deskq:leases", {jobs[1].id: 0})
    store.redis.hset("deskq:sweep", "spare_until", 0)
    store.sweep()

    assert store.claim(other).job.id == jobs[0].id


@pytest.mark.parametrize("seed", range(5))
def test_in_any_order_no_limit_is_passed_and_no_job_is_left_waiting_with_room(store, seed):
    chance, limits = random.Random(seed), {"a": 1, "b": 3, None: 1_000}

    def any_spec():
        lock = chance.choice(list(limits))
        fields = {"lock": lock, "lock_limit": limits[lock]} if lock else {}
        return spec(pool=chance.choice(["default", "default", "unserved"]), **fields)

    for _ in range(2):
        store.submit_batch([any_spec() for _ in range(25)])
        for _ in range(8):
            store.run(store.jobs.submit(any_spec()))
    member, leases = store.member(), []
    while True:
        leases += iter(lambda: store.claim(member), None)
        held = Counter(lease.job.lock for lease in leases)
        queued = store.run(store.jobs.page(1000, status="queued")).items
        assert all(held[lock] <= limits[lock] for lock in held)
        assert all(held[job.lock] == limits[job.lock] for job in queued if job.pool == "default")
        if not leases:
            break
        store.run(leases.pop(chance.randrange(len(leases))).finish(DONE))
        for job in chance.sample(queued, min(len(queued), chance.randrange(2))):
            store.run(store.jobs.cancel(job.id))

    for job in queued:
        store.run(store.jobs.cancel(job.id))
    assert not store.redis.keys("deskq:lock:*")
