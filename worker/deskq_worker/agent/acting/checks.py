"""Checks a job's `expect` when the policy says that it has finished."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from deskq_schemas.base import storable
from deskq_schemas.encodings import UTF_8, decoded
from deskq_schemas.errors import DeskqError
from deskq_schemas.expectation import Check
from deskq_schemas.job import Job
from deskq_worker.desktop.protocol import Desktop, Screenshot

Judge = Callable[[str, Screenshot], Awaitable[tuple[bool, str]]]
"""Whether a statement is true of a screenshot, and why."""


class Folder(Protocol):
    """The job's own."""

    @property
    def path(self) -> Path: ...

    def find(self, pattern: str) -> Mapping[str, str]:
        """The paths that match, by name."""

    def read(self, name: str) -> bytes: ...

    def describe(self) -> str:
        """Which files it holds, as a sentence."""

    async def await_downloads(self) -> Sequence[str]:
        """Returns those that have stalled."""


@dataclass(frozen=True)
class Checker:
    job: Job
    folder: Folder
    desktop: Desktop
    judge: Judge

    async def run(self, width: int) -> list[Check]:
        expectations = self.job.expect or ()
        wants_files = self.job.collect or any("file" in expected for expected in expectations)
        stalled = await self.folder.await_downloads() if wants_files else ()
        checks = [Check(passed=False, detail=f"The download {n} has stalled.") for n in stalled]
        for expected in expectations:
            if "file" in expected:
                pattern, wanted = expected["file"], expected.get("contains")
                passed, detail = await asyncio.to_thread(self._any_file, pattern, wanted)
            elif "text" in expected:
                passed, detail = await self._text(expected["text"])
            else:
                passed, detail = await self._screen(expected["screen"], width)
            checks.append(Check(**expected, passed=passed, detail=detail))
        return checks

    def _any_file(self, pattern: str, wanted: str | None) -> tuple[bool, str]:
        found = self.folder.find(pattern)
        if not found:
            passed, detail = self._file(pattern, wanted)  # a hidden file is known by its name alone
            return passed, detail if passed else f"{detail} {self.folder.describe()}"
        for path in found.values():
            passed, detail = self._file(path, wanted)
            if passed:
                break
        return passed, detail

    def _file(self, name: str, wanted: str | None) -> tuple[bool, str]:
        try:
            content = self.folder.read(name)
            if wanted is None:
                return True, f"{name} exists."
            text = decoded(content, self.job.encoding or UTF_8).replace("\r\n", "\n")
        except DeskqError as problem:
            return False, storable(f"{name} in the job's folder: {str(problem).rstrip('.')}.")
        passed = wanted.replace("\r\n", "\n") in text
        return passed, f"{name} {'contains' if passed else 'does not contain'} {wanted!r}."

    async def _text(self, words: str) -> tuple[bool, str]:
        """Not in a field, which holds them just as well before the form is sent."""
        reader = self.desktop.reader
        in_view, page = await reader.text(with_fields=False), await reader.page(in_full=True)
        if in_view is None or page is None:
            return False, f"{words!r} cannot be looked for, as this window's text cannot be read."
        pattern = r"[\s|]+".join(map(re.escape, words.split()))
        whole_words = re.compile(rf"(?<!\w){pattern}(?!\w|[.,]\d)", re.IGNORECASE)
        passed = any(map(whole_words.search, (in_view, *page.messages)))
        return passed, f"The screen's text {'holds' if passed else 'does not hold'} {words!r}."

    async def _screen(self, statement: str, width: int) -> tuple[bool, str]:
        passed, reason = await self.judge(statement, (await self.desktop.look(width)).screenshot)
        verdict = "true" if passed else "not true"
        return passed, f"{statement!r} is {verdict} of the screen. {reason}"
