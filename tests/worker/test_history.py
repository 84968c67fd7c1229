"""A history that only grows, so that providers cache it and accept the thinking in it."""

from dataclasses import replace
from itertools import pairwise

import pytest

from deskq_schemas.usage import Usage
from deskq_worker.settings import Price
from tests.support.fake_desk import FakeDesk
from tests.support.model.cache import pieces
from tests.support.model.script import Message, Raw, ToolCall, call, click, done

pytestmark = pytest.mark.quick

ZOOM = call("zoom", start_x=0, start_y=0, end_x=100, end_y=100)
LARGE = {"DESKQ_CONTEXT_WINDOW": 200_000}


def thoughtful(message, number):
    return replace(message, text=f"Note {number}.", reasoning=f"Thought {number}.")


def cuts(requests):
    """The numbers of those that do not begin with the whole of the one before."""
    return [
        number
        for number, (earlier, later) in enumerate(
            pairwise(pieces(each.body) for each in requests), 1
        )
        if later[: len(earlier)] != earlier
    ]


@pytest.mark.parametrize("dialect", ["chat", "responses", "messages"])
def test_between_cuts_each_request_begins_with_the_whole_of_the_last(model_server, dialect):
    desk = FakeDesk(model_server, DESKQ_DIALECT=dialect, **LARGE)
    desk.window.changes = [None, "it has moved"]
    replies = [click(), click(), ZOOM, click(0.41, 0.23), *[click()] * 11]

    run = desk.run(*(thoughtful(each, n) for n, each in enumerate(replies)), done())

    assert (run.ending, run.outcomes.count("skipped"), len(run.requests)) == ("completed", 1, 16)
    assert cuts(run.requests) == [8, 15]
    assert [len(each.images) for each in run.requests[:9]] == [1, 2, 3, 5, 5, 6, 7, 8, 2]
    assert "Old screenshots are removed" in run.requests[0].system


def test_so_it_is_with_openais_computer_tool_which_has_no_zoom(model_server):
    desk = FakeDesk(model_server, DESKQ_DIALECT="computer", **LARGE)

    run = desk.run(*(thoughtful(click(), n) for n in range(12)), done())

    assert (run.ending, cuts(run.requests)) == ("completed", [8])


def test_thinking_is_sent_back_in_its_order_until_a_cut(model_server):
    desk = FakeDesk(model_server, DESKQ_DIALECT="messages", **LARGE)

    run = desk.run(*(thoughtful(click(), n) for n in range(10)), done())

    kinds = [block["type"] for block in run.requests[1].body["messages"][1]["content"]]
    assert kinds == ["thinking", "text", "thinking", "tool_use"]
    assert [len(each.reasoning) // 2 for each in run.requests] == [*range(8), 0, 1, 2]
    assert run.requests[-1].body["cache_control"] == {"type": "ephemeral"}


def test_thinking_is_left_out_after_whatever_we_had_to_change_in_its_reply(model_server):
    desk = FakeDesk(model_server, DESKQ_DIALECT="messages")
    telling = replace(click(), text="The PIN is 4711.", reasoning="Hm.")
    habitual = Message(calls=[ToolCall("click", '{"x": [1, 2]}')], reasoning="Ah.")

    run = desk.run(telling, habitual, done(), secrets={"PIN": "4711"})

    assert (run.ending, run.requests[-1].reasoning) == ("completed", ["Hm.", "Ah."])


def test_the_server_refuses_thinking_under_which_the_past_was_edited(model_server):
    desk = FakeDesk(model_server, DESKQ_DIALECT="messages")
    body = desk.run(thoughtful(click(), 1), done()).requests[1].body

    body["messages"][0]["content"][-1] = {"type": "text", "text": "(older screenshot removed)"}

    assert model_server.answer("/v1/messages", body, 0)[0].status == 400
    assert "bound to a different conversation" in model_server.broken_rules.pop()


def test_a_small_window_keeps_two_or_three_screenshots(model_server):
    run = FakeDesk(model_server).run(*[click()] * 5, done())

    assert [len(each.images) for each in run.requests] == [1, 2, 3, 2, 3, 2]


def test_a_screenshot_is_kept_to_the_area_that_the_provider_reads_unshrunk(model_server):
    desk = FakeDesk(model_server, DESKQ_IMAGE_PIXELS=640 * 400, DESKQ_COORDINATES="pixels")

    run = desk.run(click(320, 100), done())

    assert [each.screen.size for each in run.requests] == [(640, 400)] * 2
    assert desk.window.clicks == [(640, 200, 1)]


def test_writes_to_the_cache_are_counted_and_priced(model_server):
    prices = '{"scripted": {"input": 4, "cached": 1, "output": 10}}'
    desk = FakeDesk(model_server, DESKQ_DIALECT="messages", DESKQ_PRICES=prices)
    counts = {"input_tokens": 1, "cache_creation_input_tokens": 100, "cache_read_input_tokens": 10}
    ending = {"type": "tool_use", "id": "one", "name": "done", "input": {"summary": "Done."}}

    run = desk.run(Raw(200, {"content": [ending], "usage": counts}))

    assert (run.job.usage.input_tokens, run.job.usage.cache_write_tokens) == (111, 100)
    assert run.job.usage.cost == pytest.approx((4 + 100 * 5 + 10) / 1e6)
    written = Usage(input_tokens=10**6, cache_write_tokens=10**6)
    assert Price(input=4, output=10, cache_write=8).of(written) == 8
