"""The screen over time: its latest frame, what is in motion, and the input that it is to answer."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

from deskq_worker.desktop.protocol import Point
from deskq_worker.desktop.seeing.changes import Box, Frame, Pixel, differences
from deskq_worker.desktop.seeing.echo import new_caret
from deskq_worker.desktop.seeing.motion import Motions
from deskq_worker.desktop.seeing.screen import locate

POLL_SECONDS = 0.008
SLOW_POLL_SECONDS = 0.04


@dataclass(frozen=True)
class View:
    frame: Frame
    windows: Hashable
    """Differs when a window opens or closes, or the focus moves."""
    time: float


@dataclass(frozen=True)
class Input:
    before: View
    caret: Box | None = None
    """Where it was blinking until then."""
    clicked: Pixel | None = None
    is_text: bool = False
    is_enter: bool = False
    is_one_key: bool = False
    opens_page: bool = False
    """A browser was started on an address."""
    before_text: View | None = None
    """If the action began with something else, such as the click into its field."""
    blinker: Box | None = None
    """A caret that had just blinked, and whose next blink is therefore no reaction."""


class Watch:
    def __init__(self, view: Callable[[], View]) -> None:
        self._view = view
        self.motions = Motions()
        self.latest = view()

    def glance(self) -> list[Box]:
        """Take a frame, and return what is new in it."""
        earlier, self.latest = self.latest, self._view()
        changes = differences(earlier.frame, self.latest.frame)
        return self.motions.observe(changes, self.latest.time)

    def animations_since(self, earlier: View) -> list[Box]:
        return self.motions.animations_at(earlier.time)

    def changes_since(self, earlier: View) -> list[Box]:
        """Apart from whatever was already animating."""
        return differences(earlier.frame, self.latest.frame, self.animations_since(earlier))

    def caret_since(self, sent: Input) -> Box | None:
        """Where an input has put it. It is remembered, since it blinks."""
        changes = self.changes_since(sent.before)
        if caret := new_caret(sent.before.frame, self.latest.frame, changes):
            self.motions.caret = caret
        return None if self.motions.caret == sent.caret else self.motions.caret

    def pixel(self, point: Point) -> Pixel:
        height, width = self.latest.frame.shape
        return locate(point, 0, 0, width, height)

    def surroundings(self, pixel: Pixel) -> Box:
        return Box.at(pixel).padded(max(32, self.latest.frame.shape[0] // 32))

    def share(self, changes: Sequence[Box]) -> float:
        return sum(box.area for box in changes) / self.latest.frame.size
