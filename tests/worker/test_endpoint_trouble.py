"""A wrong key, no credit or an outage is the worker's trouble, not the job's."""

from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from deskq_worker.agent.conversation.recovery import wait_before_retry
from deskq_worker.agent.model import Fault
from deskq_worker.models.faults import classify
from tests.support.model.script import Raw, click, done, error
from tests.support.processes import until

TROUBLE = {
    "an expired key": (error(401, "invalid_api_key", "The key has expired."), {}),
    "no quota": (Raw(429, {"error": {"type": "insufficient_quota", "message": "No quota."}}), {}),
    "payment": (error(402, "402", "Pay up."), {}),
    "no credit": (error(400, "400", "Your credit balance is too low."), {}),
    "an outage": (error(503, "down", "We are down."), {}),
    "throttling": (error(429, "slow", "Slow down."), {"timeout_seconds": 2}),
}


@pytest.fixture(scope="module")
def _desk(fleet):
    return fleet.desk()


@pytest.mark.parametrize("kind", TROUBLE)
def test_the_queue_waits_while_the_worker_says_what_is_wrong(fleet, desk, kind):
    reply, fields = TROUBLE[kind]
    fleet.model.outage = reply
    jobs = [desk.submit(done(), **fields) for _ in range(5)]

    reason = desk.await_state("unhealthy", 60).reason

    assert reply.body["error"]["message"] in reason
    assert [fleet.client.get(job).status for job in jobs] == ["queued"] * 5
    until(lambda: reason in (fleet.client.get(jobs[0]).hint or ""))
    fleet.model.outage = None
    assert {fleet.client.wait(job, 90).status for job in jobs} == {"completed"}


def test_a_job_that_has_acted_fails_rather_than_run_again(fleet, desk):
    def expire_the_key(_):
        fleet.model.outage = TROUBLE["an expired key"][0]
        return click()

    run = desk.run(expire_the_key)

    assert (run.ending, len(desk.window.clicks)) == ("model_error", 1)
    desk.await_state("unhealthy")
    assert f"{desk.name} is unhealthy" in fleet.cli("doctor", **fleet.worker_settings()).stdout
    fleet.model.outage = None
    desk.await_state("idle")


def test_one_job_that_always_gets_a_403_cannot_disable_the_worker(desk):
    assert desk.run(error(403, "forbidden")).ending == "model_error"
    assert desk.run(done()).ending == "completed"


def test_too_many_images_for_the_model_are_refused_in_words(desk):
    run = desk.run(done(), model="one-image", images=["https://images.invalid/a.png"])

    assert "too many images" in run.job.error.message


def test_a_hundred_workers_do_not_retry_in_step():
    waits = [wait_before_retry(Fault("rate_limited", "", 10), 2, False) for _ in range(100)]

    assert 12 <= min(waits) < max(waits) - 1 and max(waits) <= 14


@pytest.mark.parametrize(("header", "seconds"), [("7", 7), ("soon", 0), ("-1", 0), ("inf", 0)])
def test_retry_after_in_seconds(header, seconds):
    assert classify(429, "", {"retry-after": header}).retry_after == seconds


def test_retry_after_as_a_date():
    later = format_datetime(datetime.now(UTC) + timedelta(hours=1), usegmt=True)

    assert 3_000 < classify(503, "", {"retry-after": later}).retry_after <= 3_600


@pytest.mark.parametrize(
    ("status", "said", "kind"),
    [
        (429, "organization_spend_limit_exceeded", "no_access"),
        (429, "enforced_spend_limit_reached", "no_access"),
        (400, "You have reached your specified API usage limits.", "no_access"),
        (402, "in_flight_budget_exhausted", "rate_limited"),
    ],
)
def test_a_spending_limit_is_told_from_a_rate_limit_by_its_words(status, said, kind):
    assert classify(status, said, {}).kind == kind
