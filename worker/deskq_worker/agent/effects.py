"""Performs one action, and says truthfully what came of it."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass

from deskq_schemas import actions
from deskq_schemas.job import Ending
from deskq_schemas.step import Outcome
from deskq_worker.agent.gestures import Space, gesture_for, points_of
from deskq_worker.agent.progress import Progress
from deskq_worker.desktop.protocol import (
    Desktop,
    Impossible,
    NotPerformed,
    PartlyPerformed,
    Screenshot,
)

_CLIPBOARD_CHARACTERS = 4_000


@dataclass(frozen=True)
class Effect:
    outcome: Outcome
    detail: str
    acted: bool = False
    close_up: Screenshot | None = None
    ending: Ending | None = None

    @property
    def result(self) -> str:
        return f"{self.outcome.title()}: {self.detail}"


class Performer:
    def __init__(self, desktop: Desktop, progress: Progress) -> None:
        self._desktop = desktop
        self._progress = progress

    def acts(self, action: actions.Action) -> bool:
        """Whether doing this twice could matter."""
        return gesture_for(action, Space()) is not None

    async def perform(self, action: actions.Action, space: Space, width: int) -> Effect:
        try:
            return await self._perform(action, space, width)
        except NotPerformed as reason:
            return Effect("skipped", f"{reason}. Nothing was performed; look again.")
        except Impossible as reason:
            return Effect("failed", f"{reason}. Nothing was performed.")
        except PartlyPerformed as reason:
            return Effect("failed", f"{reason}. Part of it was performed.", acted=True)

    async def _perform(self, action: actions.Action, space: Space, width: int) -> Effect:
        if gesture := gesture_for(action, space):
            await self._desktop.perform(gesture, self._progress.scrutiny("surroundings"))
            return Effect("done", f"{action.tool}.", acted=True)
        match action:
            case actions.Wait(seconds=seconds):
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._desktop.watch(), seconds)
                return Effect("done", f"waited {seconds} s.")
            case actions.Zoom():
                corner, opposite = points_of(action, space)
                close_up = await self._desktop.zoom(corner, opposite, width)
                return Effect("done", "zoom.", close_up=close_up)
            case actions.ReadClipboard():
                return Effect("done", _quote_clipboard(await self._desktop.read_clipboard()))
            case actions.Done():
                return await self._conclude(action)
        raise AssertionError(f"{action.tool} has no handler")

    async def _conclude(self, done: actions.Done) -> Effect:
        if reason := await self._desktop.moved_on(self._progress.scrutiny("anything")):
            return Effect("skipped", f"{reason} since the screenshot. Look again, then answer.")
        if not done.success:
            ending = Ending.failure("gave_up", f"The model gave up: {done.summary}", done.summary)
        else:
            ending = Ending(status="completed", answer=done.summary)
        return Effect("done", "the job is over.", ending=ending)


def _quote_clipboard(text: str) -> str:
    if not text:
        return "the clipboard holds no text."
    if len(text) > _CLIPBOARD_CHARACTERS:
        shown = f"the first {_CLIPBOARD_CHARACTERS} of the clipboard's {len(text)} characters"
        return f"{shown}:\n{text[:_CLIPBOARD_CHARACTERS]}"
    return f"the clipboard holds:\n{text}"
