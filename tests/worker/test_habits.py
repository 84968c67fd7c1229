"""Replies as models really send them."""

import pytest

import deskq
from tests.support.fake_desk import FakeDesk
from tests.support.model.script import call, click, done

pytestmark = pytest.mark.quick

CLICK = {"x": 310, "y": 420, "button": "left"}
booked = []


@deskq.tool
def book(lines: list[str], memo: str, x: int) -> str:
    booked.append((lines, memo, x))
    return "booked"


@pytest.mark.parametrize("dialect", ["chat", "responses", "messages"])
@pytest.mark.parametrize(
    ("tool", "sent", "clean"),
    [
        ("click", {"x": 310.25, "y": "419.8", "button": "left"}, CLICK),
        ("click", {"x": [310, 420], "button": "LEFT"}, CLICK),
        ("click", {"x": "[310, 420]", "y": None, "button": None}, CLICK),
        ("click", {"x": 310, "y": 420}, CLICK),
        ("click_with", CLICK | {"modifiers": "ctrl"}, CLICK | {"modifiers": ["ctrl"], "count": 1}),
        ("press_keys", {"keys": '["ctrl", "j"]'}, {"keys": ["ctrl", "j"]}),
        ("press_keys", {"keys": "ctrl+j"}, {"keys": ["ctrl", "j"]}),
        ("press_keys", {"keys": "ctrl++"}, {"keys": ["ctrl", "+"]}),
        ("press_keys", {"keys": "["}, {"keys": ["["]}),
        ("type_text", {"text": '["a", "b"]'}, {"text": '["a", "b"]'}),
    ],
)
def test_what_has_one_meaning_is_taken_and_shown_clean(model_server, dialect, tool, sent, clean):
    desk = FakeDesk(model_server, DESKQ_DIALECT=dialect)

    run = desk.run(call(tool, **sent), done())

    assert (run.outcomes, run.steps[0].retries, len(desk.window.gestures)) == (["done"], [], 1)
    assert (run.steps[0].arguments, run.requests[1].calls) == (clean, [(tool, clean)])


def test_a_plugins_lists_are_unpacked_but_its_numbers_are_not_rounded(model_server):
    desk = FakeDesk(model_server, plugins=[__name__])
    given = {"lines": '["a"]', "memo": '["b"]'}

    desk.run(call("book", **given, x=310.25), call("book", **given, x=3), done())

    assert booked == [(["a"], '["b"]', 3)]


def test_a_point_off_the_grid_is_clamped_and_the_result_says_so(model_server):
    desk = FakeDesk(model_server)

    run = desk.run(click(1200, 500), click(1000, 0), done())

    assert desk.window.clicks == [(1279, 400, 1), (1279, 0, 1)]
    assert ["moved to the edge" in step.result for step in run.steps] == [True, False]
