"""The loop and the executor, on a fake desktop and with a scripted policy."""

from datetime import datetime

import pytest

import deskq
from deskq_schemas.actions import Click, Done, PressKeys, TypeText, Zoom
from deskq_worker.desktop.protocol import Guard, PartlyPerformed
from tests.support.fake_desk import FakeDesk
from tests.support.fakes import ScriptedPolicy, ScriptedReviewer
from tests.support.model.script import call, click, done, say, together

pytestmark = pytest.mark.quick

CLICK = Click(x=500, y=500, button="left")
DONE = Done(summary="Done.")
ZOOM = Zoom(start_x=0, start_y=0, end_x=100, end_y=100)
booked = []


@deskq.tool
def book(invoice: str, output: str = "") -> str:
    booked.append((invoice, output))
    return "booked"


@pytest.fixture
def desk(model_server):
    booked.clear()
    return FakeDesk(model_server, plugins=[__name__])


@pytest.mark.parametrize("source", ["model", "replay", "person"])
def test_any_policy_acts_through_the_same_steps(desk, source):
    policy = ScriptedPolicy([CLICK, TypeText(text="a")], [DONE], source=source)

    run = desk.run(policy=policy)

    assert (run.ending, desk.window.clicks, desk.window.text) == ("completed", [(640, 400, 1)], "a")
    assert [(step.source, step.outcome) for step in run.all_steps] == [(source, "done")] * 3
    assert [(result.acted, result.changed) for result in policy.heard[0]] == [(True, True)] * 2
    assert policy.screens[0] != policy.screens[1]


def test_any_action_of_a_turn_can_end_the_job(desk):
    run = desk.run(policy=ScriptedPolicy([TypeText(text="a"), DONE, CLICK]))

    assert (run.ending, run.job.answer, len(desk.window.gestures)) == ("completed", "Done.", 1)


def test_any_action_of_a_turn_can_return_a_close_up(desk):
    desk.run(policy=(policy := ScriptedPolicy([CLICK, ZOOM, CLICK], [DONE])))

    assert [bool(result.close_up) for result in policy.heard[0]] == [False, True, False]


def test_each_action_has_its_guard_and_a_stale_one_stops_the_rest(desk):
    desk.window.changes = [None, "it has moved"]

    run = desk.run(policy=ScriptedPolicy([CLICK] * 3, [DONE]))

    assert (run.outcomes, len(desk.window.clicks)) == (["done", "skipped", "skipped"], 1)
    assert desk.window.guards == [Guard.SURROUNDINGS, Guard.ECHO, Guard.WHOLE_SCREEN]
    assert desk.log.acts == [True, False, False, False]


def test_a_failed_action_stops_the_rest(desk):
    run = desk.run(policy=ScriptedPolicy([PressKeys(keys=["warp"]), CLICK], [DONE]))

    assert (run.outcomes[:2], desk.window.gestures) == (["failed", "skipped"], [])


def test_a_turn_stops_at_the_step_limit(desk):
    run = desk.run(policy=ScriptedPolicy([CLICK] * 3), max_steps=2)

    assert (run.ending, run.job.answer) == ("step_limit", "So far so good.")
    assert (run.outcomes, len(desk.window.clicks)) == (["done", "done", "skipped"], 2)


def test_each_action_of_a_turn_is_approved_by_itself(desk):
    desk.reviewer = ScriptedReviewer("approve", "refuse")

    run = desk.run(policy=ScriptedPolicy([CLICK] * 3, [DONE]), approval="each")

    assert (run.outcomes, len(desk.window.clicks)) == (["done", "refused", "skipped"], 1)


def test_a_jobs_tools_bind_every_policy(desk):
    policy = ScriptedPolicy([TypeText(text="no")], [DONE], source="replay")

    run = desk.run(policy=policy, tools=["click"])

    assert (run.outcomes[0], run.job.acted, desk.window.gestures) == ("refused", False, [])


def test_a_target_that_never_holds_still_ends_the_job(desk):
    desk.window.changes = ["it has moved"] * 20

    run = desk.run(policy=ScriptedPolicy([CLICK]))

    assert (run.ending, desk.window.gestures) == ("stuck", [])
    assert desk.window.guards == [Guard.SURROUNDINGS] * 3 + [Guard.TARGET] * 9


