"""Approvals, questions and their waits, judged by what the window received."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from deskq import ApiError
from tests.support.fleet import Fleet, Run
from tests.support.model.script import call, click, done, say
from tests.support.processes import until

LEASE = 3
QUESTION = call("ask_user", question="What is the code?")


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    with Fleet(tmp_path_factory.mktemp("fleet"), DESKQ_LEASE_SECONDS=LEASE) as fleet:
        yield fleet


@pytest.fixture(scope="module")
def _desk(fleet):
    return fleet.desk(scenes=["paint_on_request"])


def test_nothing_happens_until_a_person_approves(fleet, desk):
    job = desk.waiting(click(250, 500, note="I will pay."), done("Paid."), approval="each")

    pending = job.pending
    assert (job.acted, desk.window.clicks) == (False, [])
    assert (pending.step, pending.kind, pending.tool) == (1, "approval", "click")
    assert (pending.arguments["x"], pending.points) == (250, [(0.25, 0.5)])
    assert pending.note == "I will pay."
    assert fleet.http.get(pending.screenshot).content.startswith(b"\x89PNG")

    assert fleet.client.decide(job, 1, "approve", "Only this once.").pending is None

    run = Run(fleet, job)
    assert (run.ending, run.job.acted, desk.window.clicks) == ("completed", True, [(320, 400, 1)])
    assert (run.steps[0].decision, run.steps[0].timings.person_ms > 0) == ("approve", True)
    assert "Only this once." in run.requests[1].results[0]


def test_a_refusal_and_its_message_go_to_the_model_and_count_as_a_step(fleet, desk):
    job = desk.waiting(click(), say("I stopped."), approval="each", max_steps=1)

    fleet.client.decide(job, 1, "refuse", "That is the wrong account.")

    run = Run(fleet, job)
    assert (run.ending, run.outcomes, run.job.acted) == ("step_limit", ["refused"], False)
    assert desk.window.clicks == []
    assert run.requests[1].results[0].startswith("Refused")
    assert "That is the wrong account." in run.requests[1].results[0]


def test_one_decision_counts_and_only_for_the_step_that_waits(fleet, desk):
    job = desk.waiting(click(), click(100, 100), done(), approval="each")

    def decide(step, decision="approve", **headers):
        body = {"step": step, "decision": decision, "message": "Hm."}
        return fleet.http.post(
            f"/v1/jobs/{job.id}/decision", json=body, headers=headers
        ).status_code

    assert (decide(2), decide(1, "answer"), decide(1, "maybe")) == (409, 422, 422)
    with ThreadPoolExecutor(8) as pool:
        assert sorted(pool.map(decide, [1] * 8)) == [200] + [409] * 7
    assert fleet.client.wait(job).pending.step == 2
    assert (decide(1), len(desk.window.clicks)) == (409, 1)
    key = {"Idempotency-Key": "a lost reply"}
    assert [decide(2, "refuse", **key), decide(2, "refuse", **key)] == [200, 200]
    assert decide(2, "approve", **key) == 409
    assert Run(fleet, job).outcomes == ["done", "refused"]


def test_an_approved_action_is_skipped_if_the_screen_has_moved_on(fleet, desk):
    job = desk.waiting(click(800, 200), done(), approval="each")

    desk.window.paint(1000, 140, 1050, 180)
    fleet.client.decide(job, 1, "approve")

    run = Run(fleet, job)
    assert (run.outcomes, run.job.acted, desk.window.clicks) == (["skipped"], False, [])


def test_nobody_is_asked_about_what_is_harmless_or_already_out_of_date(desk):
    def too_late(*box):
        return lambda _: desk.window.paint(*box, colour="blue") or click()

    zoom = call("zoom", start_x=0, start_y=0, end_x=100, end_y=100)
    ending = call("done", summary="Done.", success=True)

    run = desk.run(
        too_late(0, 0, 400, 300), too_late(630, 390, 650, 410), zoom, ending, approval="each"
    )

    assert (run.ending, run.outcomes) == ("completed", ["skipped", "skipped", "done"])


def test_a_worker_on_a_real_desktop_demands_approval_whatever_the_job_says(fleet):
    display = fleet.display()
    window, worker = display.recorder(), fleet.worker(display=display)

    job = worker.waiting(call("read_clipboard"), click(), done(), approval="none")
    fleet.client.decide(job, 1, "refuse")

    assert (fleet.client.wait(job).pending.tool, window.clicks) == ("click", [])
    assert "each action waits for approval" in worker.log
    assert not worker.entry.unattended

    worker.kill()  # the step is known not to have happened, so the job can run again

    until(lambda: fleet.client.get(job).status == "queued")
    assert fleet.client.get(job).pending is None
    assert [step.outcome for step in fleet.client.steps(job)] == ["refused", "skipped"]
    with pytest.raises(ApiError, match="The job is queued"):
        fleet.client.decide(job, 2, "approve")


def test_only_a_job_that_lists_it_can_ask_a_question(fleet, desk):
    assert "ask_user" not in desk.run(done()).requests[0].tools

    job = desk.waiting(QUESTION, done(), tools=["*", "ask_user"])

    assert (job.pending.kind, job.pending.message) == ("question", "What is the code?")
    for wrong in (("approve", None), ("answer", " ")):
        with pytest.raises(ApiError) as refusal:
            fleet.client.decide(job, 1, *wrong)
        assert refusal.value.status == 422
    fleet.client.decide(job, 1, "answer", "004 211")
    run = Run(fleet, job)
    assert {"ask_user", "click"} < set(run.requests[0].tools)
    assert (run.requests[1].results, run.job.acted) == (["Done: the user answers: 004 211"], False)


def test_a_wait_outlasts_its_lease_the_jobs_timeout_and_a_restart_of_the_api(fleet, desk):
    job = desk.waiting(click(), done(), approval="each", timeout_seconds=2 * LEASE)

    fleet.restart_api()
    until(lambda: datetime.now(UTC) > job.started_at + timedelta(seconds=3 * LEASE))
    fleet.client.decide(job, 1, "approve")

    run = Run(fleet, job)
    assert (run.ending, run.job.attempt, len(desk.window.clicks)) == ("completed", 1, 1)


def test_the_jobs_timeout_runs_again_after_a_wait(fleet, desk):
    job = desk.waiting(click(), call("wait", seconds=10), approval="each", timeout_seconds=3)

    fleet.client.decide(job, 1, "refuse")

    assert "took over 3 seconds" in Run(fleet, job).job.error.message


@pytest.mark.parametrize("ending", ["timeout", "cancelled", "emergency_stop"])
def test_a_wait_that_ends_without_a_decision_performs_nothing(fleet, desk, ending):
    seconds_to_decide = 1 if ending == "timeout" else 600
    job = desk.submit(click(), approval="each", decision_timeout_seconds=seconds_to_decide)
    fleet.client.wait(job)

    if ending == "cancelled":
        fleet.client.cancel(job)
    elif ending == "emergency_stop":
        desk.display.run("xdotool", "mousemove", 0, 0)

    until(lambda: fleet.client.get(job).ended)
    fleet.client.resume_worker(desk.name)
    run = Run(fleet, job)
    assert (run.ending, run.outcomes, run.job.pending) == (ending, ["skipped"], None)
    assert (run.job.acted, desk.window.clicks) == (False, [])
    with pytest.raises(ApiError, match="not waiting"):
        fleet.client.decide(job, 1, "approve")


def test_events_tell_of_each_wait(fleet, desk):
    is_listening, waits = threading.Event(), []
    job = desk.submit(
        lambda _: is_listening.wait() and click(), click(), done("."), approval="each"
    )

    with fleet.http.stream("GET", f"/v1/jobs/{job.id}/events") as stream:
        is_listening.set()
        for line in stream.iter_lines():
            if line.startswith("data:") and (pending := json.loads(line[5:]).get("pending")):
                waits.append(pending["step"])
                fleet.client.decide(job, pending["step"], "refuse")

    assert waits == [1, 2]


def test_watch_shows_each_proposal_in_full_and_passes_the_decisions_on(fleet, desk):
    text = "a" * 300 + "[/b]; rm\n"
    replies = click(), call("type_text", text=text), click(), QUESTION, done("All done.")
    job = desk.submit(*replies, approval="each", tools=["*", "ask_user"])

    result = fleet.cli("watch", job.id, stdin="y\nNot that.\n\n42\n")

    run = Run(fleet, job)
    assert (result.returncode, run.outcomes) == (0, ["done", "refused", "refused", "done"])
    assert (len(desk.window.clicks), desk.window.keys) == (1, [])
    assert json.dumps(text) in result.stderr and "All done." in result.stdout
    assert "Not that." in run.steps[1].result and run.steps[3].result.endswith("42")


def test_watch_with_nobody_to_ask_decides_nothing(fleet, desk):
    job = desk.submit(click(), approval="each", decision_timeout_seconds=4)

    result = fleet.cli("watch", job.id)

    assert (result.returncode, Run(fleet, job).outcomes) == (1, ["skipped"])
    assert "Nobody decided on step 1 in time" in result.stdout
