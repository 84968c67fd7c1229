"""Waits for the screen to settle, and judges whether it has moved on since it was seen."""

import math
import time
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

from deskq_worker.desktop.protocol import Guard, ImageFormat, Point, Reaction, Screenshot, Sight
from deskq_worker.desktop.seeing.changes import Box, Frame, differences, is_faint
from deskq_worker.desktop.seeing.dialogs import has_opened_dialog
from deskq_worker.desktop.seeing.motion import Motions
from deskq_worker.desktop.seeing.picture import close_up, picture
from deskq_worker.desktop.seeing.screen import locate

_POLL_SECONDS = 0.008
_SLOW_POLL_SECONDS = 0.04
_REACTION_SECONDS = 0.6
_ECHO_SECONDS = 0.3
_LONGEST_SETTLING = 1.5
_LARGE_SHARE = 0.01  # of the screen's area

# How long the screen must be quiet. A large repaint is usually the whole reaction. A new window
# is drawn in several goes. A button that lights up, or a flicker after Enter, only says that the
# input has arrived, and waiting for the rest is far cheaper than one more model request.
_QUIET_AFTER_LARGE = 0.05
_QUIET_AFTER_SMALL = 0.2
_QUIET_AFTER_WINDOW = 0.35
_QUIET_AFTER_FEEDBACK = 0.55

_WINDOWS_CHANGED = "a window has opened, closed or taken the focus"


@dataclass(frozen=True)
class View:
    frame: Frame
    windows: Hashable
    """Differs when a window opens or closes, or the focus moves."""
    time: float


