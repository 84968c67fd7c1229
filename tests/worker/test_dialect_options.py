"""What only some dialects have, and the worker's settings for requests."""

import pytest

from tests.support.fleet import Run
from tests.support.model.members import member, members
from tests.support.model.script import click, computer, done, error, say

LEFT = {"type": "click", "button": "left"}


@pytest.fixture(scope="module")
def _desk(fleet):
    return fleet.desk(DESKQ_DIALECT="computer", size="1920x1080", scenes=["paint_on_request"])


def test_a_batch_is_performed_in_pixels_of_the_screenshot_with_a_step_for_each_action(desk):
    path = [{"x": 10, "y": 10}, {"x": 100, "y": 300}, {"x": 200, "y": 100}]

    run = desk.run(
        computer(
            {"type": "click", "button": "wheel", "x": 640, "y": 360, "keys": ["SHIFT"]},
            {"type": "scroll", "x": 100, "y": 100, "scroll_x": 0, "scroll_y": -230},
            {"type": "drag", "path": path},
            {"type": "keypress", "keys": ["CTRL", "ARROWLEFT"]},
            {"type": "screenshot"},
        ),
        done(),
    )

    window = desk.window
    assert window.clicks == [(960, 540, 2), (150, 150, 4), (150, 150, 4), (15, 15, 1)]
    assert window.events("press")[0]["state"] == 1
    assert (150, 450) in [(move["x"], move["y"]) for move in window.events("move")]
    assert window.keys == ["Shift_L", "Control_L", "Left"]
    assert (run.outcomes, len(run.requests)) == (["done"] * 5, 2)


def test_a_batch_stops_at_a_failure_and_the_model_is_told_in_words(desk):
    failing = {"type": "keypress", "keys": ["WARP"]}

    run = desk.run(computer(failing, LEFT | {"x": 9, "y": 9}), done("Sorry."))

    assert (run.outcomes, desk.window.clicks) == (["failed", "skipped"], [])
    assert [line.split(":")[0] for line in run.requests[1].texts[-1].splitlines()] == [
        "Failed",
        "Skipped",
    ]


def test_a_later_action_is_skipped_if_an_earlier_one_changed_its_target(desk):
    in_the_band_that_each_click_repaints = {"x": 640, "y": 700}

    run = desk.run(
        computer(LEFT | {"x": 9, "y": 9}, LEFT | in_the_band_that_each_click_repaints), done()
    )

    assert (run.outcomes, len(desk.window.clicks)) == (["done", "skipped"], 1)


def test_a_batch_cannot_outrun_the_step_limit(desk):
    run = desk.run(computer(*[LEFT | {"x": 9, "y": 9}] * 3), say("Partly."), max_steps=2)

    assert (run.ending, len(desk.window.clicks)) == ("step_limit", 2)


def test_an_unknown_action_voids_its_whole_batch(desk):
    run = desk.run(
        computer(LEFT | {"x": 9, "y": 9}, {"type": "fling", "x": 1, "y": 1}), done("No.")
    )

    assert (run.steps, desk.window.clicks) == ([], [])


def test_old_screenshots_leave_with_their_calls(desk):
    run = desk.run(click(100, 100), click(200, 200), click(300, 300), done())

    assert len(run.requests[-1].calls) == 2
    assert '"x": 128, "y": 72' in run.requests[-1].words


@pytest.mark.parametrize("decision", ["approve", "refuse"])
def test_a_safety_check_is_acknowledged_only_with_a_persons_approval(fleet, desk, decision):
    flagged = computer(LEFT | {"x": 9, "y": 9}, safety_check="The page gives orders.")
    job = desk.waiting(flagged, done())
    assert (job.pending.kind, job.pending.message) == ("safety_check", "The page gives orders.")
    assert desk.window.clicks == []

    fleet.client.decide(job, 1, decision)

    run, is_approved = Run(fleet, job), decision == "approve"
    assert (run.ending, len(desk.window.clicks)) == ("completed", is_approved)
    assert ("acknowledged_safety_checks" in str(run.requests[1].body)) == is_approved


