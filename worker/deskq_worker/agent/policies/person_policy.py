"""Gives the desktop to a person whenever one asks for it, and to another policy otherwise."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

from deskq_schemas.actions import Done, TakeOver
from deskq_worker.agent.turn import Outlook, Person, Policy, Proposal, Result, Turn
from deskq_worker.desktop.protocol import Guard, Screenshot


class Interruptible(Policy, Protocol):
    def hear_of_takeover(self, result: Result) -> None:
        """In the place of the results of any turn that was being thought about."""


@dataclass
class PersonPolicy:
    other: Interruptible
    person: Person
    _is_persons_turn: bool = field(default=False, init=False)

    @property
    def width(self) -> int:
        return self.other.width

    async def propose(self, screen: Screenshot, outlook: Outlook) -> Turn:
        return await self._unless_wanted(screen, lambda: self.other.propose(screen, outlook))

    async def conclude(self, screen: Screenshot) -> Turn:
        return await self._unless_wanted(screen, lambda: self.other.conclude(screen))

    def hear(self, results: Sequence[Result]) -> None:
        if self._is_persons_turn:
            self.other.hear_of_takeover(results[0])
        else:
            self.other.hear(results)

    async def _unless_wanted(
        self, screen: Screenshot, think: Callable[[], Awaitable[Turn]]
    ) -> Turn:
        if not self.person.wants_desktop.is_set():
            thinking = asyncio.ensure_future(think())
            wanting = asyncio.create_task(self.person.wants_desktop.wait())
            try:
                await asyncio.wait([thinking, wanting], return_when=asyncio.FIRST_COMPLETED)
            finally:
                wanting.cancel()
                thinking.cancel()
            await asyncio.wait([thinking])
            if not thinking.cancelled():
                self._is_persons_turn = False
                return thinking.result()
        self._is_persons_turn = True
        return Turn("person", [Proposal(TakeOver())], screen, self.width)


@dataclass
class NoModel:
    """For a job that a person does alone. It ends when they hand the desktop back."""

    width: int
    _ending: Done | None = None

    async def propose(self, screen: Screenshot, outlook: Outlook) -> Turn:
        return await self.conclude(screen)

    async def conclude(self, screen: Screenshot) -> Turn:
        turn = Turn("person", [Proposal(self._ending or TakeOver())], screen, self.width)
        return replace(turn, is_plain_answer=bool(self._ending), guard=Guard.TARGET)

    def hear(self, results: Sequence[Result]) -> None:
        if not self._ending:
            self.hear_of_takeover(results[0])
        elif results[0].failed_checks:
            self._ending = None

    def hear_of_takeover(self, result: Result) -> None:
        is_done = result.outcome == "done"
        summary = "A person did it." if is_done else "A person refused it."
        self._ending = Done(summary=summary, success=is_done)
