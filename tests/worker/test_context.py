"""Long jobs in small windows."""

import pytest

from tests.support.fake_desk import FakeDesk
from tests.support.model.script import click, done, error

pytestmark = pytest.mark.quick

LONG_NOTE = "I can see the form, and the next field needs my attention before saving. " * 20
OVERFLOW = error(400, "context_length_exceeded", "That is too much for me.")


@pytest.fixture
def desk(model_server):
    return FakeDesk(model_server)


def test_200_steps_fit_an_advertised_window_without_one_refusal(model_server, desk):
    overflows = model_server.overflows
    clicks = [click(n, 500, note=LONG_NOTE[:300]) for n in range(200)]

    run = desk.run(*clicks, done(), max_steps=201)

    assert (run.ending, len(desk.window.clicks)) == ("completed", 200)
    assert model_server.overflows == overflows
    assert "earlier steps" in run.requests[-1].words
    assert run.requests[-1].screen.width == 1280


def test_long_notes_fit_a_small_window_that_is_not_advertised(model_server, desk):
    overflows = model_server.overflows
    clicks = [click(n, 500, note=LONG_NOTE) for n in range(25)]

    run = desk.run(*clicks, done(), max_steps=26, model="secretly-small")

    assert (run.ending, len(desk.window.clicks)) == ("completed", 25)
    # The job remembers what fitted, instead of running into the limit at every step.
    refusals = model_server.overflows - overflows
    assert 1 <= refusals <= 3
    assert sum(len(step.retries) for step in run.steps) == refusals


def test_the_ladder_gives_up_screenshots_then_history_then_pixels(desk):
    run = desk.run(*[click(n, 500) for n in range(4)], OVERFLOW)

    rungs = [(len(each.images), len(each.calls), each.screen.width) for each in run.requests[4:]]
    assert [images for images, _, _ in rungs[:3]] == [3, 2, 1]
    assert rungs == sorted(rungs, reverse=True)
    assert all(calls == 0 for _, calls, width in rungs if width < 1280)
    assert rungs[-1] == (1, 0, 512)
    assert all(request.texts[0] == run.job.task for request in run.requests)
    assert run.ending == "context_length_exceeded"
    assert "That is too much for me." in run.job.error.message


def test_a_click_on_a_smaller_screenshot_still_lands(desk):
    run = desk.run(click(250, 250), done(), model="tiny")

    assert run.requests[0].screen.width < 1280
    assert (run.ending, desk.window.clicks) == ("completed", [(320, 200, 1)])


def test_the_advertised_number_of_images_is_kept_to(desk):
    run = desk.run(click(), click(), done(), model="one-image")

    assert [len(request.images) for request in run.requests] == [1, 1, 1]


@pytest.mark.parametrize(
    ("model", "lack"), [("blind", "cannot see screenshots"), ("handless", "cannot call tools")]
)
def test_a_model_that_says_it_cannot_do_the_work_is_refused(desk, model, lack):
    run = desk.run(click(), model=model)

    assert (run.ending, run.requests) == ("model_error", [])
    assert lack in run.job.error.message
