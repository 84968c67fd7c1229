"""Checks a job's `expect` when the policy says that it has finished."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass

from deskq_schemas.errors import DeskqError
from deskq_schemas.expectation import Check
from deskq_worker.desktop.protocol import Desktop, Screenshot

Judge = Callable[[str, Screenshot], Awaitable[tuple[bool, str]]]
"""Whether a statement is true of a screenshot, and why."""


@dataclass(frozen=True)
class Checker:
    expectations: Sequence[Mapping[str, str]]
    read_file: Callable[[str], bytes]
    desktop: Desktop
    judge: Judge

    async def run(self, width: int) -> list[Check]:
        checks = []
        for expected in self.expectations:
            if "file" in expected:
                passed, detail = await self._file(expected["file"], expected.get("contains"))
            else:
                passed, detail = await self._screen(expected["screen"], width)
            checks.append(Check(**expected, passed=passed, detail=detail))
        return checks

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
        passed, reason = await self.judge(statement, (await self.desktop.look(width)).screenshot)
        verdict = "true" if passed else "not true"
        return passed, f"{statement!r} is {verdict} of the screen. {reason}"
