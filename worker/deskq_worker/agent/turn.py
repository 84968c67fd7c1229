"""What passes between a policy, which only decides, and the executor, which only acts."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from deskq_schemas.actions import GRID, Action
from deskq_schemas.decision import Decision
from deskq_schemas.job import Ending
from deskq_schemas.step import Outcome, Source, Step
from deskq_worker.desktop.elements import Element
from deskq_worker.desktop.protocol import Awaited, Edges, Guard, Point, Screenshot, Snapshot


@dataclass(frozen=True)
class Space:
    """The coordinates in which a policy speaks of the screenshot."""

    width: int = GRID
    height: int = GRID

    def point(self, x: int, y: int) -> Point:
        return min(max(x, 0), self.width) / self.width, min(max(y, 0), self.height) / self.height

    def holds(self, action: Action) -> bool:
        return all(0 <= x <= self.width and 0 <= y <= self.height for x, y in action.positions)

    def points(self, action: Action) -> tuple[Point, ...]:
        return tuple(self.point(x, y) for x, y in action.positions)


@dataclass(frozen=True)
class Proposal:
    action: Action
    safety_checks: tuple[str, ...] = ()
    """A provider's warnings, which a person must accept first."""
    is_continuation: bool = False
    """Whether it is a further piece of one text, and so uses up no step."""


@dataclass(frozen=True)
class Foreseen:
    """Of an action that a recipe has planned on elements. No pixels guard it or are waited for."""

    target: Element | None
    await_answer: Callable[[], Awaitable[bool]] | None = None
    """If it leaves its page, or sends it. Any other action is followed by no new screenshot."""
    may_store: bool = False
    """Whether it sends any of the row, unlike a sign-in, a link or a press that adds a line."""


@dataclass(frozen=True)
class Turn:
    source: Source
    proposals: Sequence[Proposal]
    screen: Screenshot
    """What they were all planned on."""
    width: int
    """Of the pictures that the policy wants back."""
    space: Space = Space()
    note: str | None = None
    surplus: Sequence[Action] = ()
    """Asked for beyond what a turn may hold. These are recorded, and never performed."""
    is_plain_answer: bool = False
    """An answer in plain text proposes `done`. It becomes a step only if it is turned down."""
    guard: Guard | None = None
    """In place of the usual one for a first action."""
    awaited: Awaited | None = None
    """The screen that it leads to, if that is known."""
    foreseen: Foreseen | None = None


@dataclass(frozen=True)
class Result:
    outcome: Outcome
    detail: str
    remarks: tuple[str, ...] = ()
    is_routine: bool = False
    """Whether the detail says nothing that the next screenshot does not show."""
    acted: bool = False
    sent: bool = False
    """Whether it may have sent a form."""
    field: Edges | None = None
    """The one that it has filled."""
    changed: bool | None = None
    """Whether the screen reacted, if input was sent."""
    screen: Screenshot | None = None
    """As the turn's last action left it."""
    snapshot: Snapshot | None = None
    close_up: Screenshot | None = None
    ending: Ending | None = None
    failed_checks: Ending | None = None
    """After a `done` that was turned down: how the job ends if it gets no further."""

    @property
    def words(self) -> str:
        """For the model and the step's record. No code reads them."""
        return " ".join([f"{self.outcome.title()}: {self.detail}", *self.remarks])


@dataclass(frozen=True)
class Outlook:
    """What awaits the next turn."""

    steps_left: int
    guard: Guard
    """Of its first action."""


class Policy(Protocol):
    @property
    def width(self) -> int:
        """Of the next screenshot."""

    async def propose(self, screen: Screenshot, outlook: Outlook) -> Turn:
        """A turn with no proposals asks for a new look."""

    def hear(self, results: Sequence[Result]) -> None:
        """One for each of the last turn's proposals, and then one for each surplus action. They
        stop at one that ends the job."""

    async def conclude(self, screen: Screenshot) -> Turn:
        """When no step is left: `done`, or else no proposal and a note of what remains."""


class Person(Protocol):
    """Whoever may take the desktop over."""

    @property
    def wants_desktop(self) -> asyncio.Event: ...

    async def use_desktop(self, step: Step, seen: Screenshot) -> Decision:
        """Record the step, and return when it is handed back. `JobFailure` if it never is."""
