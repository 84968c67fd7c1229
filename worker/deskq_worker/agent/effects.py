"""Performs one action, and says truthfully what came of it."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, replace

from deskq_schemas import actions, computer
from deskq_schemas.base import storable
from deskq_schemas.job import Ending
from deskq_schemas.plugin import PluginCall
from deskq_schemas.step import Outcome
from deskq_worker.agent.acting.gestures import Space, gesture_for, points_of
from deskq_worker.agent.acting.plugin_calls import call_plugin
from deskq_worker.agent.checks import Checker
from deskq_worker.agent.secrets import Secrets
from deskq_worker.agent.tools.output import DoneWithOutput
from deskq_worker.agent.tools.toolbox import Toolbox
from deskq_worker.desktop.protocol import (
    Desktop,
    Impossible,
    NotPerformed,
    PartlyPerformed,
    Screenshot,
    Scrutiny,
    Typing,
)

_RESULT_CHARACTERS = 4_000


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


@dataclass(frozen=True)
class Context:
    space: Space
    width: int
    """Of the screenshots."""
    scrutiny: Scrutiny


def acts(action: actions.Action) -> bool:
    """Whether doing this twice could matter."""
    return isinstance(action, PluginCall) or gesture_for(action, Space()) is not None


def stale_because(reason: str) -> Effect:
    return Effect("skipped", f"{reason}. Nothing was performed; look again.")


class Performer:
    def __init__(
        self, desktop: Desktop, toolbox: Toolbox, checker: Checker, secrets: Secrets
    ) -> None:
        self._desktop = desktop
        self._toolbox = toolbox
        self._checker = checker
        self._secrets = secrets
        self.unverified: Ending | None = None
        """How the job ends if it runs out of steps after a check has failed."""

    async def perform(self, action: actions.Action, context: Context) -> Effect:
        if not self._toolbox.allows(action):
            return Effect("refused", f"this job does not allow {action.tool}.")
        try:
            return await self._perform(action, context)
        except NotPerformed as reason:
            return stale_because(str(reason))
        except Impossible as reason:
            return Effect("failed", f"{reason}. Nothing was performed.")
        except PartlyPerformed as reason:
            return Effect("failed", f"{reason}. Part of it was performed.", acted=True)

    async def _perform(self, action: actions.Action, context: Context) -> Effect:
        if gesture := gesture_for(action, context.space):
            if isinstance(gesture, Typing):
                gesture = replace(gesture, text=self._secrets.fill_in(gesture.text))
            await self._desktop.perform(gesture, context.scrutiny)
            return Effect("done", f"{action.tool}.", acted=True)
        match action:
            case actions.Wait(seconds=seconds):
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._desktop.watch(), seconds)
                return Effect("done", f"waited {seconds} s.")
            case computer.Screenshot():
                return Effect("done", "screenshot.")
            case actions.Zoom():
                corner, opposite = points_of(action, context.space)
                close_up = await self._desktop.zoom(corner, opposite, context.width)
                return Effect("done", "zoom.", close_up=close_up)
            case actions.ReadClipboard():
                text = self._secrets.hide_pieces(
                    _excerpt(self._secrets.hide(await self._desktop.read_clipboard()))
                )
                return Effect("done", f"the clipboard holds:\n{text}" if text else "no text.")
            case PluginCall():
                await self._require_current(context.scrutiny)
                return await self._call_plugin(action)
            case actions.Done():
                await self._require_current(
                    "target" if context.scrutiny == "target" else "anything"
                )
                return await self._conclude(action, context.width)
        raise AssertionError(f"{action.tool} has no handler")

    async def _require_current(self, scrutiny: Scrutiny) -> None:
        if reason := await self._desktop.moved_on((), scrutiny):
            raise NotPerformed(reason)

    async def _call_plugin(self, call: PluginCall) -> Effect:
        try:
            async with asyncio.timeout(call.timeout_seconds) as deadline:
                return Effect(
                    "done", _excerpt(self._secrets.hide(await call_plugin(call))), acted=True
                )
        except Exception as error:
            problem = f"{type(error).__name__}: {error}"
            if deadline.expired():
                problem = f"it took over {call.timeout_seconds:g} s, and may still take effect."
            return Effect("failed", _excerpt(self._secrets.hide(problem)), acted=True)

    async def _conclude(self, done: actions.Done, width: int) -> Effect:
        if not done.success:
            ending = Ending.failure("gave_up", done.summary or "It gave no reason.", done.summary)
        elif failures := " ".join(await self._checker.failures(width)):
            self.unverified = Ending.failure("check_failed", failures, done.summary)
            return Effect("failed", f"the task is not finished. {failures}")
        else:
            output = done.output if isinstance(done, DoneWithOutput) else None
            ending = Ending(status="completed", answer=done.summary, output=output)
        return Effect("done", "the job is over.", ending=ending)


def _excerpt(text: str) -> str:
    left_out = len(text) - _RESULT_CHARACTERS
    ending = f"\n({left_out} more characters are left out)" if left_out > 0 else ""
    return storable(text[:_RESULT_CHARACTERS]) + ending
