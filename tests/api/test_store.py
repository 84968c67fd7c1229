"""What the store keeps true through retries, pauses and calls that arrive late."""

import json

import pytest

from deskq_api.files.store import store_file
from deskq_api.jobs.records import job_fields
from deskq_api.profiles.store import Profiles
from deskq_api.upkeep.sweep import finish_batch_work
from deskq_schemas.protocol import LeaseLost, StepReport
from tests.support.store import spec, step


def test_a_row_that_acted_is_never_again_taken_for_untouched(store):
    batch, member = store.submit_batch([spec()]), store.member()
    store.fail(store.claim(member), step())

    for _ in range(2):
        store.run(store.batches.steer(batch.id, "retry", include_acted=True, once=str(_)))
        store.fail(store.claim(member))
        store.run(store.batches.steer(batch.id, "retry", include_acted=False, once="b"))

        (row,) = store.rows(batch.id)
        assert (row.status, row.acted, row.step_count) == ("failed", True, 0)


def test_a_retry_gets_the_steps_of_every_earlier_try_that_is_kept(store):
    first, member = store.submit(), store.member()
    for tool in ("first", "second"):
        lease = store.claim(member)
        store.fail(lease, step(tool=tool))
        store.run(store.jobs.retry(lease.job.id))
    lease = store.claim(member)

    assert [each.tool for each in store.run(store.jobs.history(lease.job.id)).steps] == [
        "first",
        "second",
    ]
    store.run(store.database.run("remove", ids=[first.id]))
    assert [each.tool for each in store.run(store.jobs.history(lease.job.id)).steps] == ["second"]


def test_a_chunk_that_arrives_after_the_commit_adds_no_rows(store):
    batch = store.submit_batch([spec()])

    chunk = [json.dumps(job_fields(spec()))]
    store.run(store.database.run("stage_batch", id=batch.id, offset=0, jobs=chunk))

    assert store.run(store.batches.get(batch.id)).counts["queued"] == 1


def test_a_step_that_arrives_after_its_outcome_does_not_erase_it(store):
    job, lease = store.submit(), store.claim(store.member())
    store.run(lease.record(StepReport(step=step(outcome="skipped"), acts=False)))

    store.run(lease.record(StepReport(step=step(), acts=True)))

    job = store.run(store.jobs.get(job.id))
    assert (job.acted, store.steps(job)[0].outcome) == (False, "skipped")


def test_a_claim_that_arrives_after_its_job_has_ended_takes_no_other(store):
    member, _, _ = store.member(), store.submit(), store.submit()
    lease = store.claim(member)
    store.fail(lease)

    assert store.claim(member, lease.token) is None


@pytest.mark.parametrize("is_swept", [True, False])
def test_a_paused_batchs_rows_expire_only_a_whole_period_after_the_resume(store, is_swept):
    batch = store.submit_batch([spec(expires_in_seconds=60)] * 300)
    store.run(store.batches.steer(batch.id, "pause"))

    def queued_after(seconds, is_swept=True):
        for row in store.rows(batch.id):
            store.age(row, seconds)
        if is_swept:
            store.sweep()
        return store.run(store.batches.get(batch.id)).counts["queued"]

    assert queued_after(3600, is_swept) == 300
    store.run(store.batches.steer(batch.id, "resume"))
    assert store.claim(store.member()).job.position == 1
    assert queued_after(30) == 299
    assert queued_after(31) == 0

    store.run(store.batches.steer(batch.id, "retry", include_acted=False, once="c"))
    assert queued_after(61) == 0  # a retry does not inherit the pause's hour


def test_no_row_expires_while_its_batch_is_making_progress(store):
    batch, member = store.submit_batch([spec(expires_in_seconds=60)] * 3), store.member()
    lease = store.claim(member)
    for row in store.rows(batch.id):
        store.age(row, 3600)

    store.fail(lease)
    store.sweep()

    assert store.run(store.batches.get(batch.id)).counts["queued"] == 2
    assert store.claim(member).job.position == 2


def test_a_resume_whose_api_died_is_finished_by_the_sweep(store):
    batch = store.submit_batch([spec()])
    store.run(store.batches.steer(batch.id, "pause"))
    store.run(store.database.run("steer_batch", id=batch.id, order="resume"))

    store.run(finish_batch_work(store.database))

    assert store.claim(store.member()).job.batch == batch.id


def test_a_stale_save_of_a_profile_loses_and_so_does_one_without_its_lease(store):
    profiles, leases = Profiles(store.database), []
    for name in ("one", "two", "three"):
        store.submit(profile="shop")
        leases.append(store.claim(store.member(name, offers=["feature:profiles"])))

    def save(lease, started_from, blob):
        store.run(store_file(store.use, blob, b""))
        store.run(profiles.save(lease, started_from, name="shop", blob=blob, size=1))
        return store.run(profiles.blob_of("shop"))

    assert save(leases[0], None, "blob_a") == "blob_a"
    assert save(leases[1], None, "blob_b") == "blob_a"
    store.fail(leases[1])
    with pytest.raises(LeaseLost):
        save(leases[1], "blob_a", "blob_c")
    store.run(profiles.remove("shop"))
    assert save(leases[2], "blob_a", "blob_d") is None
