"""The providers' own computer tools. test_dialects.py has what they share with the others."""

import asyncio
import json
import os
from unittest.mock import patch

import pytest

from deskq_worker.agent.conversation import prompts
from deskq_worker.agent.conversation.transcript import as_image
from deskq_worker.agent.model import Call, CallResult, Exchange, Prompt, Reply
from deskq_worker.agent.tools.plugins import load_toolbox
from deskq_worker.desktop.protocol import Clicking, Dragging, Gesture, Repeating, Scrolling, Typing
from deskq_worker.main import configure_agent
from deskq_worker.models.choice import choose
from deskq_worker.settings import WorkerSettings
from tests.support.fake_desk import FakeDesk
from tests.support.fakes import ScriptedReviewer, screenshot
from tests.support.model.members import member, members
from tests.support.model.script import Message, Raw, ToolCall, call, click, error, say

pytestmark = pytest.mark.quick

ANTHROPIC, GEMINI, OPENAI = "anthropic-computer", "gemini-computer", "computer"
FAMILIES, ALL = [ANTHROPIC, GEMINI], [ANTHROPIC, GEMINI, OPENAI]

DONE = call("done", summary="Done.", success=True)
ZOOM = call("zoom", start_x=0, start_y=0, end_x=500, end_y=500)
HERE, PATH = ((0.5, 0.25),), ((0.1, 0.1), (0.5, 0.25))
PIXELS, GRID = {"coordinate": [640, 200]}, {"x": 500, "y": 250}
SCROLL = {"scroll_direction": "down", "scroll_amount": 15, **PIXELS}
DRAG = {"start_coordinate": [128, 80], **PIXELS}

ANTHROPIC_ACTIONS = [
    (member("left_click", **PIXELS), "click", Clicking(HERE)),
    (member("right_click", **PIXELS), "click", Clicking(HERE, button="right")),
    (member("middle_click", **PIXELS), "click", Clicking(HERE, button="middle")),
    (member("double_click", **PIXELS), "double_click", Clicking(HERE, count=2)),
    (member("triple_click", **PIXELS), "click_with", Clicking(HERE, count=3)),
    (
        member("left_click", text="ctrl+alt", **PIXELS),
        "click_with",
        Clicking(HERE, ("ctrl", "alt")),
    ),
    (member("mouse_move", **PIXELS), "move_mouse", Gesture(HERE)),
    (member("scroll", **SCROLL), "scroll", Scrolling(HERE, down=15)),
    (member("scroll", text="ctrl", **SCROLL), "scroll", Scrolling(HERE, ("ctrl",), down=15)),
    (member("left_click_drag", **DRAG), "drag", Dragging(PATH)),
    (member("left_click_drag", text="shift", **DRAG), "drag", Dragging(PATH, ("shift",))),
    (member("type", text="Zoë"), "type_text", Typing(text="Zoë")),
    (member("key", text="ctrl++"), "press_keys", Gesture(keys=("ctrl", "+"))),
    (member("key", text="Down", repeat=12), "press_keys", Repeating(keys=("Down",), times=12)),
    (member("wait", duration=0), "wait", None),
    (member("zoom", region=[128, 80, 640, 200]), "zoom", None),
    (member("screenshot"), "screenshot", None),
]
GEMINI_ACTIONS = [
    (member("click", intent="Open it.", **GRID), "click", Clicking(HERE)),
    (member("right_click", **GRID), "click", Clicking(HERE, button="right")),
    (member("middle_click", **GRID), "click", Clicking(HERE, button="middle")),
    (member("double_click", **GRID), "double_click", Clicking(HERE, count=2)),
    (member("triple_click", **GRID), "click_with", Clicking(HERE, count=3)),
    (member("move", **GRID), "move_mouse", Gesture(HERE)),
    (member("scroll", direction="up", **GRID), "scroll", Scrolling(HERE, down=-3)),
    (
        member("scroll", direction="right", magnitude_in_pixels=790, **GRID),
        "scroll",
        Scrolling(HERE, right=8),
    ),
    (
        member("drag_and_drop", start_x=100, start_y=100, end_x=500, end_y=250),
        "drag",
        Dragging(PATH),
    ),
    (member("type", text="Zoë"), "type_text", Typing(text="Zoë")),
    (member("type", text="Zoë", press_enter=True), "type_text", Typing(text="Zoë\n")),
    (member("press_key", key="Enter"), "press_keys", Gesture(keys=("Enter",))),
    (member("hotkey", keys=["Control", "s"]), "press_keys", Gesture(keys=("Control", "s"))),
    (member("wait", seconds=0), "wait", None),
    (member("take_screenshot"), "screenshot", None),
]


