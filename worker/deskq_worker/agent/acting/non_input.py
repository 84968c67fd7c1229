"""The actions that move neither mouse nor keyboard."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass

from deskq_schemas import actions, computer
from deskq_schemas.base import storable
from deskq_schemas.job import Ending, JobError
from deskq_schemas.plugin import PluginCall
from deskq_worker.agent.acting.checks import Checker
from deskq_worker.agent.acting.plugin_calls import call_plugin
from deskq_worker.agent.acting.step_log import StepLog
from deskq_worker.agent.checking.read_back import ReadBack
from deskq_worker.agent.secrets import Secrets
from deskq_worker.agent.text import shorten
from deskq_worker.agent.tools.output import DoneWithOutput
from deskq_worker.agent.turn import Result, Turn
from deskq_worker.desktop.protocol import OUT_OF_TOUCH, Desktop, Guard, NotOpened, NotPerformed

_RESULT_CHARACTERS = 4_000
_SCREENFUL_CHARACTERS = 8_000
_MASKED = (
    "The output is not as the model wrote it: a placeholder stands wherever it held the value of "
    "the secret {names}."
)


@dataclass(frozen=True)
class NonInputActions:
    desktop: Desktop
    log: StepLog
    checker: Checker
    read_back: ReadBack
    secrets: Secrets
    open_app: Callable[[str], Awaitable[None]]

    async def perform(self, action: actions.Action, turn: Turn, guard: Guard) -> Result:
        """Raises as `Desktop.perform` does."""
        match action:
            case actions.Wait(seconds=seconds):
                with suppress(TimeoutError):
                    await asyncio.wait_for(self.desktop.watch(), seconds)
                return Result("done", f"waited {seconds} s.", is_routine=True)
            case computer.Screenshot():
                return Result("done", "screenshot.", is_routine=True)
            case actions.Zoom():
                corner, opposite = turn.space.points(action)
                close_up = await self.desktop.zoom(corner, opposite, turn.width)
                return Result("done", "zoom.", close_up=close_up)
            case actions.ReadClipboard():
                text = self._excerpt(await self.desktop.read_clipboard())
                return Result("done", f"the clipboard holds:\n{text}" if text else "no text.")
            case actions.ReadText():
                return await self._read_text()
            case actions.AcceptValue(reason=reason):
                if accepted := self.read_back.accept(reason):
                    return Result("done", f"this is accepted: {accepted}")
                return Result("failed", "no difference is open, so there is nothing to accept.")
            case actions.OpenApp(name=name):
                self._require_lease()
                return await self._open(name)
            case PluginCall():
                await self._require_current(guard)
                self._require_lease()
                return await self._call_plugin(action)
            case actions.Done():
                await self._require_current(guard if guard is Guard.TARGET else Guard.WHOLE_SCREEN)
                return await self._conclude(action, turn.width)
        raise AssertionError(f"{action.tool} has no handler")

    async def _require_current(self, guard: Guard) -> None:
        if reason := await self.desktop.moved_on((), guard):
            raise NotPerformed(reason)

    def _require_lease(self) -> None:
        """As before any input: a worker that was frozen must not act late."""
        if not self.log.may_act:
            raise NotPerformed(OUT_OF_TOUCH)

    async def _read_text(self) -> Result:
        text = await self.desktop.reader.text(with_fields=True)
        if text is None:
            return Result("failed", "this window's text cannot be read. Use the screenshot.")
        text = self._excerpt(self.secrets.hide_in_reading(text), _SCREENFUL_CHARACTERS)
        return Result("done", f"the text in view is:\n{text}\n" if text else "no text is in view.")

    async def _open(self, name: str) -> Result:
        try:
            await self.open_app(name)
        except NotOpened as problem:
            return Result("failed", str(problem), acted=True)
        return Result("done", f"opened {name}.", is_routine=True, acted=True)

    async def _call_plugin(self, call: PluginCall) -> Result:
        try:
            async with asyncio.timeout(call.timeout_seconds) as deadline:
                return Result("done", self._excerpt(await call_plugin(call)), acted=True)
        except Exception as error:
            problem = f"{type(error).__name__}: {error}"
            if deadline.expired():
                problem = f"it took over {call.timeout_seconds:g} s, and may still take effect."
            return Result("failed", self._excerpt(problem), acted=True)

    async def _conclude(self, done: actions.Done, width: int) -> Result:
        output = done.output if isinstance(done, DoneWithOutput) else None
        if not done.success:
            error = await self.read_back.refusal(has_given_up=True) or _unfinished(done)
            ending = Ending(status="failed", error=error, answer=done.summary, output=output)
            return Result("done", "the job is over.", ending=ending)
        if objection := await self.read_back.objection_to_done():
            return Result("failed", f"the task is not finished. {objection}")
        checks = await self.checker.run(width)
        if failures := " ".join(check.detail for check in checks if not check.passed):
            ending = Ending.failure("check_failed", failures, done.summary)
            ending = ending.model_copy(update={"checks": checks, "output": output})
            return Result("failed", f"the task is not finished. {failures}", failed_checks=ending)
        warnings = self.read_back.warnings
        if names := self.secrets.masked_in(output):
            warnings.append(_MASKED.format(names=", ".join(names)))
        ending = Ending(
            status="completed", answer=done.summary, output=output, checks=checks, warnings=warnings
        )
        return Result("done", "the job is over.", ending=ending)

    def _excerpt(self, text: str, most: int = _RESULT_CHARACTERS) -> str:
        text = self.secrets.hide(text)
        left_out = len(text) - most
        ending = f"\n({left_out} more characters are left out)" if left_out > 0 else ""
        return storable(text[:most]) + ending


def _unfinished(done: actions.Done) -> JobError:
    if isinstance(done, actions.NoVerdict):
        problem = f"The model gave no verdict, though it was asked for one. It said: {done.summary}"
        return JobError(code="no_verdict", message=shorten(problem, 400))
    return JobError(code="gave_up", message=done.summary or "It gave no reason.")