@pytest.mark.parametrize(
    "actions",
    [
        [Click(x=500 + n % 2 + n // 5, y=500, button="left") for n in range(20)],
        [Click(x=200 + n % 2 * 500, y=500, button="left") for n in range(20)],
        [PressKeys(keys=["warp"])] * 20,
    ],
    ids=["nearly the same place", "two places in turn", "a refused key"],
)
def test_going_round_in_circles_is_warned_of_and_then_ended(desk, actions):
    desk.window.is_inert = True

    run = desk.run(policy=ScriptedPolicy(*([action] for action in actions)))

    assert (run.ending, len(run.steps) <= 7) == ("stuck", True)
    assert "Try another way" in run.steps[3].result


def test_trying_other_places_is_not_going_round_in_circles(desk):
    desk.window.is_inert = True
    clicks = [[Click(x=500, y=n * 25, button="left")] for n in range(10)]

    assert desk.run(policy=ScriptedPolicy(*clicks, [DONE])).ending == "completed"


@pytest.mark.parametrize(
    ("sent", "told"),
    [
        (1, "first 1 of 19 characters were typed, not from 'd {{secret.PIN}}\\nb' on"),
        (5, "first 3 of 19 characters were typed, not from '{{secret.PIN}}\\nb' on"),
        (7, "first 17 of 19 characters were typed, not from '\\nb' on"),
    ],
)
def test_a_text_that_is_cut_short_is_counted_as_it_was_written(desk, sent, told):
    stop = PartlyPerformed("a dialog has opened")
    stop.typed, desk.window.mishaps = sent, [stop]
    policy = ScriptedPolicy([TypeText(text="id {{secret.PIN}}\nb")], [DONE])

    run = desk.run(policy=policy, secrets={"PIN": "2024"})

    assert (run.outcomes[0], run.job.acted) == ("failed", True)
    assert told in run.steps[0].result


def test_actions_are_performed_as_written_though_they_hold_a_secret_by_chance(desk):
    run = desk.run(
        call("book", invoice="INV-2024-7", output='["2024"]'),
        call("type_text", text="INV-2024-7 left"),
        call("click", x=1, y=1, button="left"),
        call("done", summary="Booked INV-2024-7.", success=True),
        secrets={"PIN": "2024", "WORD": "left"},
    )

    assert (booked, desk.window.text) == ([("INV-2024-7", '["2024"]')], "INV-2024-7 left")
    assert (len(desk.window.clicks), run.job.answer) == (1, "Booked INV-{{secret.PIN}}-7.")
    recorded = [step.model_dump(exclude={"created_at", "timings", "usage"}) for step in run.steps]
    assert "2024" not in f"{recorded} {run.requests[-1].calls}"


def test_a_plugin_is_not_called_once_the_lease_may_have_run_out(desk):
    desk.log.may_act = False

    run = desk.run(call("book", invoice="INV-1", output=""), done("Sorry."))

    assert (booked, run.outcomes, run.job.acted) == ([], ["skipped"], False)


def test_work_that_the_last_step_finished_is_completed_with_its_output(desk):
    ending = call("done", summary="Saved.", success=True, output='{"total": 3}')

    run = desk.run(click(), ending, max_steps=1, output_schema={"type": "object"})

    assert (run.ending, run.job.output, len(run.requests)) == ("completed", {"total": 3}, 2)


def test_a_summary_at_the_step_limit_is_no_success(desk):
    run = desk.run(click(), say("Half of it is in."), max_steps=1)

    assert (run.ending, run.job.answer) == ("step_limit", "Half of it is in.")


def test_the_model_is_told_the_date_what_was_launched_and_its_last_steps(desk):
    run = desk.run(click(), click(), done(), max_steps=6, launch=["editor"])

    first, second = (request.words for request in run.requests[:2])
    assert f"{datetime.now():%Y-%m-%d}" in first and "opened for you: editor" in first
    assert ("Steps left" in first, "Steps left: 5" in second) == (False, True)


@pytest.mark.parametrize(
    "dialect",
    ["chat", "responses", "computer", "messages", "anthropic-computer", "gemini-computer"],
)
def test_the_calls_of_a_reply_are_performed_in_order_in_every_dialect(model_server, dialect):
    desk = FakeDesk(model_server, DESKQ_DIALECT=dialect, DESKQ_ACTIONS_PER_TURN=3)

    run = desk.run(together(*(call("type_text", text=text) for text in "abcd")), done())

    assert (desk.window.text, run.outcomes) == ("abc", ["done"] * 3 + ["skipped"])
    assert len(run.requests[1].images) == (1 if dialect == "computer" else 2)
