"""The live view and a person at the mouse, judged by what the window received."""

import json

import pytest
from playwright.sync_api import expect

from deskq import ApiError
from tests.support import browser
from tests.support.browser import press
from tests.support.fleet import Run
from tests.support.model.script import HANG, call, click, done
from tests.support.processes import free_port, until
from tests.support.viewer import Viewer


def thinking(fleet, desk, *replies, **fields):
    """A job whose model has been asked, and will never answer."""
    job = desk.submit(HANG, *replies, **fields)
    until(lambda: fleet.model.requests[job.task])
    return job


def in_control(fleet, job, url=None):
    viewer = fleet.own(Viewer(url or fleet.url, job, control=fleet.client.take_over(job).control))
    viewer.send()
    return viewer


def test_a_person_takes_over_through_any_api_and_the_model_goes_on_afterwards(fleet, desk):
    fleet.start_api(port := free_port())
    job = thinking(fleet, desk, click(250, 500), done(), timeout_seconds=3600)
    viewer = in_control(fleet, job, f"http://127.0.0.1:{port}")
    before = viewer.frame()

    with pytest.raises(ApiError, match="Someone else"):
        fleet.client.take_over(job)
    viewer.send(control="a-guess", text="intruder")
    viewer.send(x=0, y=0)  # where an emergency stop would be
    viewer.send(x=0.5, y=0.5, down="left", up="left")
    viewer.send(text="Pässwörd-7731 東")
    viewer.send(keys=["Enter"])
    viewer.send(x=1, y=1)
    until(lambda: "Return" in desk.window.keys)

    assert (before.size, viewer.frame().tobytes() != before.tobytes()) == ((1920, 1080), True)
    waiting = fleet.client.get(job)
    assert (waiting.status, waiting.acted, waiting.taken_over) == ("needs_input", True, True)
    assert len(fleet.model.requests[job.task]) == 1
    assert fleet.cli("handback", job.id, "--message", "The puzzle is solved.").returncode == 0
    run = Run(fleet, job)
    assert (run.ending, [step.source for step in run.steps]) == ("completed", ["person", "model"])
    assert desk.window.clicks == [(960, 540, 1), (480, 540, 1)]
    assert desk.window.text == "Pässwörd-7731 東\n"
    assert "The puzzle is solved." in json.dumps(run.requests[1].body)
    assert run.requests[1].screen.tobytes() != run.requests[0].screen.tobytes()
    assert viewer.await_closing() == 1000
    stored = b"".join(path.read_bytes() for path in fleet.folder.glob("appendonlydir/*"))
    assert job.id.encode() in stored
    assert all("rd-7731" not in text for text in (str(stored), desk.log, fleet.api.log))


def test_a_closed_socket_lets_go_and_the_job_waits_out_its_time_for_a_decision(fleet, desk):
    job = thinking(fleet, desk, decision_timeout_seconds=2)
    viewer = in_control(fleet, job)
    first_deadline = fleet.client.get(job).pending.expires_at
    viewer.send(x=0.5, y=0.5, down="left")
    until(lambda: desk.window.clicks)
    until(lambda: (fleet.client.get(job).pending.expires_at - first_deadline).seconds >= 3)

    viewer.stop()

    until(lambda: desk.window.events("release"))
    until(lambda: fleet.client.get(job).ended)
    run = Run(fleet, job)
    assert (run.ending, run.job.acted, run.outcomes) == ("timeout", True, ["failed"])


def test_the_jobs_timeout_stands_still_and_a_step_that_waited_is_not_performed(fleet, desk):
    job = desk.waiting(click(), done(), approval="each", timeout_seconds=6)
    viewer = in_control(fleet, job)
    first_deadline = fleet.client.get(job).pending.expires_at
    until(lambda: (fleet.client.get(job).pending.expires_at - first_deadline).seconds >= 7)
    with pytest.raises(ApiError, match="must be handed back"):
        fleet.client.decide(job, 2, "refuse")

    fleet.client.hand_back(job)

    run = Run(fleet, job)
    viewer.stop()
    assert (run.ending, run.outcomes, desk.window.clicks) == ("completed", ["refused", "done"], [])


