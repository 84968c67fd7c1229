"""Who takes which job, and how jobs and workers are stopped."""

import io
import json
import signal
from contextlib import ExitStack

import pytest
from PIL import Image

from tests.support.bucket import broken_blobs
from tests.support.fleet import API_KEY, WORKER_KEY, Fleet, Run
from tests.support.model.script import HANG, call, click, done
from tests.support.model.server import KEY
from tests.support.processes import until
from tests.support.redis_server import PASSWORD


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    with Fleet(tmp_path_factory.mktemp("fleet"), DESKQ_LEASE_SECONDS=3) as fleet:
        yield fleet


@pytest.fixture(scope="module")
def _desk(fleet):
    return fleet.desk("--pool", "shared", DESKQ_LOG_FORMAT="json")


@pytest.fixture(scope="module")
def _other(fleet):
    return fleet.desk("--pool", "shared")


@pytest.fixture
def other(_other):
    """A second worker, which a test may stop."""
    if not _other.is_running:
        _other.start()
        _other.await_ready()
    _other.window.forget()
    return _other


def thinking(fleet, desk, *replies, **fields):
    """A job that has had these replies and is waiting for the next."""
    job = desk.submit(*replies, HANG, **fields)
    until(lambda: len(fleet.model.requests[job.task]) > len(replies))
    return job


