"""Every request of a job goes through here: it is metered, limited, and repeated after a fault."""

import asyncio
import math
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TypeVar

from deskq_schemas import limits
from deskq_schemas.job import Job
from deskq_schemas.step import Retry
from deskq_schemas.usage import Usage
from deskq_worker.agent.conversation.budget import estimate_tokens
from deskq_worker.agent.conversation.recovery import wait_before_retry
from deskq_worker.agent.failure import JobFailure
from deskq_worker.agent.meter import Meter
from deskq_worker.agent.model import Fault, Model, Prompt, Reply
from deskq_worker.agent.secrets import Secrets
from deskq_worker.agent.watching import Overtaken, watching
from deskq_worker.desktop.protocol import Desktop

Answer = TypeVar("Answer")

_DROPPED = Retry(kind="screen_changed", message="The screen moved on, so the request was dropped.")


@dataclass
class Asker:
    model: Model
    desktop: Desktop
    meter: Meter
    secrets: Secrets
    job: Job
    has_acted: bool = False
    """A job that has acted cannot go back to the queue, so it holds on for longer."""

    def __post_init__(self) -> None:
        self._tokens_left = (self.job.max_tokens_total or math.inf) - self.meter.total.total_tokens

    async def ask(self, prompt: Prompt) -> Reply:
        """One request. The reply is as the model gave it, so it may hold a secret."""
        if self._tokens_left <= 0:
            raise JobFailure("token_limit", "The job has used up its max_tokens_total.")
        if (self.meter.total.cost or 0) >= (self.job.max_cost or math.inf):
            problem = f"The job has reached its max_cost of {self.job.max_cost:g}."
            raise JobFailure("token_limit", problem)
        self.meter.spend(Usage(requests=1))
        reply = await self.model.ask(prompt)
        self.meter.spend(reply.usage)
        if self.job.cost_is_limited and reply.usage.cost == 0 == reply.usage.total_tokens:
            problem = "max_cost cannot hold, as the endpoint reports no usage."
            raise JobFailure("model_error", problem)
        # The limit must also hold on a server that reports no usage.
        self._tokens_left -= reply.usage.total_tokens or estimate_tokens(prompt)
        _require_bounded(reply)
        return reply

    async def with_recovery(
        self, request: Callable[[Fault | None], Awaitable[Answer]], *, may_drop: bool = False
    ) -> Answer:
        """Repeat `request`, which is given the last fault, as the recovery rules allow."""
        started = time.monotonic()
        try:
            return await watching(self.desktop, self._repeat(request), may_drop=may_drop)
        except Overtaken:
            self.meter.since_last_step.retries.append(_DROPPED)
            raise
        finally:
            self.meter.since_last_step.model_ms += (time.monotonic() - started) * 1000

    async def _repeat(self, request: Callable[[Fault | None], Awaitable[Answer]]) -> Answer:
        retries: Counter[str] = Counter()
        fault = None
        while True:
            try:
                return await request(fault)
            except Fault as raised:  # it may quote the reply that could not be used
                fault = Fault(raised.kind, self.secrets.hide(str(raised)), raised.retry_after)
            seconds = wait_before_retry(fault, retries[fault.kind], self.has_acted)
            retries[fault.kind] += 1
            retry = Retry(kind=fault.kind, message=str(fault), waited_ms=round(seconds * 1000))
            self.meter.since_last_step.retries.append(retry)
            await asyncio.sleep(seconds)


def _require_bounded(reply: Reply) -> None:
    """Whatever it holds is parsed, kept in the history and stored."""
    texts = [reply.text, *(call.arguments for call in reply.calls)]
    if sum(map(len, texts)) > limits.REPLY_CHARACTERS:
        problem = f"The reply was longer than {limits.REPLY_CHARACTERS:,} characters."
        raise Fault("invalid_tool_call", problem)
