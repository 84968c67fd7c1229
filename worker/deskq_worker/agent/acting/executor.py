"""Takes a turn's actions in order, whoever proposed them. For each: guard, approval, record,
perform, settle, read back, and record the outcome."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from deskq_schemas.actions import Action, Done, FillField, TakeOver, TypeText
from deskq_schemas.step import Step, Target, Timings
from deskq_worker.agent.acting import results
from deskq_worker.agent.acting.approvals import Approvals
from deskq_worker.agent.acting.evidence import Evidence
from deskq_worker.agent.acting.gestures import acts, gesture_for
from deskq_worker.agent.acting.non_input import NonInputActions
from deskq_worker.agent.acting.operator import Aim, Operator
from deskq_worker.agent.acting.progress import Progress
from deskq_worker.agent.acting.step_log import StepLog
from deskq_worker.agent.checking.read_back import ReadBack
from deskq_worker.agent.meter import Meter
from deskq_worker.agent.secrets import Secrets
from deskq_worker.agent.turn import Person, Proposal, Result, Turn
from deskq_worker.desktop.protocol import Desktop, Edges, Guard, Impossible, NotPerformed


@dataclass(frozen=True)
class Executor:
    desktop: Desktop
    log: StepLog
    meter: Meter
    progress: Progress
    allows: Callable[[Action], bool]
    approvals: Approvals
    operator: Operator
    non_input: NonInputActions
    read_back: ReadBack
    secrets: Secrets
    evidence: Evidence
    person: Person | None = None

    async def take(self, turn: Turn, guard: Guard) -> list[Result]:
        """`guard` is the first action's. The rest are planned on a screen that it will change."""
        guard = turn.guard or guard
        self.evidence.begin_turn(turn)
        if not turn.proposals:
            self.progress.note_empty_turn()
        elif turn.is_plain_answer:
            return [await self._answer(turn, guard)]
        elif self.person and isinstance(turn.proposals[0].action, TakeOver):
            return [await self._lend_desktop(self.person, turn)]
        taken: list[Result] = []
        for proposal in turn.proposals:
            if taken and taken[-1].outcome != "done":
                result = await self._pass_over(proposal.action, turn, results.REST_OF_TURN)
            elif _is_finish(proposal.action) and any(each.sent for each in taken):
                result = await self._pass_over(proposal.action, turn, results.UNSEEN_ANSWER)
            elif self.progress.steps_left <= 0 and not _is_free(proposal):
                result = await self._pass_over(proposal.action, turn, results.OUT_OF_STEPS)
            else:
                result = await self._step(proposal, turn, guard)
            taken.append(result)
            self.progress.steps_left += proposal.is_continuation and result.outcome != "skipped"
            if result.ending:
                return taken
            turn, guard = replace(turn, note=None), Guard.ECHO
        return taken + [await self._pass_over(each, turn, results.SURPLUS) for each in turn.surplus]

    async def _step(self, proposal: Proposal, turn: Turn, guard: Guard) -> Result:
        action, query = proposal.action, self.approvals.query_for(proposal)
        if obstacle := await self._obstacle(action, turn, guard, is_asked_about=bool(query)):
            return await self._pass_over(action, turn, self.progress.note(action, turn, obstacle))
        aim = await self.operator.aim(action, turn.space, turn.foreseen)
        step = self._new_step(action, turn, self.operator.target(aim))
        result, decision = results.NOT_STARTED, None
        timings: dict[str, float] = {}
        try:
            if query:
                with _timed(timings, "person_ms"):
                    decision = await self.approvals.decide(query, step, turn, guard)
                step = step.model_copy(update={"decision": decision.decision})
                if decision.decision != "approve":
                    return (result := self.progress.note(action, turn, results.decided(decision)))
                aim = await self.operator.aim(action, turn.space)  # a person may take minutes
            await self.log.record(step, turn.screen, acts=acts(action))
            result = replace(results.INTERRUPTED, acted=acts(action))
            with _timed(timings, "action_ms"):
                result = await self._perform(action, turn, guard, aim)
            if not result.ending:
                result = await self._settle(result, proposal, turn, timings)
            if await self.evidence.after_step(result.screen):
                step = step.model_copy(update={"sent": True})
            result = self.progress.note(action, turn, result)
            return (result := results.with_message(result, decision))
        finally:
            self._amend(step, result, timings)

    async def _obstacle(
        self, action: Action, turn: Turn, guard: Guard, *, is_asked_about: bool
    ) -> Result | None:
        if not (self.allows(action) or (turn.source == "replay" and self.allows(_typing(action)))):
            return results.not_allowed(action)
        if self._is_wanted_by_person():
            return results.TAKEN_OVER
        # Nobody is asked to approve an action that would be skipped anyway.
        if is_asked_about and acts(action):
            reason = await self.desktop.moved_on(turn.space.points(action), guard)
            return results.out_of_date(reason) if reason else None
        return None

    def _is_wanted_by_person(self) -> bool:
        return bool(self.person and self.person.wants_desktop.is_set())

    async def _lend_desktop(self, person: Person, turn: Turn) -> Result:
        """It is one step, and none of `max_steps`."""
        step, result = self._new_step(TakeOver(), turn), results.NOT_HANDED_BACK
        timings: dict[str, float] = {}
        try:
            with _timed(timings, "person_ms"):
                decision = await person.use_desktop(step, turn.screen)
            step = step.model_copy(update={"decision": decision.decision})
            self.progress.note_takeover()
            await self.read_back.note_takeover()
            return (result := results.handed_back(decision))
        finally:
            self._amend(step, result, timings)

    async def _perform(self, action: Action, turn: Turn, guard: Guard, aim: Aim) -> Result:
        if gesture_for(action, turn.space):
            return await self.operator.perform(self.log.step_count, action, turn.space, aim, guard)
        try:
            return await self.non_input.perform(action, turn, guard)
        except NotPerformed as reason:
            return results.out_of_date(str(reason))
        except Impossible as reason:
            return results.impossible(str(reason))

    async def _settle(
        self, result: Result, proposal: Proposal, turn: Turn, timings: dict[str, float]
    ) -> Result:
        if (foreseen := turn.foreseen) and result.outcome == "done":
            if not foreseen.await_answer:
                return await self._reviewed(replace(result, screen=turn.screen), (), result.sent)
            with _timed(timings, "settle_ms"):
                has_come = await foreseen.await_answer()
            if has_come and not foreseen.may_store:
                await self.desktop.note_arrival()
        if proposal is turn.proposals[-1] or result.outcome != "done":
            sight = await self.desktop.look(turn.width, turn.awaited if result.acted else None)
            reaction, screen = sight.reaction, sight.screenshot
            result = replace(result, screen=screen, snapshot=screen.snapshot)
        else:
            reaction = await self.desktop.settle()
            result = replace(result, snapshot=reaction.snapshot)
        timings["settle_ms"] = round(timings.get("settle_ms", 0) + reaction.settle_ms, 1)
        timings["capture_ms"] = round(reaction.capture_ms, 1)
        was_input = result.outcome == "done" and gesture_for(proposal.action, turn.space)
        result = replace(result, changed=reaction.changed) if was_input and not foreseen else result
        return await self._reviewed(result, reaction.changes)

    async def _reviewed(
        self, result: Result, changes: Sequence[Edges], reads_again: bool = True
    ) -> Result:
        """Whatever is not read again here still is before anything is sent."""
        remarks: list[str] = []
        if reads_again:
            refusal, remarks = await self.read_back.review(changes, bool(result.screen))
            result = results.led_off_site(result, refusal) if refusal else result
        return results.with_readings(result, self.read_back.new_differences(), remarks)

    async def _answer(self, turn: Turn, guard: Guard) -> Result:
        done = turn.proposals[0].action
        result = await self._perform(done, turn, guard, Aim())
        if result.ending:
            return result
        result = await self._settle(result, turn.proposals[0], turn, {})
        return await self._pass_over(done, turn, self.progress.note(done, turn, result))

    async def _pass_over(self, action: Action, turn: Turn, result: Result) -> Result:
        """Record an action that is not performed."""
        step = _with_result(self._new_step(action, turn), result)
        await self.log.record(step, turn.screen, acts=False)
        if result.outcome == "skipped":
            await self.operator.note_left_out(step.number, action, turn.space)
        return result

    def _amend(self, step: Step, result: Result, timings: dict[str, float]) -> None:
        step = step.model_copy(update={"timings": step.timings.model_copy(update=timings)})
        self.log.amend(_with_result(step, result), acts=result.acted)

    def _new_step(self, action: Action, turn: Turn, target: Target | None = None) -> Step:
        effort, arguments = self.meter.take(), action.model_dump(mode="json", exclude_none=True)
        return Step(
            number=self.log.step_count + 1,
            attempt=self.log.attempt,
            source=turn.source,
            tool=action.tool,
            arguments=self.secrets.hide_in_arguments(arguments),
            points=list(turn.space.points(action)),
            target=target,
            note=turn.note,
            retries=effort.retries,
            usage=effort.usage,
            timings=Timings(model_ms=round(effort.model_ms, 1)),
            created_at=datetime.now(UTC),
        )


def _typing(action: Action) -> Action:
    """A recipe fills a field that a model without fill_field has typed in."""
    return TypeText(text=action.text) if isinstance(action, FillField) else action


def _is_finish(action: Action) -> bool:
    return isinstance(action, Done) and action.success


def _is_free(proposal: Proposal) -> bool:
    return proposal.is_continuation or isinstance(proposal.action, Done)


@contextmanager
def _timed(timings: dict[str, float], name: str) -> Iterator[None]:
    started = time.monotonic()
    try:
        yield
    finally:
        timings[name] = round((time.monotonic() - started) * 1000, 1)


def _with_result(step: Step, result: Result) -> Step:
    return step.model_copy(update={"outcome": result.outcome, "result": result.words})
