"""Gets one usable reply from the model: fits the request, sends it, and recovers from faults."""

import asyncio
import math
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import TypeVar

from deskq_schemas.step import Retry
from deskq_schemas.usage import Usage
from deskq_worker.agent.conversation import prompts
from deskq_worker.agent.conversation.budget import Budget, estimate_tokens
from deskq_worker.agent.conversation.recovery import ModelFailure, wait_before_retry
from deskq_worker.agent.conversation.replies import Intent, vet
from deskq_worker.agent.conversation.transcript import Transcript
from deskq_worker.agent.journal import JobFailure, Journal
from deskq_worker.agent.model import Fault, Model, Prompt, Reply
from deskq_worker.agent.secrets import Secrets
from deskq_worker.agent.tools.toolbox import Toolbox
from deskq_worker.agent.watching import watching
from deskq_worker.desktop.protocol import Desktop

Result = TypeVar("Result")


@dataclass(frozen=True)
class Thought:
    intent: Intent
    usage: Usage


async def with_recovery(
    request: Callable[[Fault | None], Awaitable[Result]], journal: Journal
) -> Result:
    """Repeat `request`, which is given the last fault, as the recovery rules allow."""
    retries: Counter[str] = Counter()
    last_fault = None
    while True:
        try:
            return await request(last_fault)
        except Fault as fault:
            last_fault = fault
        seconds = wait_before_retry(last_fault, retries[last_fault.kind], journal.has_acted)
        retries[last_fault.kind] += 1
        journal.retries.append(
            Retry(kind=last_fault.kind, message=str(last_fault), waited_ms=round(seconds * 1000))
        )
        await asyncio.sleep(seconds)


class Thinker:
    def __init__(
        self,
        model: Model,
        desktop: Desktop,
        journal: Journal,
        toolbox: Toolbox,
        budget: Budget,
        frame: Prompt,
        most_tokens: int | None,
        secrets: Secrets,
    ) -> None:
        """`frame` holds what every request shares: the model's name, system text and tools."""
        self._model = model
        self._desktop = desktop
        self._journal = journal
        self._toolbox = toolbox
        self._budget = budget
        self._frame = frame
        self._secrets = secrets
        self._used_ids: set[str] = set()
        self._spent = Usage()
        self._tokens_left = (most_tokens or math.inf) - journal.usage.total_tokens

    async def think(self, transcript: Transcript, *, may_call: bool = True) -> Thought:
        started, self._spent = time.monotonic(), Usage()
        prompt = self._frame

        async def request(fault: Fault | None) -> Intent:
            nonlocal prompt
            closing = None if may_call else prompts.OUT_OF_STEPS
            if fault and fault.kind == "context_length_exceeded":
                if not self._budget.back_off(prompt, len(transcript.entries)):
                    raise ModelFailure(fault)
            elif fault and fault.kind == "invalid_tool_call" and may_call:
                closing = prompts.TRY_AGAIN.format(problem=prompts.shorten(str(fault), 400))
            prompt = replace(await self._fit(transcript, closing), may_call=may_call)
            reply = await self.ask(prompt)
            return vet(reply, self._toolbox, self._used_ids) if may_call else Intent(reply)

        try:
            intent = await watching(self._desktop, with_recovery(request, self._journal))
        finally:
            self._journal.model_ms += (time.monotonic() - started) * 1000
        return Thought(intent, self._spent)

    async def ask(self, prompt: Prompt) -> Reply:
        if self._tokens_left <= 0:
            raise JobFailure("token_limit", "The job has used up its max_tokens_total.")
        self._spend(Usage(requests=1))
        try:
            reply = self._secrets.hide_in_reply(await self._model.ask(prompt))
        except Fault as fault:  # a provider may quote the reply that it could not parse
            raise Fault(fault.kind, self._secrets.hide(str(fault)), fault.retry_after) from None
        self._spend(reply.usage)
        # The limit must also hold on a server that reports no usage.
        self._tokens_left -= reply.usage.total_tokens or estimate_tokens(prompt)
        return reply

    async def _fit(self, transcript: Transcript, closing: str | None) -> Prompt:
        while True:
            excerpt = self._budget.excerpt
            if transcript.screen.width > excerpt.width:
                transcript.show(await self._desktop.redraw(excerpt.width), excerpt.screenshots)
            opening, turns = transcript.excerpt(excerpt, closing)
            prompt = replace(self._frame, opening=opening, turns=turns)
            if not self._budget.trim(prompt, len(transcript.entries)):
                return prompt

    def _spend(self, usage: Usage) -> None:
        self._spent += usage
        self._journal.usage += usage
