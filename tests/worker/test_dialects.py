"""One set of behaviours, in every dialect, against a server that enforces each one's rules.

The desktop is a fake. test_dialects_on_a_desktop.py has the same dialects on real workers.
"""

import json

import pytest

from tests.support.fake_desk import FakeDesk
from tests.support.model.script import (
    DROP,
    HANG,
    Message,
    Raw,
    ToolCall,
    call,
    click,
    done,
    error,
    say,
)

pytestmark = pytest.mark.quick

MIDDLE = (640, 400, 1)
GOOD = json.dumps({"x": 500, "y": 500, "button": "left"})
PRICES = '{"scripted": {"input": 2, "cached": 1, "output": 10}}'


def said(status, message, **more):
    return Raw(status, {"error": {"message": message, **more}})


# As each provider words it.
TOO_LARGE = {
    "openai": error(400, "context_length_exceeded"),
    "llama.cpp": said(400, "Too long.", code=400, type="exceed_context_size_error", n_ctx=4096),
    "vllm": Raw(400, {"message": "This model's maximum context length is 4096 tokens."}),
    "litellm": said(400, "litellm.ContextWindowExceededError: too long", code="400"),
    "groq": said(400, "Please reduce the length of the messages or completion."),
    "gemini": Raw(400, [{"error": {"message": "It exceeds the maximum number of tokens allowed"}}]),
    "lm studio": Raw(400, {"error": "The number of tokens is greater than the context length."}),
    "anthropic": said(400, "prompt is too long: 9 tokens > 8 maximum"),
    "anthropic 413": said(413, "Too many bytes.", type="request_too_large"),
    "a 429 that waiting will not mend": said(429, "Request too large for this model."),
    "a proxy's 413": Raw(413, "<html>Request Entity Too Large</html>"),
    "vllm images": said(400, "At most 1 image(s) may be provided in one request."),
    "azure images": said(400, "Exceeded maximum number of images (1) allowed."),
    "groq images": said(400, "Too many images provided."),
    "anthropic images": said(400, "Too much media: 2 images > 1"),
}
DOUBTFUL = {
    "reported as 500": error(500, "invalid_tool_call"),
    "groq": error(400, "tool_use_failed"),
    "ollama": Raw(500, {"error": "error parsing tool call: unexpected end"}),
    "gemini": Raw(200, {"choices": [{"finish_reason": "filter: MALFORMED_FUNCTION_CALL"}]}),
    "a list for x, and a y": call("click", x=[412, 230], y=7, button="left"),
    "a box for x": call("click", x=[412, 230, 500, 260], button="left"),
    "fractions": click(0.41, 0.23),
    "truth values": click(True, True),
    "no arguments": call("click"),
    "cut-off JSON": Message(calls=[ToolCall("click", GOOD[:-9])]),
    "an unknown tool": call("teleport", x=1, y=1),
    "a call as text": say('<tool_call>{"name": "click", "arguments": {"x": 1}}</tool_call>'),
    "a call as JSON": say('```json\n{"name": "click", "arguments": {"x": 1}}\n```'),
    "an empty reply": say(None),
    "cut-off text": say("I have finished the", cut_off=True),
}
PASSING = {
    "429": error(429, "rate_limit_exceeded"),
    "503": Raw(503, "upstream is restarting"),
    "a dropped connection": DROP,
    "HTML": Raw(200, "<html>Sign in to the network</html>"),
    "broken JSON": Raw(200, '{"choices": ['),
    "an error as 200": error(200, "server_error"),
    "no choices": Raw(200, {"choices": []}),
    "a failed response": Raw(200, {"status": "failed", "output": []}),
}


@pytest.fixture(
    scope="module",
    params=["chat", "responses", "computer", "messages", "anthropic-computer", "gemini-computer"],
)
def dialect(request):
    return request.param


@pytest.fixture
def desk(model_server, dialect):
    return FakeDesk(model_server, DESKQ_DIALECT=dialect, DESKQ_PRICES=PRICES)


def test_usage_and_cost_add_up(desk):
    run = desk.run(click(), call("done", summary="Done.", success=True))

    read, usage = sum(request.tokens for request in run.requests), run.job.usage
    counts = usage.requests, usage.input_tokens, usage.cached_tokens, usage.output_tokens
    assert counts == (2, read, 200, 40)
    assert usage.cost == pytest.approx(((read - 200) * 2 + 200 + 40 * 10) / 1e6)
    assert run.all_steps[0].usage + run.all_steps[1].usage == usage


def test_a_token_limit_ends_the_job(desk):
    run = desk.run(click(), max_tokens_total=3_000)

    spent = [request.tokens + 20 for request in run.requests]
    assert run.ending == "token_limit"
    assert sum(spent[:-1]) < 3_000 <= sum(spent)


def test_a_failure_reaches_the_model(desk):
    run = desk.run(call("press_keys", keys=["warp"]), done("Sorry."))

    assert "Failed: there is no key named 'warp'" in run.requests[1].words


def test_a_call_at_the_step_limit_is_never_performed(desk):
    run = desk.run(click(), click(note="So far so good."), max_steps=1)

    assert (run.ending, run.job.answer) == ("step_limit", "So far so good.")
    assert (desk.window.clicks, run.requests[-1].may_call) == ([MIDDLE], False)


