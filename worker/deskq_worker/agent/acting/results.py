"""The ways in which an action can turn out. Each says truthfully what was performed."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

from deskq_schemas.actions import Action
from deskq_schemas.decision import Decision
from deskq_schemas.step import Outcome
from deskq_worker.agent.turn import Result, Space

SURPLUS = Result("skipped", "a turn cannot hold this many calls.")
REST_OF_TURN = Result("skipped", "an earlier action of this turn did not go as planned.")
UNSEEN_ANSWER = Result("skipped", "you have not seen how the last action was answered. Look first.")
OUT_OF_STEPS = Result("skipped", "there are no steps left.")
NOT_STARTED = Result("skipped", "the job ended before it was performed.")
INTERRUPTED = Result("failed", "the job ended meanwhile. Part of it may have been performed.")
TAKEN_OVER = Result("skipped", "a person is taking over the desktop. Nothing was performed.")
NOT_HANDED_BACK = Result("failed", "the job ended while a person had the desktop.", acted=True)

_QUOTED_CHARACTERS = 40


def performed(action: Action, space: Space) -> Result:
    result = Result("done", f"{action.tool}.", is_routine=True, acted=True)
    if space.holds(action):
        return result
    bounds = f"x runs from 0 to {space.width}, and y from 0 to {space.height}"
    return with_remark(
        result, f"A point was off the screen, so it was moved to the edge: {bounds}."
    )


def not_allowed(action: Action) -> Result:
    return Result("refused", f"this job does not allow {action.tool}.")


def out_of_date(reason: str) -> Result:
    return Result("skipped", f"{reason}. Nothing was performed; look again.")


def impossible(reason: str) -> Result:
    return Result("failed", f"{reason}. Nothing was performed.")


def partly_performed(reason: str) -> Result:
    return Result("failed", f"{reason}. Part of it was performed.", acted=True)


def partly_typed(result: Result, text: str, typed: int) -> Result:
    rest = text[typed : typed + _QUOTED_CHARACTERS]
    extent = f"Only the first {typed} of {len(text)} characters were typed, not from {rest!r} on."
    return replace(with_remark(result, extent), acted=True)


def with_readings(result: Result, differences: str | None, remarks: Sequence[str]) -> Result:
    """A difference fails the action that has brought it to light."""
    if differences and result.outcome == "done" and result.acted:
        detail = f"the input was sent, but a value is not as it was meant. {differences}"
        result = replace(result, outcome="failed", detail=detail, is_routine=False)
    elif differences:
        result = with_remark(result, differences)
    return reduce(with_remark, remarks, result)


def led_off_site(result: Result, refusal: str) -> Result:
    if not (result.outcome == "done" and result.acted):
        return with_remark(result, refusal)
    detail = f"the input was sent, but led to a page that this job may not open. {refusal}"
    return replace(result, outcome="refused", detail=detail, is_routine=False)


def decided(decision: Decision) -> Result:
    """Of an action that a person answered or refused."""
    if decision.decision == "answer":
        return Result("done", f"the user answers: {decision.message}")
    refusal = Result("refused", "the user said no. Nothing was performed; try another way or stop.")
    return with_message(refusal, decision)


def handed_back(decision: Decision) -> Result:
    outcome: Outcome = "refused" if decision.decision == "refuse" else "done"
    result = Result(outcome, "a person had the desktop.", acted=True)
    return with_message(result, decision)


def with_message(result: Result, decision: Decision | None) -> Result:
    if not (decision and decision.message):
        return result
    return with_remark(result, f"The user adds: {decision.message}")


def with_remark(result: Result, remark: str) -> Result:
    return replace(result, remarks=(*result.remarks, remark), is_routine=False)
