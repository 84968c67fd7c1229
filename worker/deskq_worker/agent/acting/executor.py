"""Takes one step: records it, performs it, sees what it did, and records that."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from deskq_schemas.actions import Action, Done
from deskq_schemas.job import Job
from deskq_schemas.step import Step, Timings
from deskq_worker.agent.acting.approvals import Supervision, in_place_of_action, with_message
from deskq_worker.agent.acting.gestures import Space, gesture_for, points_of
from deskq_worker.agent.acting.progress import Progress
from deskq_worker.agent.conversation.asking import Thought
from deskq_worker.agent.conversation.budget import Budget
from deskq_worker.agent.conversation.transcript import Transcript
from deskq_worker.agent.effects import Context, Effect, Performer, acts, stale_because
from deskq_worker.agent.journal import Journal
from deskq_worker.desktop.protocol import Desktop, Reaction, Screenshot, Scrutiny, Sight

_NOT_STARTED = Effect("skipped", "the job ended before it was performed.")
_INTERRUPTED = Effect("failed", "the job ended meanwhile. Part of it may have been performed.")


@dataclass
class Stepper:
    job: Job
    desktop: Desktop
    journal: Journal
    performer: Performer
    supervision: Supervision
    transcript: Transcript
    budget: Budget
    in_pixels: bool
    progress: Progress = field(default_factory=Progress)
    _unshown: Sight | None = None

    async def show_screen(self) -> None:
        """Put the screen into the transcript, as the last step left it."""
        sight, self._unshown = self._unshown or await self._look(), None
        self.transcript.show(sight.screenshot, self.budget.excerpt.screenshots)

    async def take(
        self,
        action: Action,
        thought: Thought | None,
        *,
        is_last: bool,
        safety_checks: Sequence[str],
    ) -> Effect:
        """With no `thought`, the action is a later one of a batch, planned on the same screen."""
        scrutiny = self.progress.scrutiny if thought else "target"
        query = self.supervision.query_for(action, safety_checks)
        if query and (stale := await self._not_worth_asking(action, scrutiny)):
            return await self.pass_over(action, stale, thought)
        step, effect, decision = self._new_step(action, thought), _NOT_STARTED, None
        timings: dict[str, float] = {}
        try:
            if query:
                with _timed(timings, "person_ms"):
                    screen = await self._screen_to_decide_on(scrutiny)
                    decision = await self.supervision.person.decide(query, step, screen)
                step = step.model_copy(update={"decision": decision.decision})
                if instead := in_place_of_action(decision):
                    self.progress.count(instead.outcome)
                    return (effect := instead)
            await self.journal.record(step, self.transcript.screen, acts=acts(action))
            effect = replace(_INTERRUPTED, acted=acts(action))
            with _timed(timings, "action_ms"):
                effect = await self._perform(action, scrutiny)
            if not effect.ending:
                reaction = await self._react(is_last)
                timings["settle_ms"] = round(reaction.settle_ms, 1)
                timings["capture_ms"] = round(reaction.capture_ms, 1)
                if effect.outcome == "done" and gesture_for(action, self._space):
                    remark = self.progress.remark_on(action, reaction.changed)
                    effect = replace(effect, detail=effect.detail + remark)
            return (effect := with_message(effect, decision))
        finally:
            step = step.model_copy(update={"timings": step.timings.model_copy(update=timings)})
            self.journal.amend(_settled(step, effect), acts=effect.acted)

    async def answer(self, done: Done, thought: Thought) -> Effect:
        """Plain text ends the job as `done` does. It becomes a step only if it is turned down."""
        effect = await self._perform(done, self.progress.scrutiny)
        return effect if effect.ending else await self.pass_over(done, effect, thought)

    async def pass_over(
        self, action: Action, effect: Effect, thought: Thought | None = None
    ) -> Effect:
        """Record an action that is not performed."""
        step = _settled(self._new_step(action, thought), effect)
        await self.journal.record(step, self.transcript.screen, acts=False)
        return effect

    async def _not_worth_asking(self, action: Action, scrutiny: Scrutiny) -> Effect | None:
        """Nobody is asked to approve an action that would be skipped anyway."""
        points = points_of(action, self._space)
        if not (acts(action) and (reason := await self.desktop.moved_on(points, scrutiny))):
            return None
        self.progress.count("skipped")
        return stale_because(reason)

    async def _screen_to_decide_on(self, scrutiny: Scrutiny) -> Screenshot:
        """Where only the target is judged, the rest of the model's screenshot may be out of date.
        The same Pay button can stand beside another invoice."""
        if scrutiny == "target":
            return await self.desktop.show_person(self.budget.excerpt.width)
        return self.transcript.screen

    async def _perform(self, action: Action, scrutiny: Scrutiny) -> Effect:
        context = Context(self._space, self.budget.excerpt.width, scrutiny)
        effect = await self.performer.perform(action, context)
        self.progress.count(effect.outcome)
        return effect

    async def _react(self, is_last: bool) -> Reaction:
        if not is_last:
            return await self.desktop.settle()
        self._unshown = await self._look()
        return self._unshown

    async def _look(self) -> Sight:
        sight = await self.desktop.look(self.budget.excerpt.width)
        self.journal.last_screen = sight.screenshot
        return sight

    @property
    def _space(self) -> Space:
        screen = self.transcript.screen
        return Space(screen.width, screen.height) if self.in_pixels else Space()

    def _new_step(self, action: Action, thought: Thought | None) -> Step:
        retries, self.journal.retries = self.journal.retries, []
        step = Step(
            number=self.journal.step_count + 1,
            attempt=self.job.attempt,
            tool=action.tool,
            arguments=action.model_dump(mode="json", exclude_none=True),
            points=list(points_of(action, self._space)),
            retries=retries,
            created_at=datetime.now(UTC),
        )
        if thought is None:
            return step
        note = thought.intent.reply.text if thought.intent.actions else None
        timings, self.journal.model_ms = Timings(model_ms=round(self.journal.model_ms, 1)), 0
        return step.model_copy(
            update={"note": note or None, "usage": thought.usage, "timings": timings}
        )


@contextmanager
def _timed(timings: dict[str, float], name: str) -> Iterator[None]:
    started = time.monotonic()
    try:
        yield
    finally:
        timings[name] = round((time.monotonic() - started) * 1000, 1)


def _settled(step: Step, effect: Effect) -> Step:
    return step.model_copy(update={"outcome": effect.outcome, "result": effect.result})
