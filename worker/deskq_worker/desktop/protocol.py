"""What the agent can ask of a desktop."""

import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from deskq_schemas.errors import DeskqError
from deskq_worker.desktop.elements import Edges as Edges
from deskq_worker.desktop.elements import Point as Point
from deskq_worker.desktop.elements import Reader

MouseButton = Literal["left", "middle", "right", "back", "forward"]
ImageFormat = Literal["png", "jpeg", "webp"]

OUT_OF_TOUCH = "the worker had lost touch with the queue"


class Guard(Enum):
    """What must still look as it did in the screenshot for an action to go ahead."""

    WHOLE_SCREEN = auto()
    """Everything but animations. For a final answer."""
    SURROUNDINGS = auto()
    """The target, the windows and the focus, and no large area may have changed."""
    ECHO = auto()
    """The target, and all else but the echo of the turn's own input. For its later actions."""
    TARGET = auto()
    """The target alone. For a screen that will not hold still."""
    NONE = auto()
    """For the rest of an action that has passed its guard, and reads the screen as it goes."""


@dataclass(frozen=True)
class Gesture:
    points: tuple[Point, ...] = ()
    keys: tuple[str, ...] = ()
    """Held throughout. With no points, the gesture is just that shortcut."""
    is_secret: bool = field(default=False, kw_only=True)
    """Whether its keys enter a secret, or prepare for one."""
    codes: tuple[str, ...] = field(default=(), kw_only=True, repr=False)
    """The one-time codes that the job has made so far."""


@dataclass(frozen=True)
class Clicking(Gesture):
    button: MouseButton = "left"
    count: int = 1


@dataclass(frozen=True)
class Pressing(Clicking):
    """The first half of a left click, which makes a field lose the focus and sends nothing yet.
    Unless `Releasing` follows, the button is let go at `away`, so that no click comes of it."""

    away: Point = (0, 0)


@dataclass(frozen=True)
class Releasing(Gesture):
    is_click: bool = True


@dataclass(frozen=True)
class Scrolling(Gesture):
    right: int = 0
    down: int = 0


@dataclass(frozen=True)
class Dragging(Gesture):
    pass


@dataclass(frozen=True)
class Repeating(Gesture):
    """The shortcut, several times over."""

    times: int = 1


@dataclass(frozen=True)
class Typing(Gesture):
    text: str = field(default="", repr=False)
    may_be_boxes: bool = True
    """Whether a code in it may have to run through a row of small boxes."""
    needs_last_key: bool = True
    """Whether a snapshot must tell where it has shown."""

    def __post_init__(self) -> None:
        """Any line break is one Enter."""
        object.__setattr__(self, "text", self.text.replace("\r\n", "\n").replace("\r", "\n"))

    @classmethod
    def plain(cls, text: str) -> "Typing":
        """On one line and at full speed, for a part of a field that is read back."""
        return cls(text=" ".join(text.split()), may_be_boxes=False, needs_last_key=False)

    def require_typable(self) -> None:
        for character in self.text:
            if unicodedata.category(character) in ("Cc", "Cs") and character not in "\n\t":
                raise Impossible(f"U+{ord(character):04X} is not text and cannot be typed")


@dataclass(frozen=True)
class Pasting(Typing):
    """For a value whose tabs and line breaks must not be pressed as keys."""


@dataclass(frozen=True, eq=False)
class Snapshot:
    """The screen's own pixels, for a job that has asked for them."""

    frame: NDArray[np.uint32] = field(repr=False)
    animations: tuple[Edges, ...] = ()
    last_key: tuple[Edges, ...] = ()
    """If the last input was a text, what its last character changed."""


@dataclass(frozen=True)
class Screenshot:
    data: bytes = field(repr=False)
    media_type: str
    width: int
    height: int
    snapshot: Snapshot | None = None


@dataclass(frozen=True)
class Reaction:
    changed: bool
    """Whether the screen reacted to the last input."""
    settle_ms: float
    capture_ms: float
    snapshot: Snapshot | None = None
    changes: tuple[Edges, ...] = ()


@dataclass(frozen=True)
class Sight:
    screenshot: Screenshot
    reaction: Reaction


@dataclass(frozen=True)
class Awaited:
    """A screen that is known beforehand. Waiting for it replaces waiting for quiet."""

    has_come: Callable[[Snapshot], bool]
    needs_quiet: bool = False


class DesktopError(DeskqError):
    """The desktop is unusable."""


class NotOpened(DesktopError):
    """An app showed no window, or could not be given its file."""


class EmergencyStop(DeskqError):
    """A person threw the mouse into a corner."""


class NotPerformed(DeskqError):
    """No input was sent, because the screen had moved on or the lease had run out."""


class Impossible(DeskqError):
    """No input was sent, because the action cannot be done."""


class PartlyPerformed(DeskqError):
    """The action failed after some of its input was sent."""

    typed: int | None = None
    """Of a text, how many characters were sent."""


class OffLimits(PartlyPerformed):
    """The input would have taken a secret where it must not go. The rest of it was not sent."""


class Untrusted(OffLimits):
    """The focus is not where the job's secrets may be typed."""

    origin: str | None = None
    """That of the page, if naming it among the job's sites is the remedy."""


@dataclass(frozen=True)
class Confidences:
    """A job's secrets, and where they may be typed."""

    spellings: tuple[str, ...] = field(default=(), repr=False)
    sites: tuple[str, ...] = ()
    trusts_any_app: bool = False
    """But never any browser."""


class Desktop(Protocol):
    """Any method can raise `DesktopError` or `EmergencyStop`."""

    @property
    def reader(self) -> Reader: ...

    async def look(self, width: int, awaited: Awaited | None = None) -> Sight:
        """Let the screen settle after the last input, and take what the model will see."""

    async def note_arrival(self) -> None:
        """The page is known to be ready, so the next look waits only for it to be painted. Until
        then, a browser drops input."""

    async def redraw(self, width: int) -> Screenshot:
        """The last look again, at another size."""

    async def settle(self) -> Reaction:
        """Wait for as much of the reaction as the turn's next action needs."""

    async def watch(self, *, until_moved_on: bool = False) -> None:
        """Learn what is animating, and notice an emergency stop, until cancelled. Or else until
        any action that was planned on the last look would be skipped."""

    async def photograph(self, width: int) -> Screenshot:
        """The screen now, for the record."""

    async def show_reviewer(self, width: int) -> Screenshot:
        """The screen now. The next input also needs its surroundings to have stayed like this."""

    async def moved_on(self, points: tuple[Point, ...], guard: Guard) -> str | None:
        """How the screen has changed since the last look, if in a way that matters."""

    async def perform(self, gesture: Gesture, guard: Guard) -> None:
        """Send the input, unless the screen has moved on since the last look."""

    async def pause(self, before_enter: bool) -> None:
        """Within an action, let the input so far show. `PartlyPerformed` if something has come up
        that the next key would go to."""

    async def zoom(self, corner: Point, opposite: Point, width: int) -> Screenshot: ...

    async def read_clipboard(self) -> str: ...