@pytest.fixture
def desk(model_server, dialect):
    return FakeDesk(model_server, DESKQ_DIALECT=dialect, DESKQ_ACTIONS_PER_TURN=4)


def together(*replies, **more):
    return Message(calls=[each for reply in replies for each in reply.calls], **more)


@pytest.mark.parametrize(
    ("dialect", "asked", "tool", "gesture"),
    [(ANTHROPIC, *each) for each in ANTHROPIC_ACTIONS]
    + [(GEMINI, *each) for each in GEMINI_ACTIONS],
)
def test_an_action_is_performed_as_ours_and_comes_back_as_it_was_written(
    desk, asked, tool, gesture
):
    run = desk.run(members(asked), DONE)

    assert (run.steps[0].tool, run.outcomes) == (tool, ["done"])
    assert desk.window.gestures == ([gesture] if gesture else [])
    assert run.requests[1].calls == [(asked.tool.partition(":")[2], json.loads(asked.arguments))]


@pytest.mark.parametrize(
    ("dialect", "asked", "problem"),
    [
        (ANTHROPIC, member("left_mouse_down"), "no action 'left_mouse_down'"),
        (ANTHROPIC, member("hold_key", text="a", duration=1), "no action 'hold_key'"),
        (ANTHROPIC, member("left_click"), "coordinate"),
        (ANTHROPIC, member("scroll", **SCROLL | {"scroll_amount": 51}), "scroll_amount"),
        (ANTHROPIC, member("key", text="a", repeat=0), "repeat"),
        (GEMINI, member("key_down", key="a"), "no action 'key_down'"),
        (GEMINI, member("navigate", url="https://example.invalid"), "no action 'navigate'"),
        (GEMINI, member("type", text="a", **GRID), "x"),
        (GEMINI, member("wait", seconds=301), "seconds"),
    ],
)
def test_what_cannot_be_done_exactly_is_not_done_and_the_model_is_told(desk, asked, problem):
    run = desk.run(members(asked), DONE)

    assert (desk.window.gestures, run.steps) == ([], [])
    assert problem in run.requests[1].texts[-1].partition("nothing was performed")[2]


@pytest.mark.parametrize(
    ("dialect", "offered"),
    [(ANTHROPIC, ["key", "screenshot"]), (GEMINI, ["hotkey", "press_key", "take_screenshot"])],
)
def test_only_the_members_that_a_job_allows_are_offered(desk, offered):
    run = desk.run(click(), DONE, tools=["press_keys"])

    assert run.requests[0].tools["computer"] == offered
    assert (run.outcomes, desk.window.gestures) == (["refused"], [])


@pytest.mark.parametrize("dialect", FAMILIES)
def test_a_plugin_may_have_the_name_of_a_member(model_server, dialect, tmp_path):
    name = "key" if dialect == ANTHROPIC else "move"
    plugin = tmp_path / f"named_{name}.py"
    plugin.write_text(f"import deskq\n@deskq.tool\ndef {name}() -> str:\n  'Ours.'\n  return 'Hi'")
    desk = FakeDesk(model_server, [str(plugin)], DESKQ_DIALECT=dialect)

    run = desk.run(call(name), DONE)

    assert (run.requests[1].results, desk.window.gestures) == (["Done: Hi"], [])


