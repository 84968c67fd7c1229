"""A job from end to end. What the window received is the proof, not the job's own word."""

import io
import json
from pathlib import Path

from PIL import Image

from tests.support.model.script import call, click, done
from tests.support.processes import until

EIGHT_TOOLS = {
    "click": {"x", "y", "button"},
    "double_click": {"x", "y"},
    "move_mouse": {"x", "y"},
    "type_text": {"text"},
    "press_keys": {"keys"},
    "scroll": {"x", "y", "direction", "amount"},
    "drag": {"start_x", "start_y", "end_x", "end_y"},
    "wait": {"seconds"},
}


def test_each_of_the_eight_tools_reaches_the_window(desk):
    run = desk.run(
        click(500, 250, note="The button is in the middle."),
        call("double_click", x=100, y=100),
        call("move_mouse", x=250, y=750),
        call("type_text", text="Hello"),
        call("press_keys", keys=["ctrl", "s"]),
        call("scroll", x=500, y=500, direction="down", amount=2),
        call("drag", start_x=100, start_y=200, end_x=300, end_y=400),
        call("wait", seconds=1),
        done("All done."),
    )

    window = desk.window
    assert window.clicks == [
        (960, 270, 1),
        *[(192, 108, 1)] * 2,
        *[(960, 540, 5)] * 2,
        (192, 216, 1),
    ]
    assert (480, 810) in [(move["x"], move["y"]) for move in window.events("move")]
    assert [window.events("release")[-1][axis] for axis in "xy"] == [576, 432]
    assert window.text == "Hello\x13"
    assert (run.ending, run.job.answer, run.job.acted) == ("completed", "All done.", True)
    assert [step.tool for step in run.steps] == list(EIGHT_TOOLS)
    assert run.outcomes == ["done"] * 8
    assert run.steps[0].note == "The button is in the middle."
    assert run.job.usage.requests == len(run.requests) == 9
    offered = run.requests[0].tools
    assert {name: set(offered[name]["properties"]) for name in EIGHT_TOOLS} == EIGHT_TOOLS


def test_values_out_of_range_are_clamped(desk):
    desk.run(click(-40, 4000), call("scroll", x=500, y=500, direction="up", amount=99), done())

    assert desk.window.clicks == [(0, 1079, 1), *[(960, 540, 4)] * 10]


def test_screenshots_are_sent_1280_wide_and_cut_back_to_the_latest_two(desk):
    run = desk.run(click(), click(), click(), done())

    assert [len(request.images) for request in run.requests] == [1, 2, 3, 2]
    assert {image.size for image in run.requests[-1].images} == {(1280, 720)}
    assert run.requests[-1].texts.count("(older screenshot removed)") == 2


def test_each_step_keeps_the_screenshot_that_the_model_saw(fleet, desk):
    run = desk.run(click(), click(), done())

    paths = [f"/v1/jobs/{run.job.id}{part}/screenshot" for part in ("/steps/1", "/steps/2", "")]
    until(lambda: fleet.http.get(paths[-1]).is_success)
    kept = [Image.open(io.BytesIO(fleet.http.get(path).content)).tobytes() for path in paths]
    assert kept == [request.screen.tobytes() for request in run.requests]
    assert len(set(kept)) == 3


def test_a_failed_action_is_told_to_the_model(desk):
    run = desk.run(call("press_keys", keys=["ctrl", "warp"]), done("I could not."))

    assert run.requests[1].results[0].startswith("Failed: there is no key named 'warp'")
    assert (run.outcomes, run.job.acted, desk.window.keys) == (["failed"], False, [])


def test_at_the_step_limit_the_model_is_asked_for_a_summary_and_may_not_act(desk):
    run = desk.run(click(), click(), click(note="Two clicks made."), max_steps=2)

    assert [request.may_call for request in run.requests] == [True, True, True, False]
    assert (run.ending, run.job.answer) == ("step_limit", "Two clicks made.")
    assert len(desk.window.clicks) == 2


def test_the_command_line_runs_a_job_and_its_exit_status_tells_how_it_went(fleet, desk):
    good = fleet.model.script(click(), done("[bold]Fine[/bold]\x1b[2J"))
    bad = fleet.model.script(call("done", summary="No such app.", success=False))

    shown = fleet.cli("submit", good, "--pool", desk.name, "--wait")
    failed = fleet.cli("submit", bad, "--pool", desk.name, "--wait", "--json")

    assert shown.returncode == 0
    assert "[bold]Fine[/bold]\ufffd[2J" in shown.stdout
    assert desk.window.clicks == [(960, 540, 1)]
    job = json.loads(failed.stdout)
    assert (failed.returncode, job["error"]["code"]) == (1, "gave_up")
    assert job["id"] in fleet.cli("jobs", "--status", "failed").stdout
    assert "No such app." in fleet.cli("status", job["id"]).stdout


def test_a_job_that_names_a_program_which_is_no_app_is_not_run(fleet, desk):
    job = desk.submit(done(), launch=["sh"])

    assert desk.run(done()).ending == "completed"
    assert fleet.client.get(job).hint.endswith("offers app:sh.")


def test_tools_json_is_current(fleet):
    assert fleet.cli("tools").stdout == (Path(__file__).parents[2] / "tools.json").read_text()
