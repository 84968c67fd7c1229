"""The model decides. This policy owns the transcript, keeps it within the budget, and asks again
until a reply can be used."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from deskq_schemas.actions import Done
from deskq_worker.agent.conversation import prompts
from deskq_worker.agent.conversation.asking import Asker
from deskq_worker.agent.conversation.budget import Budget
from deskq_worker.agent.conversation.recovery import ModelFailure
from deskq_worker.agent.conversation.replies import Intent, Vetter
from deskq_worker.agent.conversation.transcript import Transcript
from deskq_worker.agent.model import Fault, Prompt
from deskq_worker.agent.text import shorten
from deskq_worker.agent.turn import Outlook, Proposal, Result, Space, Turn
from deskq_worker.agent.watching import Overtaken
from deskq_worker.desktop.protocol import Desktop, Guard, Screenshot

_FEW_STEPS = 5


@dataclass
class ModelPolicy:
    asker: Asker
    desktop: Desktop
    vetter: Vetter
    transcript: Transcript
    budget: Budget
    frame: Prompt
    """What every request shares: the model's name, the system text and the tools."""
    in_pixels: bool
    _intent: Intent | None = field(default=None, init=False)
    _screen: Screenshot = field(init=False)

    @property
    def width(self) -> int:
        return self.budget.excerpt.width

    async def propose(self, screen: Screenshot, outlook: Outlook) -> Turn:
        if outlook.steps_left <= max(_FEW_STEPS, self.frame.most_calls):
            self.transcript.tell(prompts.STEPS_LEFT.format(steps=outlook.steps_left))
        try:
            intent = await self._think(screen, may_drop=outlook.guard is Guard.SURROUNDINGS)
        except Overtaken:
            self._intent = None
            return self._turn()
        return self._turn_of(intent)

    def hear_of_takeover(self, result: Result) -> None:
        self.asker.has_acted = True
        self.transcript.tell(prompts.TAKEN_OVER.format(words=" ".join(result.remarks)))

    async def conclude(self, screen: Screenshot) -> Turn:
        if any(tool.name == Done.tool for tool in self.frame.tools):
            self.transcript.tell(prompts.LAST_WORD)
            intent = await self._think(screen, takes_answers=False)
            match intent.actions:
                case [[Done(success=True)]]:
                    return self._turn_of(intent)
                case [[Done(summary=summary)]]:
                    return self._turn(note=summary)
                case []:
                    return self._turn(note=intent.reply.text or None)
        self.transcript.tell(prompts.OUT_OF_STEPS)
        intent = await self._think(screen, may_call=False)
        return self._turn(note=intent.reply.text or None)

    def _turn(self, note: str | None = None) -> Turn:
        screen = self._screen  # it may have been made smaller
        space = Space(screen.width, screen.height) if self.in_pixels else Space()
        return Turn("model", (), screen, self.width, space, note)

    def _turn_of(self, intent: Intent) -> Turn:
        self._intent, turn = intent, self._turn()
        if intent.answer:
            return replace(turn, proposals=[Proposal(intent.answer)], is_plain_answer=True)
        proposals = [
            Proposal(action, call.safety_checks)
            for call, actions in zip(intent.reply.calls, intent.actions, strict=False)
            for action in actions
        ]
        note = intent.reply.text or None
        return replace(turn, proposals=proposals, note=note, surplus=intent.surplus)

    def hear(self, results: Sequence[Result]) -> None:
        self.asker.has_acted |= any(result.acted for result in results)
        if (intent := self._intent) is None:
            return
        unclaimed = iter(results)
        counts = [*map(len, intent.actions), *(1 for _ in intent.surplus)]
        by_call = [list(islice(unclaimed, count)) for count in counts]
        remark = results[0].words if intent.answer else intent.question
        self.transcript.add(intent.reply, by_call, remark)

    async def _think(
        self,
        screen: Screenshot,
        *,
        may_call: bool = True,
        takes_answers: bool = True,
        may_drop: bool = False,
    ) -> Intent:
        self._show(screen)
        prompt = self.frame

        async def request(fault: Fault | None) -> Intent:
            nonlocal prompt
            if fault and fault.kind == "context_length_exceeded":
                if not self.budget.back_off(prompt):
                    raise ModelFailure(fault)
            elif fault and fault.kind == "invalid_tool_call" and may_call:
                self.transcript.tell(prompts.TRY_AGAIN.format(problem=shorten(str(fault), 400)))
            prompt = replace(await self._fit(), may_call=may_call)
            reply = await self.asker.ask(prompt)
            if may_call and (reply.calls or takes_answers):
                # In a thread, since a schema can be slow.
                return await asyncio.to_thread(self.vetter.vet, reply, self.asker.has_acted)
            return Intent(self.asker.secrets.hide_in_reply(reply))

        return await self.asker.with_recovery(request, may_drop=may_drop)

    async def _fit(self) -> Prompt:
        while True:
            excerpt = self.budget.excerpt
            if self._screen.width > excerpt.width:
                self._show(await self.desktop.redraw(excerpt.width))
            opening, exchanges = self.transcript.excerpt(excerpt)
            prompt = replace(self.frame, opening=opening, turns=exchanges)
            if not self.budget.trim(prompt):
                return prompt

    def _show(self, screen: Screenshot) -> None:
        self._screen = screen
        self.transcript.show(screen)