def test_a_later_action_is_approved_on_the_screen_as_it_then_is(fleet, desk):
    pay = LEFT | {"x": 9, "y": 9}
    job = desk.waiting(computer(pay, pay, pay), done(), approval="each")
    for step in (1, 2):
        fleet.client.decide(job, step, "approve")
        assert fleet.client.wait(job).pending.step == step + 1

    desk.window.paint(1200, 100, 1800, 500, colour="green")  # another invoice, far from the button
    fleet.client.decide(job, 3, "approve")

    assert (Run(fleet, job).outcomes, len(desk.window.clicks)) == (["done", "done", "skipped"], 2)
    assert len({fleet.client.screenshot(job, step) for step in (1, 2, 3)}) == 3


@pytest.mark.parametrize("dialect", ["responses", "computer"])
def test_stored_responses_send_only_what_is_new_until_the_id_is_gone(fleet, dialect):
    desk = fleet.desk(DESKQ_DIALECT=dialect, DESKQ_STORE=1, DESKQ_TRUNCATION="auto")

    def forgetting(_):
        fleet.model.stored = _ForgetsOnce()
        return click()

    run = desk.run(click(), click(), forgetting, *[click()] * 9, done())

    chained = ["previous_response_id" in request.body for request in run.requests]
    assert (run.ending, len(desk.window.clicks)) == ("completed", 12)
    assert chained[:5] == [False, True, True, False, True]
    assert chained[5:].count(False) == 1  # before the stored history holds a ninth image
    assert len(run.requests[1].body["input"]) == 1
    assert run.requests[1].body["truncation"] == "auto"
    desk.stop()


def test_a_server_whose_outputs_are_text_gets_the_screenshot_in_a_message(fleet):
    desk = fleet.desk(DESKQ_DIALECT="responses")
    refusal = error(400, "400", "Output of tool call should be 'Input text'")

    run = desk.run(click(), refusal, click(), done())

    last_items = [request.body["input"][-1] for request in run.requests[1:]]
    assert [item.get("type") or item["role"] for item in last_items] == [
        "function_call_output",
        "user",
        "user",
    ]
    assert (run.ending, run.job.usage.requests, len(desk.window.clicks)) == ("completed", 4, 2)
    desk.stop()


class _ForgetsOnce(dict):
    has_forgotten = False

    def __setitem__(self, name, history):
        if self.has_forgotten:
            super().__setitem__(name, history)
        self.has_forgotten = True


@pytest.mark.parametrize("image_format", ["jpeg", "webp"])
def test_a_workers_settings_shape_its_requests(fleet, image_format):
    desk = fleet.desk(
        DESKQ_IMAGE_FORMAT=image_format,
        DESKQ_IMAGE_WIDTH=640,
        DESKQ_IMAGE_DETAIL="high",
        DESKQ_SCREENSHOTS_KEPT=3,
        DESKQ_COORDINATES="pixels",
        DESKQ_EXTRA_BODY='{"temperature": 0}',
        DESKQ_CONTEXT_WINDOW=5_000,
    )

    notes = [click(320, 100, note="Noted. " * 400)] * 3
    run = desk.run(*[click(320, 100)] * 3, *notes, done())

    request = run.requests[2]
    assert desk.window.clicks == [(640, 200, 1)] * 6
    assert [(each.format, each.size) for each in request.images] == [
        (image_format.upper(), (640, 400))
    ] * 3
    assert request.body["messages"][-1]["content"][-1]["image_url"]["detail"] == "high"
    assert request.body["temperature"] == 0
    assert "1000" not in request.system + str(request.tools)
    assert run.requests[-1].tokens < 5_000 - 1_024
    screenshot = fleet.http.get(f"/v1/jobs/{run.job.id}/steps/1/screenshot")
    assert screenshot.headers["Content-Type"] == f"image/{image_format}"
    desk.stop()


def test_a_key_is_repeated_within_one_step(fleet):
    desk = fleet.desk(DESKQ_DIALECT="anthropic-computer")

    run = desk.run(members(member("key", text="shift+Down", repeat=3)), done())

    assert (desk.window.keys, run.outcomes) == (["Shift_L", "Down"] * 3, ["done"])
    desk.stop()