def test_a_lost_lease_lets_go(fleet, desk):
    job = thinking(fleet, desk)
    viewer = in_control(fleet, job)
    viewer.send(x=0.5, y=0.5, down="left")
    until(lambda: desk.window.clicks)

    fleet.redis.client.hset(f"deskq:job:{job.id}", "token", "another's")

    until(lambda: desk.window.events("release"))
    viewer.send(text="late")
    fleet.redis.client.zadd("deskq:leases", {job.id: 0})
    until(lambda: fleet.client.get(job).ended)
    run = Run(fleet, job)
    assert (run.ending, run.outcomes, desk.window.text) == ("worker_lost", ["unknown"], "")


def test_frames_are_sent_only_while_somebody_watches(fleet, desk):
    def frames_sent_in_a_lease_renewal():
        with fleet.redis.client.monitor() as monitor:
            renewals = frames = 0
            while renewals < 2:
                command = monitor.next_command()["command"]
                renewals += command.startswith("PUBSUB NUMSUB")
                frames += command.startswith("PUBLISH deskq:frames")
        return frames

    job = thinking(fleet, desk)
    assert frames_sent_in_a_lease_renewal() == 0
    viewer = Viewer(fleet.url, job)
    viewer.frame()
    viewer.stop()

    until(lambda: frames_sent_in_a_lease_renewal() == 0)
    fleet.client.wait(fleet.client.cancel(job))


def test_a_viewer_that_reads_nothing_delays_no_job(fleet, desk):
    job = desk.waiting(
        call("ask_user", question="Go?"), *[click()] * 5, done(), tools=["*", "ask_user"]
    )
    viewer = fleet.own(Viewer(fleet.url, job, max_queue=1, close_timeout=0.1))
    viewer.frame()

    fleet.client.decide(job, 1, "answer", "Go.")

    assert (Run(fleet, job).ending, len(desk.window.clicks)) == ("completed", 5)
    viewer.stop()


def test_a_reader_only_watches_and_a_withdrawn_key_ends_its_socket(fleet, desk):
    job, key = thinking(fleet, desk), fleet.client.add_api_key("onlooker", "read").key
    watching = Viewer(fleet.url, job, key)
    meddling = Viewer(fleet.url, job, key, fleet.client.take_over(job).control)
    watching.frame()

    meddling.send(text="no")
    assert meddling.await_closing() == 1008
    fleet.client.remove_api_key("onlooker")

    assert (watching.await_closing(), desk.window.text) == (1008, "")
    fleet.client.cancel(job)
    until(lambda: fleet.client.get(job).ended)


def test_the_model_asks_for_a_person_who_helps_from_a_real_browser(fleet, desk):
    question = call("ask_user", question="Please solve the puzzle.")
    job = desk.waiting(question, done("Thank you."), tools=["*", "ask_user"])

    with browser.chromium() as chromium:
        page = chromium.new_page(permissions=["clipboard-read", "clipboard-write"])
        page.goto(fleet.client.dashboard_link(job))
        press(page, "Take over")
        expect(page.get_by_text("You have the desktop")).to_be_visible()
        desktop = page.get_by_role("img", name="The desktop, live")
        expect(desktop).to_have_js_property("width", 1920)
        press(page, "Previous step")
        press(page, "Next step")  # the screen is still, so no frame comes for the new canvas
        expect(desktop).to_have_js_property("width", 1920)
        desktop.click()
        page.keyboard.type("Ab ")
        page.keyboard.insert_text("é")  # as another layout gives it
        page.evaluate("navigator.clipboard.writeText('pasted')")
        page.keyboard.press("Control+v")
        page.keyboard.press("ArrowLeft")
        until(lambda: page.wait_for_timeout(20) or "Left" in desk.window.keys)
        page.get_by_label("A message for the agent").fill("Solved.")
        press(page, "Hand back")
        expect(page.get_by_text("Thank you.").last).to_be_visible()

    ((x, y, button),) = desk.window.clicks
    assert (abs(x - 960) < 4, abs(y - 540) < 4, button) == (True, True, 1)
    assert desk.window.text == "Ab épasted"
    assert [step.tool for step in Run(fleet, job).steps] == ["ask_user", "takeover"]
