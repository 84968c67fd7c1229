"""The agent loop."""

from dataclasses import dataclass
from functools import partial

from deskq_schemas.job import Ending, Job
from deskq_worker.agent.acting.executor import Stepper
from deskq_worker.agent.conversation.asking import Thinker, Thought
from deskq_worker.agent.conversation.recovery import ModelFailure
from deskq_worker.agent.conversation.transcript import Entry, Transcript, as_image
from deskq_worker.agent.effects import Effect

_EXTRA_CALL = Effect("skipped", "only the first call of a turn is performed.")
_REST_OF_BATCH = Effect("skipped", "an earlier action of this call did not go as planned.")
_OUT_OF_STEPS = Effect("skipped", "there are no steps left.")


@dataclass
class Agent:
    job: Job
    thinker: Thinker
    stepper: Stepper
    transcript: Transcript

    async def run(self) -> Ending:
        while True:
            await self.stepper.show_screen()
            if self._is_out_of_steps:
                return await self._sum_up()
            thought = await self.thinker.think(self.transcript)
            effects = await self._carry_out(thought)
            if ending := effects[0].ending:
                return ending
            self.stepper.progress.check()
            self.transcript.entries.append(_entry(thought, effects))

    @property
    def _is_out_of_steps(self) -> bool:
        return self.stepper.progress.steps >= self.job.max_steps

    async def _carry_out(self, thought: Thought) -> list[Effect]:
        """The effect of each action of the first call. Most calls have just one."""
        intent = thought.intent
        if intent.answer:
            return [await self.stepper.answer(intent.answer, thought)]
        first, *rest = intent.actions
        take = partial(self.stepper.take, safety_checks=intent.reply.calls[0].safety_checks)
        effects = [await take(first, thought, is_last=not rest)]
        for position, action in enumerate(rest, 1):
            if effects[-1].outcome != "done":
                effects.append(await self.stepper.pass_over(action, _REST_OF_BATCH))
            elif self._is_out_of_steps:
                effects.append(await self.stepper.pass_over(action, _OUT_OF_STEPS))
            else:
                effects.append(await take(action, None, is_last=position == len(rest)))
        for action in intent.extra:
            await self.stepper.pass_over(action, _EXTRA_CALL)
        return effects

    async def _sum_up(self) -> Ending:
        if unverified := self.stepper.performer.unverified:
            return unverified
        message = f"The task was not finished within {self.job.max_steps} steps."
        try:
            thought = await self.thinker.think(self.transcript, may_call=False)
        except ModelFailure as failure:
            return Ending.failure("step_limit", f"{message} There is no summary: {failure}")
        return Ending.failure("step_limit", message, thought.intent.reply.text or None)


def _entry(thought: Thought, effects: list[Effect]) -> Entry:
    intent, result = thought.intent, "\n".join(effect.result for effect in effects)
    if not intent.actions:
        return Entry(intent.reply, remark=result)
    results = (result, *[_EXTRA_CALL.result] * len(intent.extra))
    close_up = effects[0].close_up
    return Entry(intent.reply, results, close_up=as_image(close_up) if close_up else None)
