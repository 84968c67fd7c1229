"""No action ever comes from a doubtful call."""

import pytest

from tests.support.model.script import click, error, say


def test_a_call_that_the_server_finds_invalid_is_asked_for_again(desk):
    run = desk.run(*[error(500, "invalid_tool_call")] * 2, click(), say("Done."))

    assert (run.ending, desk.window.clicks) == ("completed", [(960, 540, 1)])
    first, second = run.steps[0].retries
    assert first.kind == "invalid_tool_call"
    assert 100 <= first.waited_ms <= 200 <= second.waited_ms <= 400


@pytest.mark.parametrize("reply", [error(400, "invalid_tool_call"), click(0.41, 0.23)])
def test_retries_are_bounded(desk, reply):
    run = desk.run(reply)

    assert (run.ending, len(run.requests), len(run.job.retries)) == ("invalid_tool_call", 5, 4)
    assert desk.window.clicks == []


@pytest.mark.parametrize(
    "reply", [error(500, "tool_choice_violation", "Not so."), error(400, "novel", "Not so.")]
)
def test_a_request_that_must_change_fails_at_once_with_the_providers_message(desk, reply):
    run = desk.run(reply)

    assert (run.ending, len(run.requests)) == ("model_error", 1)
    assert "Not so." in run.job.error.message