@pytest.mark.parametrize("dialect", FAMILIES)
def test_a_secret_is_typed_and_never_sent_back(desk):
    typed = [call("type_text", text=text) for text in ("{{secret.P}}", "hunter2")]

    run = desk.run(*typed, DONE, secrets={"P": "hunter2"})

    assert desk.window.text == "hunter2" * 2
    assert "hunter2" not in str([run.requests[-1].body, run.steps])


@pytest.mark.parametrize("dialect", FAMILIES)
@pytest.mark.parametrize("second", [click(9, 9), call("read_clipboard")], ids=["input", "function"])
def test_several_calls_each_get_a_result_and_share_one_screenshot(desk, second):
    run = desk.run(together(click(), second, call("press_keys", keys=["warp"]), ZOOM), DONE)

    assert run.outcomes == ["done", "done", "failed", "skipped"]
    assert [run.requests[1].words.count(word) for word in ("Done:", "Failed:", "Skipped:")] == [
        2,
        1,
        1,
    ]
    assert len(run.requests[1].images) == 2


@pytest.mark.parametrize("dialect", ["computer"])
def test_openais_tool_gets_no_picture_but_the_screen(desk):
    run = desk.run(together(click(), call("read_clipboard")), call("read_clipboard"), click(), DONE)

    assert (run.outcomes, "zoom" in run.requests[0].tools) == (["done"] * 4, False)


@pytest.mark.parametrize("dialect", FAMILIES)
def test_a_close_up_and_the_screen_both_follow_a_turn_that_acts_and_zooms(desk):
    run = desk.run(together(click(), ZOOM), DONE)

    assert len(run.requests[1].calls) == 2
    assert sorted(image.width for image in run.requests[1].images[-2:]) == [320, 1280]


@pytest.mark.parametrize("dialect", [ANTHROPIC])
def test_the_results_of_zoom_and_screenshot_hold_their_own_pictures(desk):
    run = desk.run(together(ZOOM, members(member("screenshot"))), DONE)

    results = run.requests[1].body["messages"][-1]["content"]
    assert [[block["type"] for block in each["content"]] for each in results] == [
        ["text", "image"]
    ] * 2
    assert [image.width for image in run.requests[1].images[-2:]] == [320, 1280]


@pytest.mark.parametrize("dialect", [GEMINI, OPENAI])
@pytest.mark.parametrize("verdict", ["approve", "refuse"])
def test_a_safety_check_is_acknowledged_only_with_a_persons_approval(desk, verdict):
    desk.reviewer = ScriptedReviewer(verdict)

    run = desk.run(together(click(), safety_check="It buys something."), DONE)

    (query,), is_approved = desk.reviewer.queries, verdict == "approve"
    assert (query.kind, query.message) == ("safety_check", "It buys something.")
    assert (run.ending, len(desk.window.clicks)) == ("completed", is_approved)
    assert ("acknowledge" in str(run.requests[1].body)) == is_approved
    assert ("the user said no" in run.requests[1].words) != is_approved


@pytest.mark.parametrize("dialect", [GEMINI])
@pytest.mark.parametrize(
    ("decision", "queries", "ending"),
    [("regular", 0, "completed"), ("novel", 1, "completed"), ("blocked", 0, "model_error")],
)
def test_geminis_other_safety_decisions(desk, decision, queries, ending):
    desk.reviewer = ScriptedReviewer("approve")

    run = desk.run(members(member("click", safety_decision={"decision": decision}, **GRID)), DONE)

    assert (len(desk.reviewer.queries), run.ending) == (queries, ending)
    assert len(desk.window.clicks) == (ending == "completed")


@pytest.mark.parametrize("dialect", [GEMINI])
def test_geminis_intent_is_the_steps_note(desk):
    run = desk.run(members(member("click", intent="Open it.", **GRID)), DONE)

    assert (run.steps[0].note, run.requests[1].notes) == ("Open it.", [])


