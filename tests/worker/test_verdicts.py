"""Words alone complete no job."""

import json

import pytest

from tests.support.fake_desk import FakeDesk
from tests.support.model.script import call, click, done, say, together

pytestmark = pytest.mark.quick

WITH_FUNCTIONS = ["chat", "responses", "messages"]
WITH_COMPUTER_TOOL = ["computer", "anthropic-computer", "gemini-computer"]
NARRATION = say("Next I will open the File menu and save.")
LOST = say("I could not find the form")


@pytest.mark.parametrize("dialect", WITH_FUNCTIONS + WITH_COMPUTER_TOOL)
@pytest.mark.parametrize("work", [[], [click()]], ids=["idle", "after a click"])
def test_words_that_come_twice_are_no_verdict(model_server, dialect, work):
    run = FakeDesk(model_server, DESKQ_DIALECT=dialect).run(*work, LOST)

    assert (run.ending, run.job.answer) == ("no_verdict", LOST.text)
    assert (run.job.acted, len(run.requests)) == (bool(work), len(work) + 2)


@pytest.mark.parametrize("dialect", WITH_FUNCTIONS + WITH_COMPUTER_TOOL)
def test_a_model_that_narrates_is_asked_each_time_and_goes_on(model_server, dialect):
    desk = FakeDesk(model_server, DESKQ_DIALECT=dialect)

    run = desk.run(NARRATION, click(), NARRATION, click(), say("Saved."), done("It is saved."))

    assert (run.ending, run.job.answer, len(desk.window.clicks)) == ("completed", "It is saved.", 2)
    assert "gave no verdict" in run.requests[1].words


@pytest.mark.parametrize("dialect", WITH_FUNCTIONS)
@pytest.mark.parametrize("words", ["Saved.", "FINISHED. Saved."])
def test_a_model_that_uses_functions_must_call_done(model_server, dialect, words):
    run = FakeDesk(model_server, DESKQ_DIALECT=dialect).run(click(), say(words))

    assert run.ending == "no_verdict"


@pytest.mark.parametrize("dialect", WITH_COMPUTER_TOOL)
@pytest.mark.parametrize(
    "replies, ending, answer",
    [
        ([say("FINISHED: The total is 42.")], "completed", "The total is 42."),
        ([say("The total is 42."), say("**FINISHED**")], "completed", "The total is 42."),
        ([click(), say("UNFINISHED. It is down.")], "gave_up", "It is down."),
        ([click(), say("Saved."), say("It is saved.")], "completed", "It is saved."),
        ([say("Saved."), say("It is saved.")], "no_verdict", "It is saved."),
    ],
)
def test_a_computer_tools_model_may_end_in_words(model_server, dialect, replies, ending, answer):
    run = FakeDesk(model_server, DESKQ_DIALECT=dialect).run(*replies)

    assert (run.ending, run.job.answer, len(run.requests)) == (ending, answer, len(replies))


@pytest.mark.parametrize("order, is_masked", [("A-4711-B", True), ("A-1234-B", False)])
def test_an_output_in_which_a_secret_was_masked_says_so(model_server, order, is_masked):
    ending = done(output=json.dumps({"order": order}))

    run = FakeDesk(model_server).run(ending, secrets={"PIN": "4711"}, output_schema={})

    assert run.job.output == {"order": order.replace("4711", "{{secret.PIN}}")}
    assert ["the secret PIN" in warning for warning in run.job.warnings] == [True] * is_masked


def test_an_output_in_words_is_masked_and_stays_valid(model_server):
    reply = say('FINISHED {"total": 91234.5, "pin": 1234}')

    desk = FakeDesk(model_server, DESKQ_DIALECT="computer")
    run = desk.run(reply, secrets={"PIN": "1234"}, output_schema={"type": "object"})

    assert run.job.output == {"total": 91234.5, "pin": "{{secret.PIN}}"}


@pytest.mark.parametrize("press", [click(), call("type_text", text="a\n")], ids=["click", "enter"])
def test_done_waits_until_the_answer_to_a_send_has_been_seen(model_server, press):
    desk = FakeDesk(model_server, DESKQ_ACTIONS_PER_TURN=4)

    run = desk.run(together(press, done("Too soon.")), done("Seen."))

    assert (run.outcomes, run.job.answer) == (["done", "skipped"], "Seen.")
