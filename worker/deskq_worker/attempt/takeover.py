"""Performs the input of the person who has control, until the desktop is handed back."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import NoReturn

from deskq_common.waiting import first_of
from deskq_schemas.decision import Decision
from deskq_schemas.errors import DeskqError
from deskq_schemas.step import Step
from deskq_schemas.takeover import PersonsInput
from deskq_worker.agent.checking.entry import Text
from deskq_worker.agent.replay.elements.pupil import Pupil
from deskq_worker.agent.secrets import Secrets, placeholder
from deskq_worker.attempt.decisions import DecisionWait
from deskq_worker.attempt.lease import Lease
from deskq_worker.desktop.process.parent import DesktopProcess
from deskq_worker.desktop.protocol import (
    Guard,
    Impossible,
    NotPerformed,
    PartlyPerformed,
    Screenshot,
    Typing,
)

_MESSAGE = "A person has the desktop. An answer hands it back."
_TO_TEACH = "Take the desktop over, finish this row, and hand it back."
_CHECK_SECONDS = 0.2


@dataclass
class RemotePerson:
    lease: Lease
    desktop: DesktopProcess
    wait: DecisionWait
    secrets: Secrets
    pupil: Pupil | None = None
    """If the row is taught."""

    @property
    def wants_desktop(self) -> asyncio.Event:
        return self.wait.step_log.is_taken_over

    async def use_desktop(self, step: Step, seen: Screenshot) -> Decision:
        await self.desktop.lend()
        inputs: asyncio.Queue[PersonsInput] = asyncio.Queue()
        is_listening = asyncio.Event()
        message = f"{step.note or ''} {_TO_TEACH}".strip() if self.pupil else _MESSAGE

        def hear(said: bytes) -> None:
            is_listening.set()
            if said:
                inputs.put_nowait(PersonsInput.model_validate_json(said))

        async def decision() -> Decision:
            await is_listening.wait()  # before anyone is told that they may begin
            await self.wait.step_log.ask(step, seen, "question", message)
            return await self.wait.decision_on(step)

        try:
            with self.wait.job_timeout_stopped():
                return await first_of(
                    decision(), self.lease.listen("input", hear), self._perform(inputs)
                )
        finally:
            with suppress(DeskqError):
                await self.desktop.let_go()

    async def _perform(self, inputs: asyncio.Queue[PersonsInput]) -> NoReturn:
        log, last_control = self.wait.step_log, None
        while True:
            given = None
            with suppress(TimeoutError):
                async with asyncio.timeout(_CHECK_SECONDS):
                    given = await inputs.get()
            if given and given.control != log.control:
                await log.renew()  # it may have been given just now
            control = log.control if log.may_act else None
            if last_control != (last_control := control):
                await self.desktop.let_go()
            if given and given.control == control:
                await self._perform_one(given)
            elif self.pupil and control:
                await self.pupil.idle()

    async def _perform_one(self, given: PersonsInput) -> None:
        perform = partial(self.desktop.perform_for_person, given)
        if self.pupil is None:
            await perform()
            return
        text = Text(given.text, given.text)
        # They see for themselves what has had no effect.
        with suppress(Impossible, NotPerformed, PartlyPerformed):
            if name := given.secret:
                written = placeholder(name, "secret" if name in self.secrets.for_typing else "totp")
                text = Text(await self.secrets.fill_in(written), written)
                typing = Typing(text=text.real, is_secret=True, codes=self.secrets.codes)
                perform = partial(self.desktop.perform, typing, Guard.NONE)
            await self.pupil.watch(given, text, perform)