@pytest.mark.parametrize("dialect", [GEMINI])
@pytest.mark.parametrize(
    ("body", "ending"),
    [
        ({"candidates": [{"finishReason": "MALFORMED_FUNCTION_CALL"}]}, "completed"),
        ({"candidates": [{"finishReason": "SAFETY"}]}, "model_error"),
        ({"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}}, "model_error"),
    ],
)
def test_geminis_replies_without_content(desk, body, ending):
    assert desk.run(Raw(200, body), DONE).ending == ending


@pytest.mark.parametrize("is_named", [True, False])
@pytest.mark.parametrize(
    ("provider", "address", "in_pixels"),
    [
        ("anthropic", "https://api.anthropic.com", True),
        ("gemini", "https://generativelanguage.googleapis.com/v1beta", False),
    ],
)
def test_a_preset_gives_the_address_and_the_key(provider, address, in_pixels, is_named):
    environment = {
        "DESKQ_DIALECT": f"{provider}-computer",
        "DESKQ_COORDINATES": "grid" if in_pixels else "pixels",
        "OPENAI_API_KEY": "another's",
        f"{provider.upper()}_API_KEY": "its own",
        **({"DESKQ_PROVIDER": provider} if is_named else {"DESKQ_MODEL": "tuned"}),
    }
    with patch.dict(os.environ, environment, clear=True):
        config = configure_agent(choose(WorkerSettings()).settings, load_toolbox(), True)

    client = config.model.endpoint._client  # nothing is sent
    assert (str(client.base_url).rstrip("/"), client.api_key) == (address, "its own")
    assert config.in_pixels == in_pixels


@pytest.mark.parametrize("dialect", ALL)
def test_a_history_that_the_provider_did_not_write_is_accepted(desk, model_server, dialect):
    config = configure_agent(desk._settings, desk._toolbox, True)
    view, done = (prompts.SCREEN_NOW, as_image(screenshot())), (CallResult("Done.", ("done",)),)
    looking = {ANTHROPIC: {"screenshot": {}}, GEMINI: {"take_screenshot": {}}}
    look = Call("one", "computer", json.dumps(looking.get(dialect, [{"type": "screenshot"}])))
    turns = (
        Exchange(Reply(calls=(look,)), done, (prompts.SCREENSHOT_REMOVED,)),
        Exchange(Reply("Reading.", (Call("two", "read_clipboard", "{}"),)), done, view),
        Exchange(Reply("That is all."), (), (*view, "Is it?")),
    )
    task = model_server.script(say("Yes."))

    async def ask():
        prompt = Prompt("scripted", "Act.", (task,), turns, config.toolbox.specs, may_call=False)
        try:
            return await config.model.ask(prompt)
        finally:
            await config.model.close()

    assert asyncio.run(ask()).text == "Yes."
    (seen,) = model_server.requests[task]
    assert (seen.notes, seen.texts[-1]) == (["Reading.", "That is all."], "Is it?")


@pytest.mark.parametrize("dialect", FAMILIES)
def test_thirty_steps_with_a_skip_a_zoom_a_retry_and_a_cut(model_server, dialect):
    desk = FakeDesk(model_server, DESKQ_DIALECT=dialect, DESKQ_SCREENSHOTS_KEPT=8)
    desk.window.changes = [None, None, "a window opened"]
    clicks = [together(click(n, 500), text="Next.", reasoning=f"thought {n}") for n in range(29)]
    trouble = [ZOOM, Message(calls=[ToolCall("teleport", "{}")]), error(503, "busy")]

    run = desk.run(*clicks[:11], *trouble, *clicks[11:], DONE, max_steps=30)

    assert (run.ending, len(desk.window.clicks)) == ("completed", 28)
    assert (run.outcomes.count("done"), run.outcomes[2]) == (29, "skipped")
    pairs = list(zip(run.requests, run.requests[1:], strict=False))
    cuts = [len(later.images) < len(earlier.images) for earlier, later in pairs]
    assert 0 < sum(cuts) < 6
    for (earlier, later), is_cut in zip(pairs, cuts, strict=True):
        assert is_cut or _history(later).startswith(_history(earlier).rstrip("]}"))


def _history(seen):
    return json.dumps(seen.body.get("messages") or seen.body.get("contents") or seen.body["input"])
