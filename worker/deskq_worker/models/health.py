"""Whether the model endpoint can serve this worker, judged apart from any job."""

import random
import time
from collections.abc import Sequence

from deskq_schemas.errors import DeskqError
from deskq_worker.agent.model import Fault, Model, ToolSpec

MODEL_ADVICE = "Check DESKQ_MODEL and the endpoint's address and key."
_LONGEST_WAIT = 60


class ModelHealth:
    def __init__(self, model: Model, name: str, tools: Sequence[ToolSpec]) -> None:
        self._model = model
        self._name = name
        self._tools = tools
        self._wait = 1.0
        self._next_probe = 0.0
        self._is_doubted = False
        self.trouble: str | None = None

    async def check_at_start(self) -> None:
        """A wrong key or name stops the worker. An endpoint that is only away does not."""
        try:
            await self._model.probe(self._name, thorough=False, tools=self._tools)
        except Fault as fault:
            if fault.kind not in ("unavailable", "rate_limited"):
                raise DeskqError(f"{str(fault).rstrip('.')}. {MODEL_ADVICE}") from None
            self.trouble = str(fault)

    async def suspect(self) -> str | None:
        """Probe now, and return the trouble if there is any."""
        self._is_doubted = False
        try:
            await self._model.probe(self._name, thorough=True, tools=self._tools)
        except Fault as fault:
            self.trouble = str(fault)
            backoff = random.uniform(self._wait / 2, self._wait)
            self._next_probe = time.monotonic() + max(fault.retry_after, backoff)
            self._wait = min(_LONGEST_WAIT, self._wait * 2)
        else:
            self.trouble, self._wait = None, 1.0
        return self.trouble

    def doubt(self) -> None:
        """Probe before the next job."""
        self._next_probe, self._is_doubted = 0, True

    async def current_trouble(self) -> str | None:
        if (self.trouble or self._is_doubted) and time.monotonic() >= self._next_probe:
            await self.suspect()
        return self.trouble
