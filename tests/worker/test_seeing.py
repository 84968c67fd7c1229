"""No action and no answer rests on a screen that has moved on, and no animation gets in the way."""

import pytest

from tests.support.model.script import HANG, call, click, done
from tests.support.processes import until

RED = (255, 0, 0)
ANIMATIONS = ("caret", "clock", "spinner", "video")


@pytest.fixture(scope="module")
def _desk(fleet):
    return fleet.desk(size="1920x1080", scenes=())


@pytest.fixture
def scene(_desk):
    """Shows a new recording window with these scenes."""

    def show(*scenes):
        _desk.window.process.stop()
        _desk.window = _desk.display.recorder(*scenes)
        return _desk

    return show


def shows_dialog(request):
    return request.screen.getpixel((640, 320)) == RED


def while_thinking(change, reply):
    return lambda _: change() or reply


@pytest.mark.parametrize(
    "stale",
    [click(500, 450), click(50, 700), call("type_text", text="a"), done("There is no dialog.")],
    ids=["under the dialog", "elsewhere", "typing", "answer"],
)
def test_a_dialog_that_opens_while_the_model_thinks_is_seen_first(scene, stale):
    desk = scene("paint_on_request")
    late = while_thinking(lambda: desk.window.paint(670, 320, 1340, 650), stale)

    run = desk.run(click(80, 80), late, done("A dialog."))

    assert [shows_dialog(request) for request in run.requests] == [False, False, True]
    assert (run.outcomes, run.job.answer) == (["done", "skipped"], "A dialog.")
    assert (len(desk.window.clicks), desk.window.keys) == (1, [])
    assert "Skipped" in run.requests[2].words


def test_a_request_is_dropped_when_its_reply_would_be_skipped(scene):
    desk = scene("paint_on_request")

    run = desk.run(
        while_thinking(lambda: desk.window.paint(670, 320, 1340, 650), HANG), done("Oh.")
    )

    assert [shows_dialog(request) for request in run.requests] == [False, True]
    assert (run.ending, [retry.kind for retry in run.retries]) == (
        "completed",
        ["screen_changed"],
    )


def test_a_small_change_matters_at_the_target_and_not_elsewhere(scene):
    desk = scene("paint_on_request")

    run = desk.run(
        while_thinking(lambda: desk.window.paint(950, 530, 980, 550), click(500, 500)),
        while_thinking(lambda: desk.window.paint(100, 100, 130, 120), click(500, 500)),
        done(),
        max_steps=2,
    )

    assert (run.ending, run.outcomes) == ("completed", ["skipped", "done"])
    assert len(desk.window.clicks) == 1


def test_a_skipped_action_is_not_one_that_acted(scene):
    desk = scene("paint_on_request")

    run = desk.run(while_thinking(lambda: desk.window.paint(0, 0, 900, 900), click()), done("No."))

    assert (run.outcomes, run.job.acted) == (["skipped"], False)


def test_a_window_that_takes_the_focus_stops_typing(scene):
    desk = scene()
    thieves = []

    run = desk.run(
        while_thinking(
            lambda: thieves.append(desk.display.recorder()), call("type_text", text="password")
        ),
        done("Stopped."),
    )

    thieves[0].process.stop()
    assert (run.outcomes, thieves[0].keys) == (["skipped"], [])


@pytest.mark.parametrize("delay", [0, 1])
def test_animations_cost_no_step_and_no_request(scene, delay):
    desk = scene(*ANIMATIONS)
    on_spinner, on_video, on_caret, on_clock = (104, 185), (650, 250), (313, 287), (970, 18)
    points = [on_video, (100, 600), on_spinner, on_caret, on_clock, (200, 600)]

    run = desk.run(*(click(*point, delay=delay) for point in points), done(delay=delay))

    assert (run.ending, run.outcomes) == ("completed", ["done"] * 6)
    assert len(run.requests) == 7
    assert "did not change" not in run.requests[-1].words


def test_something_that_comes_to_rest_inside_a_video_is_not_clicked(scene):
    desk = scene("video", "paint_on_request")
    cover = while_thinking(lambda: desk.window.paint(1150, 180, 1350, 360), click(650, 250))

    run = desk.run(call("wait", seconds=2), cover, done())

    assert (run.outcomes, desk.window.clicks) == (["done", "skipped"], [])


def test_a_screen_that_never_holds_still_does_not_starve_a_job(scene):
    desk = scene("paint_on_request")
    colours = ["red", "green", "blue", "orange"]
    replies = [
        while_thinking(
            lambda n=n: desk.window.paint(n * 400, 0, n * 400 + 200, 300, colour=colours[n]),
            click(500, 700),
        )
        for n in range(4)
    ]

    run = desk.run(*replies, done())

    assert run.outcomes == ["skipped"] * 3 + ["done"]


@pytest.mark.parametrize("animations", [(), ANIMATIONS])
def test_the_same_futile_action_is_warned_about_and_then_stuck(scene, animations):
    desk = scene("inert", *animations)

    run = desk.run(click(100, 600))

    assert run.ending == "stuck"
    assert 6 <= len(desk.window.clicks) <= (12 if animations else 6)
    assert "The screen did not change." in run.steps[-6].result
    assert "Try another way" in run.requests[-1].results[-1]


def test_the_same_action_with_an_effect_is_not_stuck(scene):
    run = scene().run(*[click()] * 12, done())

    assert run.ending == "completed"
    timings = run.steps[-1].timings
    assert min(timings.model_ms, timings.action_ms, timings.settle_ms) > 0


def test_zoom_enlarges_real_pixels_and_leaves_the_grid_alone(scene):
    desk = scene("paint_on_request")
    desk.window.paint(200, 200, 203, 203)

    run = desk.run(
        call("zoom", start_x=200, start_y=300, end_x=0, end_y=0), click(500, 500), done()
    )

    close_up, screen = run.requests[1].images[-2:]
    assert (close_up.size, screen.size) == ((853, 720), (1280, 720))
    assert close_up.getpixel((446, 446))[1] < 40
    assert desk.window.clicks == [(960, 540, 1)]


def test_the_clipboard_can_be_read(scene):
    desk = scene()
    (desk.display.folder / "copied").write_text("Total: 42 €")
    desk.display.start("xclip", "-quiet", "-selection", "clipboard", "copied")
    until(lambda: desk.display.run("xclip", "-o", "-selection", "clipboard", check=False))

    run = desk.run(call("read_clipboard"), call("done", summary="42", success=True))

    assert run.requests[1].results == ["Done: the clipboard holds:\nTotal: 42 €"]
    assert (run.ending, run.job.answer, run.job.acted) == ("completed", "42", False)