def test_priority_comes_first_and_then_arrival_across_all_of_a_workers_queues(fleet, desk):
    assert json.loads(fleet.cli("pause", desk.name, "--json").stdout)["state"] == "paused"
    places = [{"pool": desk.name}, {"on_worker": desk.name}, {"pool": "shared"}] * 2
    jobs = [
        fleet.client.submit(fleet.model.script(click(x * 100, 0), done()), **place, priority=p)
        for x, (place, p) in enumerate(zip(places, [5, 5, 9, 0, 9, 5], strict=True), 1)
    ]
    assert desk.window.clicks == []

    fleet.client.resume_worker(desk.name)

    assert {fleet.client.wait(job).status for job in jobs} == {"completed"}
    assert [x // 128 for x, _, _ in desk.window.clicks] == [3, 5, 1, 2, 6, 4]


def test_a_busy_worker_holds_back_no_job(fleet, desk, other):
    long = thinking(fleet, desk)

    jobs = [fleet.client.submit("Quick", pool="shared") for _ in range(4)]

    assert {fleet.client.wait(job, 30).worker for job in jobs} == {other.name}
    entry = desk.entry
    assert (entry.state, entry.job, entry.model) == ("busy", long.id, "scripted")
    assert (entry.screen.width, entry.screen.height) == (1280, 800)
    assert long.id in fleet.cli("workers").stdout
    fleet.client.cancel(long)


def test_a_job_that_nobody_serves_says_so_and_expires(fleet):
    job = fleet.client.submit("Lost", on_worker="nobody", expires_in_seconds=1)

    assert job.hint == "No live worker is named nobody."
    assert fleet.client.wait(job, 20).error.code == "expired"


def test_cancel_interrupts_a_model_request(fleet, desk):
    job = thinking(fleet, desk)

    assert fleet.client.cancel(job).cancel_requested
    assert fleet.client.wait(job, 20).status == "cancelled"


@pytest.mark.parametrize("ending", ["cancelled", "timeout"])
def test_long_typing_is_interrupted_and_nothing_follows(fleet, desk, ending):
    text = "ab" * 95_000
    job = desk.submit(
        call("type_text", text=text), timeout_seconds=2 if ending == "timeout" else 99
    )
    until(lambda: desk.window.keys)
    if ending == "cancelled":
        fleet.client.cancel(job)

    run = Run(fleet, job)

    desk.display.run("xdotool", "key", "F1")  # whatever the worker sent lies before this
    until(lambda: "F1" in desk.window.keys)
    desk.run(done("Another job, to give a stray key time."))
    assert (run.ending, run.outcomes, desk.window.keys[-1]) == (ending, ["failed"], "F1")
    assert len(desk.window.keys) < len(text)
    assert "Part of it may have been performed" in run.steps[0].result


def test_a_retry_is_one_new_job_and_only_of_an_ended_one(fleet, desk):
    job = desk.submit(HANG, done("Second time lucky."), metadata={"row": 7})
    until(lambda: fleet.model.requests[job.task])
    assert fleet.http.post(f"/v1/jobs/{job.id}/retry").status_code == 409
    fleet.client.wait(fleet.client.cancel(job))

    again = fleet.client.retry(job)

    assert fleet.client.retry(job).id == again.id == fleet.client.get(job).retried_by
    again = fleet.client.wait(again)
    assert (again.retry_of, again.metadata, again.status) == (job.id, {"row": 7}, "completed")


def test_a_killed_workers_job_is_not_run_again_once_it_has_acted(fleet, other):
    job = other.submit(call("type_text", text="a" * 100_000))
    until(lambda: other.window.keys)

    other.kill()

    run = Run(fleet, job)
    assert (run.ending, run.outcomes, run.job.attempt) == ("worker_lost", ["unknown"], 1)
    assert other.await_state("offline").job is None


def test_another_attempt_is_told_what_the_last_one_did(fleet, desk, other):
    fleet.client.pause_worker(desk.name)
    task = fleet.model.script(click(), call("type_text", text="a" * 100_000), done("Finished."))
    job = fleet.client.submit(task, pool="shared", max_attempts=2)
    until(lambda: other.window.keys)
    fleet.client.resume_worker(desk.name)

    other.kill()

    run = Run(fleet, job)
    assert (run.ending, run.job.attempt, run.job.worker) == ("completed", 2, desk.name)
    (told,) = (text for text in run.requests[-1].texts if "MAY OR MAY NOT" in text)
    performed, doubtful = told.splitlines()[1:]
    assert "click" in performed and "Done" in performed
    assert "type_text" in doubtful and "MAY OR MAY NOT" in doubtful


def test_sigterm_finishes_the_job_in_hand_and_takes_no_other(fleet, other):
    def signalled(_):
        other.send(signal.SIGTERM)
        until(lambda: "Finishing the job in hand" in other.log)
        return click()

    fleet.client.pause_worker(other.name)
    job, waiting = other.submit(signalled, done()), other.submit(done())
    fleet.client.resume_worker(other.name)

    assert other.popen.wait(30) == 0
    assert [fleet.client.get(each).status for each in (job, waiting)] == ["completed", "queued"]
    assert (len(other.window.clicks), other.entry.state) == (1, "offline")
    fleet.client.cancel(waiting)


@pytest.mark.parametrize(("before", "status"), [([], "queued"), ([click()], "failed")])
def test_a_second_signal_stops_at_once_and_reports_truthfully(fleet, other, before, status):
    job, notices = thinking(fleet, other, *before), other.log.count("Finishing")

    other.send(signal.SIGTERM)
    until(lambda: other.log.count("Finishing") > notices)
    other.send(signal.SIGTERM)

    assert other.popen.wait(30) == 0
    job = fleet.client.get(job)
    assert (job.status, job.error and job.error.code) == (status, "worker_lost" if before else None)
    fleet.client.cancel(job)


def test_two_workers_share_neither_a_name_nor_a_desktop(fleet, desk):
    namesake = fleet.worker(name=desk.name, wait=False)
    squatter = fleet.worker("--unattended", display=desk.display, wait=False)

    assert namesake.popen.wait(60) == squatter.popen.wait(60) == 1
    assert f"Another worker named {desk.name} is running" in namesake.log
    assert "already using the desktop" in squatter.log
    assert desk.run(done("Still here.")).ending == "completed"


def test_while_the_api_is_away_nothing_is_clicked_and_the_job_then_goes_on(fleet, other):
    def without_the_api(_):
        fleet.api.kill()
        return click(200, 200)

    warnings, job = other.log.count("is away"), other.submit(click(), without_the_api, done())
    until(lambda: other.log.count("is away") > warnings)
    ((_, lease_end),) = fleet.redis.client.zrange("deskq:leases", 0, -1, withscores=True)
    until(lambda: fleet.redis.client.time()[0] * 1000 > lease_end)
    assert len(other.window.clicks) == 1

    fleet.restart_api()

    run = Run(fleet, job)
    assert (run.ending, run.job.attempt, len(other.window.clicks)) == ("completed", 1, 2)


def test_screenshots_wait_for_the_blob_store_even_across_a_restart_of_the_worker(fleet, other):
    with ExitStack() as mending:  # broken only now, since no job begins to act without it

        def break_blobs(_):
            mending.enter_context(broken_blobs(fleet))
            return click()

        job = other.run(click(), break_blobs, done()).job
        other.kill()

    other.start()

    for part in ("/steps/1", "/steps/2", ""):
        until(lambda part=part: fleet.http.get(f"/v1/jobs/{job.id}{part}/screenshot").is_success)


def test_logs_carry_ids_and_no_key_or_image(fleet, desk):
    job = desk.run(click(), done()).job

    lines = [json.loads(line) for line in desk.log.splitlines()]

    assert {line["worker"] for line in lines} == {desk.name}
    assert "Step 1: click done" in [line["message"] for line in lines if line.get("job") == job.id]
    assert not any(
        text in desk.log + fleet.api.log for text in (API_KEY, WORKER_KEY, KEY, PASSWORD, "base64")
    )


def test_the_last_screen_shows_what_an_interrupted_action_did(fleet):
    desk = fleet.desk(scenes=["paint_on_request"])
    job = desk.submit(call("type_text", text="a" * 100_000))
    until(lambda: desk.window.keys)

    desk.window.paint(0, 0, 100, 100)
    fleet.client.cancel(job)

    assert (Run(fleet, job).ending, len(desk.window.keys) < 100_000) == ("cancelled", True)
    path = f"/v1/jobs/{job.id}/screenshot"
    until(lambda: fleet.http.get(path).is_success)
    last = Image.open(io.BytesIO(fleet.http.get(path).content))
    assert last.convert("RGB").getpixel((50, 50)) == (255, 0, 0)
    desk.stop()


def test_a_renewal_that_fails_oddly_is_not_the_last(fleet, desk):
    job = thinking(fleet, desk)

    fleet.redis.client.hset(f"deskq:job:{job.id}", "decision", "no JSON")
    until(lambda: "The lease could not be renewed" in desk.log)
    fleet.redis.client.hdel(f"deskq:job:{job.id}", "decision")
    fleet.client.cancel(job)

    assert (Run(fleet, job).ending, fleet.client.get(job).attempt) == ("cancelled", 1)