def test_long_notes_fit_a_small_window(desk):
    clicks = [click(n, 500, note="A long note. " * 200) for n in range(10)]

    run = desk.run(*clicks, done(), model="secretly-small")

    assert (run.ending, len(desk.window.clicks)) == ("completed", 10)
    assert "earlier steps" in run.requests[-1].words


@pytest.mark.parametrize("shape", TOO_LARGE)
def test_a_request_that_is_too_large_is_made_smaller(desk, shape):
    run = desk.run(click(), TOO_LARGE[shape], done())

    assert [len(request.images) for request in run.requests] == [1, 2, 1]
    assert (run.ending, run.retries[0].kind) == ("completed", "context_length_exceeded")


@pytest.mark.parametrize("shape", DOUBTFUL)
def test_a_doubtful_reply_is_asked_for_again_and_leaves_no_trace(desk, shape):
    run = desk.run(DOUBTFUL[shape], click(), done())

    assert (run.ending, run.job.answer, desk.window.clicks) == ("completed", "Done.", [MIDDLE])
    assert [retry.kind for retry in run.steps[0].retries] == ["invalid_tool_call"]
    assert "Your last reply was not used" in run.requests[1].words
    assert len(run.requests[2].calls) == 1


def test_asking_again_is_bounded_and_backs_off(desk):
    run = desk.run(click(0.41, 0.23))

    assert (run.ending, len(run.requests), desk.window.clicks) == ("invalid_tool_call", 5, [])
    waits = [retry.waited_ms for retry in run.retries]
    assert [100 * 2**n <= wait <= 200 * 2**n for n, wait in enumerate(waits)] == [True] * 4


@pytest.mark.parametrize("shape", PASSING)
def test_passing_trouble_is_waited_out(desk, shape):
    run = desk.run(PASSING[shape], done())

    (retry,) = run.retries
    assert run.ending == "completed"
    assert retry.kind in ("unavailable", "rate_limited") and retry.waited_ms > 0


def test_a_request_that_gets_no_reply_is_given_up_and_made_again(model_server, dialect):
    desk = FakeDesk(model_server, DESKQ_DIALECT=dialect, DESKQ_REQUEST_SECONDS=0.5)

    run = desk.run(HANG, done())

    assert (run.ending, run.retries[0].kind) == ("completed", "unavailable")


def test_retry_after_is_honoured(desk):
    run = desk.run(error(503, "busy", retry_after_ms=700, retry_after=50), done())

    first, second = run.requests
    assert second.received_at - first.replied_at > 0.7
    assert run.retries[0].waited_ms < 2_000


@pytest.mark.parametrize(
    "reply", [error(500, "tool_choice_violation", "Not so."), error(400, "novel", "Not so.")]
)
def test_a_request_that_must_change_fails_at_once_with_the_providers_message(desk, reply):
    run = desk.run(reply)

    assert (run.ending, len(run.requests)) == ("model_error", 1)
    assert "Not so." in run.job.error.message


def test_numbers_that_are_only_spelt_oddly_are_taken(desk, dialect):
    desk.run(click("500", 500.0), done())

    assert desk.window.clicks == [
        (500, 500, 1) if dialect in ("computer", "anthropic-computer") else MIDDLE
    ]


def test_only_the_first_of_several_calls_is_performed(desk, dialect):
    elsewhere, broken = ToolCall("click", GOOD.replace("500", "9")), ToolCall("click", "{")

    run = desk.run(Message(calls=[ToolCall("click", GOOD), elsewhere, broken]), done())

    assert (run.ending, desk.window.clicks) == ("completed", [MIDDLE])
    assert run.outcomes == ["done", "skipped"]
    if dialect != "computer":  # whose results are not text
        assert [result.split(":")[0] for result in run.requests[1].results] == ["Done", "Skipped"]


def test_empty_and_repeated_ids_are_replaced_and_valid_ones_kept(desk):
    replies = [Message(calls=[ToolCall("click", GOOD, each)]) for each in ("", "same", "same")]

    run = desk.run(*replies, done())

    assert (run.ending, len(desk.window.clicks)) == ("completed", 3)
    assert "same" in run.requests[2].call_ids


def test_a_lone_surrogate_in_a_reply_poisons_nothing(desk):
    run = desk.run(click(note="a\ud800"), say("b\udfff"))

    assert (run.steps[0].note, run.job.answer) == ("a\ufffd", "b\ufffd")


def test_a_model_that_repeats_itself_in_vain_is_stuck(desk):
    run = desk.run(call("move_mouse", x=300, y=300))

    assert (run.ending, len(run.steps)) == ("stuck", 6)
    assert "Try another way" in run.requests[-1].words


def test_a_secret_in_reasoning_is_not_sent_back(desk, dialect):
    thoughtful = click()
    thoughtful.reasoning = "The screen shows hunter2."

    run = desk.run(thoughtful, done(), secrets={"P": "hunter2"})

    masked, signed, encrypted = ["The screen shows {{secret.P}}."], [], [thoughtful.reasoning]
    expected = {"chat": masked, "messages": signed, "anthropic-computer": signed}.get(
        dialect, encrypted
    )
    assert (run.ending, run.requests[1].reasoning) == ("completed", expected)


def test_a_jobs_tools_narrow_what_is_offered_and_what_is_performed(desk, dialect):
    run = desk.run(call("type_text", text="no"), click(), done(), tools=["click"])

    assert set(run.requests[0].tools) == {"computer" if "computer" in dialect else "click", "done"}
    assert (run.ending, desk.window.text, desk.window.clicks) == ("completed", "", [MIDDLE])