class Eyes:
    def __init__(self, view: Callable[[], View], image_format: ImageFormat) -> None:
        self._view = view
        self._format: ImageFormat = image_format
        self._encoder = ThreadPoolExecutor(1)
        self.forget()

    def forget(self) -> None:
        self._motions = Motions()
        self._seen = self.latest = self._view()
        self._before_input: View | None = None
        self._shown_to_reviewer: View | None = None

    def glance(self) -> list[Box]:
        """Take a frame, and return what is new in it."""
        earlier, self.latest = self.latest, self._view()
        changes = differences(earlier.frame, self.latest.frame)
        return self._motions.observe(changes, self.latest.time)

    def note_input(self, clicked: Sequence[Point] = (), *, is_enter: bool = False) -> None:
        self._before_input, self._shown_to_reviewer = self.latest, None
        self._clicked, self._was_enter = self._targets(clicked), is_enter
        self._motions.note_input()

    def look(self, width: int) -> Sight:
        started = time.monotonic()
        prepared: tuple[View, Future[Screenshot]] | None = None

        def prepare(view: View) -> Future[Screenshot]:
            nonlocal prepared
            if prepared is None or prepared[0] is not view:
                if prepared:
                    prepared[1].cancel()
                prepared = view, self._encoder.submit(picture, view.frame, width, self._format)
            return prepared[1]

        self._seen, changed = self.settle(meanwhile=prepare)
        self._shown_to_reviewer = None
        settled = time.monotonic()
        screenshot = prepare(self._seen).result()
        capture_seconds = time.monotonic() - settled
        reaction = Reaction(changed, (settled - started) * 1000, capture_seconds * 1000)
        return Sight(screenshot, reaction)

    def settle(self, meanwhile: Callable[[View], object] = lambda view: None) -> tuple[View, bool]:
        """Wait for a reaction to the last input and then for quiet. Says if there was one.

        `meanwhile` is given each view that may turn out to be the settled one.
        """
        before, self._before_input = self._before_input, None
        if before is None:
            self.glance()
            return self.latest, False
        caret = self._motions.caret
        started = time.monotonic()
        while True:
            self.glance()
            if self._quiet_needed(before, caret):
                break
            waited = self.latest.time - started
            if waited > _REACTION_SECONDS:
                return self.latest, False
            time.sleep(_POLL_SECONDS if waited < 0.15 else _SLOW_POLL_SECONDS)

        still, quiet, give_up_at = self.latest, 0.0, self.latest.time + _LONGEST_SETTLING
        while self.latest.time < give_up_at:
            time.sleep(_POLL_SECONDS if quiet <= _QUIET_AFTER_LARGE else _SLOW_POLL_SECONDS)
            if self.glance() or self.latest.windows != still.windows:
                still, quiet = self.latest, 0.0
                continue
            meanwhile(still)
            quiet = quiet or self._quiet_needed(before, caret) or _QUIET_AFTER_SMALL
            if self.latest.time - still.time >= quiet:
                return still, True
        return self.latest, True

    def settle_midway(self) -> None:
        """Wait out the reaction to the typing so far. That to the whole input is still to come."""
        whole_input = self._before_input, self._was_enter
        self._was_enter = False
        self.settle()
        self._before_input, self._was_enter = whole_input

    def await_echo(self, quiet: float) -> None:
        """Wait until the keys sent since the last glance have shown, and `quiet` seconds more."""
        give_up_at, still_since = time.monotonic() + _ECHO_SECONDS, math.inf
        while self.latest.time < min(give_up_at, still_since + quiet):
            time.sleep(_POLL_SECONDS / 2)
            if self.glance():
                still_since = self.latest.time

    def widest_line_changed_since(self, earlier: View) -> int:
        """In pixels, from the first change on a line to the last."""
        animations = self._motions.animations_at(earlier.time)
        changes = differences(earlier.frame, self.latest.frame, animations)
        return max(
            (
                right.right - left.left
                for left in changes
                for right in changes
                if left.top < right.bottom and right.top < left.bottom
            ),
            default=0,
        )

    def what_has_come_up(self) -> str | None:
        """Anything that has opened since the input began, and that a further key would go to."""
        before = self._before_input or self.latest
        self.glance()
        if self.latest.windows != before.windows:
            return _WINDOWS_CHANGED
        animations = self._motions.animations_at(before.time)
        if has_opened_dialog(before.frame, self.latest.frame, animations):
            return "a dialog or a new page has opened"
        return None

    def last_look(self, width: int) -> Screenshot:
        """The screen as a job leaves it. Input that was cut short gets a moment to show."""
        give_up_at = time.monotonic() + (_QUIET_AFTER_WINDOW if self._before_input else 0)
        self.glance()
        while self.latest.time < give_up_at:
            time.sleep(2 * _QUIET_AFTER_LARGE)
            if not self.glance():
                break
        return picture(self.latest.frame, width, self._format)

    def _quiet_needed(self, before: View, caret: Box | None) -> float | None:
        """None if the screen has not reacted. A caret that has moved is a reaction."""
        now = self.latest
        if now.windows != before.windows:
            return _QUIET_AFTER_WINDOW
        animations = self._motions.animations_at(before.time)
        changes = [box for box in differences(before.frame, now.frame, animations) if box != caret]
        if not changes:
            return None
        if self._share(changes) >= 0.1:
            return _QUIET_AFTER_LARGE
        is_feedback = self._was_enter or any(
            box.overlaps(target) for box in changes for target in self._clicked
        )
        return _QUIET_AFTER_FEEDBACK if is_feedback else _QUIET_AFTER_SMALL

    def redraw(self, width: int) -> Screenshot:
        return picture(self._seen.frame, width, self._format)

    def show_reviewer(self, width: int) -> Screenshot:
        self.glance()
        self._shown_to_reviewer = self.latest
        return picture(self.latest.frame, width, self._format)

    def zoom(self, corner: Point, opposite: Point, width: int) -> Screenshot:
        self.glance()
        region = self._around(corner, 1) | self._around(opposite, 1)
        return close_up(self.latest.frame, region, width, self._format)

    def moved_on(self, points: Sequence[Point], guard: Guard) -> str | None:
        targets = self._targets([*points[:1], *points[1:][-1:]])  # of a path, only its ends
        reason = self._moved_on_from(self._seen, targets, guard)
        if self._shown_to_reviewer and not reason:
            reason = self._moved_on_from(self._shown_to_reviewer, targets, Guard.SURROUNDINGS)
        return reason and f"{reason} since the screenshot"

    def _moved_on_from(self, seen: View, targets: list[Box], guard: Guard) -> str | None:
        self.glance()
        if self._has_come_to_rest(seen, targets):
            return "what the action aims at has changed"
        give_up_at = self.latest.time + 2.5
        while True:
            reason, changes = self._judge(seen, targets, guard)
            # A moment's watching is cheaper than asking the model again for a clock's sake.
            if not self._may_be_animation(seen, changes) or self.latest.time > give_up_at:
                return reason
            time.sleep(_SLOW_POLL_SECONDS)
            self.glance()

    def _judge(self, seen: View, targets: list[Box], guard: Guard) -> tuple[str | None, list[Box]]:
        """Why the screen has moved on, if it has, and the changes that say so."""
        now = self.latest
        if now.frame.shape != seen.frame.shape:
            return "the screen's resolution has changed", []
        # Keys have no point to aim at: their target is the window with the focus.
        if (guard is not Guard.TARGET or not targets) and now.windows != seen.windows:
            return _WINDOWS_CHANGED, []
        changes = [
            box
            for box in differences(seen.frame, now.frame, self._motions.animations_at(seen.time))
            if not box.is_caret and not is_faint(seen.frame, now.frame, box)
        ]
        if at_target := [box for box in changes if any(map(box.overlaps, targets))]:
            return "what the action aims at has changed", at_target
        large = self._share(changes) >= _LARGE_SHARE
        if (guard is Guard.WHOLE_SCREEN and changes) or (guard is Guard.SURROUNDINGS and large):
            return "the screen has changed", changes
        return None, []

    def _may_be_animation(self, seen: View, changes: list[Box]) -> bool:
        return any(
            not motion.is_animation and any(map(motion.reach.overlaps, changes))
            for motion in self._motions.under_way_at(seen.time)
        )

    def _has_come_to_rest(self, seen: View, targets: list[Box]) -> bool:
        """Whether something now stands still at a target that was animating, such as a dialog
        in the middle of a video or a button where a spinner was."""
        for motion in self._motions.under_way_at(seen.time):
            for target in filter(motion.reach.overlaps, targets if motion.is_animation else ()):
                start = self.latest
                if not _differs(seen, start, target):
                    continue
                while not _differs(start, self.latest, target):
                    if self.latest.time - start.time > motion.beat:
                        return True
                    time.sleep(_POLL_SECONDS)
                    self.glance()
        return False

    def _targets(self, points: Sequence[Point]) -> list[Box]:
        radius = max(32, self.latest.frame.shape[0] // 32)
        return [self._around(point, radius) for point in points]

    def _around(self, point: Point, radius: int) -> Box:
        height, width = self.latest.frame.shape
        x, y = locate(point, 0, 0, width, height)
        return Box(x, y, x, y).padded(radius)

    def _share(self, changes: list[Box]) -> float:
        return sum(box.area for box in changes) / self.latest.frame.size


def _differs(one: View, other: View, box: Box) -> bool:
    return bool(differences(one.frame[box.slices], other.frame[box.slices]))
