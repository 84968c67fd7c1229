"""The agent loop."""

import time
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from deskq_schemas.actions import Action, Done
from deskq_schemas.job import Ending, Job
from deskq_schemas.step import Step, Timings
from deskq_worker.agent.budget import Budget
from deskq_worker.agent.effects import Effect, Performer
from deskq_worker.agent.gestures import Space, points_of
from deskq_worker.agent.journal import Journal
from deskq_worker.agent.progress import Progress
from deskq_worker.agent.recovery import ModelFailure
from deskq_worker.agent.thinking import Thinker, Thought
from deskq_worker.agent.transcript import Entry, Transcript, as_image
from deskq_worker.desktop.protocol import Desktop, Sight

_EXTRA_CALL = Effect("skipped", "only the first call of a turn is performed.")
_NOT_STARTED = Effect("skipped", "the job ended before it was performed.")
_INTERRUPTED = Effect("failed", "the job ended meanwhile. Part of it may have been performed.")


@dataclass
class Agent:
    job: Job
    desktop: Desktop
    journal: Journal
    thinker: Thinker
    performer: Performer
    transcript: Transcript
    budget: Budget
    progress: Progress

    async def run(self) -> Ending:
        self._show(await self._look())
        while self.progress.steps < self.job.max_steps:
            thought = await self.thinker.think(self.transcript)
            effects, sight = await self._carry_out(thought)
            if sight is None:
                return next(effect.ending for effect in effects if effect.ending)
            self.progress.check()
            self.transcript.entries.append(_entry(thought, effects))
            self._show(sight)
        return await self._out_of_steps()

    async def _carry_out(self, thought: Thought) -> tuple[list[Effect], Sight | None]:
        """The effect of each call, and the screen afterwards unless the job is over."""
        if not thought.actions:
            return await self._answer(thought)
        action, *extra = thought.actions
        effect, sight = await self._step(action, thought)
        for unperformed in extra:
            await self._note(self._new_step(unperformed), _EXTRA_CALL)
        return [effect] + [_EXTRA_CALL] * len(extra), sight

    async def _step(self, action: Action, thought: Thought) -> tuple[Effect, Sight | None]:
        step, acts = self._new_step(action, thought), self.performer.acts(action)
        effect, sight, timings = _NOT_STARTED, None, {}
        try:
            await self.journal.record(step, self.transcript.screen, acts=acts)
            effect, started = replace(_INTERRUPTED, acted=acts), time.monotonic()
            effect = await self._perform(action)
            timings["action_ms"] = round((time.monotonic() - started) * 1000, 1)
            if not effect.ending:
                sight = await self._look()
                timings["settle_ms"] = round(sight.settle_ms, 1)
                timings["capture_ms"] = round(sight.capture_ms, 1)
            if sight and effect.outcome == "done" and acts:
                remark = self.progress.remark_on(action, sight.changed)
                effect = replace(effect, detail=effect.detail + remark)
            return effect, sight
        finally:
            step = step.model_copy(update={"timings": step.timings.model_copy(update=timings)})
            self.journal.amend(_settled(step, effect), acts=effect.acted)

    async def _answer(self, thought: Thought) -> tuple[list[Effect], Sight | None]:
        """Plain text ends the job like `done`. It becomes a step only if it is turned down."""
        done = Done(summary=thought.reply.text, success=True)
        effect = await self._perform(done)
        if effect.ending:
            return [effect], None
        await self._note(self._new_step(done, thought), effect)
        return [effect], await self._look()

    async def _perform(self, action: Action) -> Effect:
        effect = await self.performer.perform(action, Space(), self.budget.excerpt.width)
        self.progress.count(effect.outcome)
        return effect

    async def _out_of_steps(self) -> Ending:
        message = f"The task was not finished within {self.job.max_steps} steps."
        try:
            thought = await self.thinker.think(self.transcript, may_call=False)
        except ModelFailure as failure:
            return Ending.failure("step_limit", f"{message} There is no summary: {failure}")
        return Ending.failure("step_limit", message, thought.reply.text or None)

    async def _look(self) -> Sight:
        sight = await self.desktop.look(self.budget.excerpt.width)
        self.journal.last_screen = sight.screenshot
        return sight

    def _show(self, sight: Sight) -> None:
        self.transcript.show(sight.screenshot, self.budget.excerpt.screenshots)

    async def _note(self, step: Step, effect: Effect) -> None:
        await self.journal.record(_settled(step, effect), self.transcript.screen, acts=False)

    def _new_step(self, action: Action, thought: Thought | None = None) -> Step:
        retries, self.journal.retries = self.journal.retries, []
        step = Step(
            number=self.journal.step_count + 1,
            attempt=self.job.attempt,
            tool=action.tool,
            arguments=action.model_dump(mode="json"),
            points=list(points_of(action, Space())),
            retries=retries,
            created_at=datetime.now(UTC),
        )
        if thought is None:
            return step
        note = thought.reply.text if thought.actions else None
        timings = Timings(model_ms=round(thought.model_ms, 1))
        return step.model_copy(
            update={"note": note or None, "usage": thought.usage, "timings": timings}
        )


def _settled(step: Step, effect: Effect) -> Step:
    return step.model_copy(update={"outcome": effect.outcome, "result": effect.result})


def _entry(thought: Thought, effects: list[Effect]) -> Entry:
    if not thought.actions:
        return Entry(thought.reply, remark=effects[0].result)
    close_up = effects[0].close_up
    results = tuple(effect.result for effect in effects)
    return Entry(thought.reply, results, close_up=as_image(close_up) if close_up else None)
