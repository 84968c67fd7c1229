"""Checks a job's `expect` when the model says that it has finished."""

import asyncio
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from deskq_schemas.errors import DeskqError
from deskq_schemas.expectation import Check
from deskq_worker.agent.conversation import prompts
from deskq_worker.agent.conversation.asking import Thinker, with_recovery
from deskq_worker.agent.conversation.recovery import ModelFailure
from deskq_worker.agent.conversation.transcript import as_image
from deskq_worker.agent.journal import Journal
from deskq_worker.agent.model import Fault, Prompt
from deskq_worker.agent.watching import watching
from deskq_worker.desktop.protocol import Desktop

_VERDICT = re.compile(r"\W*(yes|no)\b\W*(.*)", re.IGNORECASE | re.DOTALL)


@dataclass(frozen=True)
class Checker:
    expectations: Sequence[Mapping[str, str]]
    read_file: Callable[[str], bytes]
    desktop: Desktop
    journal: Journal
    thinker: Thinker
    model_name: str

    async def failures(self, width: int) -> list[str]:
        """Also leaves every check's outcome in the journal."""
        checks = []
        for expected in self.expectations:
            if "file" in expected:
                passed, detail = await self._file(expected["file"], expected.get("contains"))
            else:
                passed, detail = await self._screen(expected["screen"], width)
            checks.append(Check(**expected, passed=passed, detail=detail))
        self.journal.checks = checks
        return [check.detail for check in checks if not check.passed]

    async def _file(self, name: str, wanted: str | None) -> tuple[bool, str]:
        try:
            content = await asyncio.to_thread(self.read_file, name)
        except DeskqError as problem:
            return False, f"{name} in the job's folder: {problem}."
        if wanted is None:
            return True, f"{name} exists."
        text = content.decode(errors="replace").replace("\r\n", "\n")
        passed = wanted.replace("\r\n", "\n") in text
        return passed, f"{name} {'contains' if passed else 'does not contain'} {wanted!r}."

    async def _screen(self, statement: str, width: int) -> tuple[bool, str]:
        """In a request of its own, so that the judge has not heard the model's story."""
        screenshot = (await self.desktop.look(width)).screenshot
        prompt = Prompt(self.model_name, prompts.JUDGE, (statement, as_image(screenshot)))

        async def request(fault: Fault | None) -> re.Match[str]:
            if fault and fault.kind == "context_length_exceeded":
                raise ModelFailure(fault)  # there is no history to give up
            reminder = (prompts.JUDGE,) if fault and fault.kind == "invalid_tool_call" else ()
            reply = await self.thinker.ask(replace(prompt, opening=prompt.opening + reminder))
            if verdict := _VERDICT.match(reply.text):
                return verdict
            raise Fault("invalid_tool_call", "The judge of a screen said neither yes nor no.")

        verdict = await watching(self.desktop, with_recovery(request, self.journal))
        passed = verdict[1].lower() == "yes"
        reason = prompts.shorten(verdict[2], 300)
        return (
            passed,
            f"{statement!r} is {'true' if passed else 'not true'} of the screen. {reason}",
        )
