"""What was last shown of the screen, the input sent since, and the pictures of it."""

import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from itertools import product
from typing import Protocol

import numpy as np

from deskq_worker.desktop.protocol import (
    Edges,
    Guard,
    ImageFormat,
    Point,
    Reaction,
    Screenshot,
    Sight,
    Snapshot,
)
from deskq_worker.desktop.seeing import guard as guards
from deskq_worker.desktop.seeing.changes import Box, Frame, differences, visible
from deskq_worker.desktop.seeing.dialogs import has_opened_dialog
from deskq_worker.desktop.seeing.picture import close_up, picture
from deskq_worker.desktop.seeing.settling import App, Settling
from deskq_worker.desktop.seeing.signs import is_blank
from deskq_worker.desktop.seeing.watch import Input, View, Watch

_LETTER_GAP = 6
_NEW_PAGE_SHARE = 0.1
_SURE_SECONDS = 0.3  # of stillness, which tells a new screen from the start of an animation


class Cover(Protocol):
    def over(self, frame: Frame, animations: Iterable[Box]) -> Frame:
        """The frame itself, if there is nothing to hide in it."""


class Eyes:
    def __init__(
        self, view: Callable[[], View], app: App, image_format: ImageFormat, cover: Cover
    ) -> None:
        self.cover = cover
        self._view = view
        self._app = app
        self._format: ImageFormat = image_format
        self._encoder = ThreadPoolExecutor(1)
        self.forget()

    def keep_snapshots(self) -> None:
        self.keeps_snapshots = True

    def forget(self) -> None:
        self.keeps_snapshots = False
        self._last_key: list[Box] = []
        self._watch = Watch(self._view)
        self._settling = Settling(self._watch, self._app)
        self._seen = self._pressed_on = self.latest
        self._shown: tuple[View, Frame] | None = None
        self._taken: tuple[int, View, Screenshot] | None = None
        """The last look's width, view and picture."""
        self._changed_at = 0.0
        self._sent: Input | None = None
        """The last input since the last look."""
        self._shown_to_reviewer: View | None = None

    @property
    def latest(self) -> View:
        return self._watch.latest

    def glance(self) -> bool:
        """Take a frame. True if any action that was planned on the last look would be skipped."""
        earlier = self.latest
        if self._watch.glance() or self.latest.windows != earlier.windows:
            self._changed_at = self.latest.time
        if not self._seen.time < self._changed_at <= self.latest.time - _SURE_SECONDS:
            return False
        return guards.is_sure_to_have_moved_on(self._watch, self._seen)

    def note_input(
        self,
        clicked: Point | None = None,
        *,
        is_text: bool = False,
        is_enter: bool = False,
        opens_page: bool = False,
        goes_on: bool = False,
    ) -> None:
        self._pressed_on = self.latest
        if goes_on and self._sent:  # one action has one reaction, however many pieces it has
            self._watch.glance()
            so_far = self._sent
            start = self.latest if is_text and not so_far.is_text else so_far.before_text
            is_text = is_text or so_far.is_text
            self._sent = Input(so_far.before, None, None, is_text, is_enter, before_text=start)
            self.note_key()
            return
        pixel, caret = clicked and self._watch.pixel(clicked), self._watch.motions.caret
        if last := self._sent:  # within a turn, it has had no time to blink
            caret = None if last.is_text else self._watch.caret_since(last)
            self._watch.motions.caret = caret
        sent = Input(self.latest, caret, pixel, is_text, is_enter, opens_page=opens_page)
        self._sent = replace(sent, blinker=self._watch.motions.blinker_at(self.latest.time))
        self._shown_to_reviewer, self._last_key = None, []
        self._watch.motions.note_input(self.latest.time)

    def note_key(self) -> None:
        """Or the echo of a long text would be taken for an animation."""
        self._watch.motions.note_input(self.latest.time)
        self._watch.motions.caret = None

    def before_last_key(self) -> View:
        """Let all the earlier keys show."""
        if self._sent:
            self._settling.wait(self._sent, is_midway=True)
        return self.latest

    def after_last_key(self, before: View) -> None:
        """A field that cuts a text short shows itself here: the key changes nothing."""
        self._settling.wait(Input(before, is_text=True, is_one_key=True), is_midway=True)
        animations = self._watch.animations_since(before)
        changes = differences(before.frame, self.latest.frame, animations, gap=_LETTER_GAP)
        self._last_key = visible(changes, before.frame, self.latest.frame)

    def peek(self, is_first: bool) -> Snapshot | None:
        """None if nothing is new."""
        earlier = self.latest
        self._watch.glance()
        is_new = is_first or self._watch.changes_since(earlier)
        return self._snapshot(self.latest) if is_new else None

    def take_peeked(self, width: int) -> Screenshot:
        self._seen, self._sent = self.latest, None
        return self.redraw(width)

    def _snapshot(self, view: View) -> Snapshot | None:
        if not self.keeps_snapshots:
            return None
        boxes = self._watch.animations_since(view), self._last_key
        frame = self._shown_as_seen() if view is self._seen else self._to_show(view)
        return Snapshot(frame, *(tuple(box.edges for box in each) for each in boxes))

    def _to_show(self, view: View) -> Frame:
        return self.cover.over(view.frame, self._watch.animations_since(view))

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

        sent = self._sent
        self._seen, changed = self.settle(meanwhile=prepare)
        settled = time.monotonic()
        prepare(self._seen)  # while the screen is searched for secrets
        is_plain = self._shown_as_seen() is self._seen.frame
        image = prepare(self._seen).result() if is_plain else self.redraw(width)
        self._taken = width, self._seen, image
        screenshot = replace(image, snapshot=self._snapshot(self._seen))
        capture_seconds = time.monotonic() - settled
        reaction = Reaction(changed, (settled - started) * 1000, capture_seconds * 1000)
        return Sight(screenshot, replace(reaction, changes=self._changes_since(sent)))

    def note_arrival(self) -> None:
        self._watch.glance()
        is_new = self._watch.share(self._watch.changes_since(self._pressed_on)) >= _NEW_PAGE_SHARE
        if is_new and not is_blank(self.latest.frame):
            self._sent = None

    def settle(self, meanwhile: Callable[[View], object] = lambda view: None) -> tuple[View, bool]:
        """Wait for the whole reaction to the last input. Says if there was one."""
        sent, self._sent, self._shown_to_reviewer = self._sent, None, None
        if sent:
            view, has_changed = self._settling.wait(sent, meanwhile)
            if not all(box.is_caret for box in self._watch.changes_since(sent.before)):
                self._watch.motions.caret = None  # it may have gone
            return view, has_changed
        self._watch.glance()
        return self.latest, False

    def settle_between_actions(self) -> Reaction:
        started = time.monotonic()
        is_midway = not self.keeps_snapshots  # a recipe must be made of finished screens
        changed = bool(self._sent and self._settling.wait(self._sent, is_midway=is_midway)[1])
        snapshot, changes = self._snapshot(self.latest), self._changes_since(self._sent)
        return Reaction(changed, (time.monotonic() - started) * 1000, 0, snapshot, changes)

    def changes_since(self, earlier: View) -> list[Box]:
        return self._watch.changes_since(earlier)

    def _changes_since(self, sent: Input | None) -> tuple[Edges, ...]:
        return tuple(box.edges for box in self._watch.changes_since(sent.before)) if sent else ()

    def settle_midway(self) -> None:
        """Wait out the reaction to the keys so far. That to the whole input is still to come."""
        if self._sent:
            self._settling.wait(replace(self._sent, is_enter=False))

    def await_echo(self, quiet: float) -> None:
        self._settling.await_echo(quiet)

    def widest_line_changed_since(self, earlier: View) -> int:
        """In pixels, from the first change on a line to the last."""
        pairs = product(self._watch.changes_since(earlier), repeat=2)
        on_one_line = ((a, b) for a, b in pairs if a.top < b.bottom and b.top < a.bottom)
        return max((last.right - first.left for first, last in on_one_line), default=0)

    def what_has_come_up(self) -> str | None:
        """Anything that has opened since the input began, and that a further key would go to."""
        before = self._sent.before if self._sent else self.latest
        self._watch.glance()
        if self.latest.windows != before.windows:
            return guards.WINDOWS_CHANGED
        if has_opened_dialog(before.frame, self.latest.frame, self._watch.animations_since(before)):
            return guards.DIALOG_OPENED
        return None

    def moved_on(self, points: Sequence[Point], guard: Guard) -> str | None:
        watch = self._watch
        aims = [watch.pixel(point) for point in (*points[:1], *points[1:][-1:])]  # a path's ends
        if guard is Guard.ECHO and not self._sent:  # the turn has only looked or waited so far
            guard = Guard.SURROUNDINGS
        reason = guards.moved_on(watch, self._seen, aims, guard)
        if guard is Guard.ECHO and self._sent and not reason:
            reason = guards.beyond_echo(watch, self._sent, needs_focus=not aims)
        if self._shown_to_reviewer and not reason:
            reason = guards.moved_on(watch, self._shown_to_reviewer, aims, Guard.SURROUNDINGS)
        if reason and not self._sent:  # whatever has begun may not have ended
            self._sent = Input(self._seen)
        return reason and f"{reason} since the screenshot"

    def last_look(self, width: int) -> Screenshot:
        """The screen as a job leaves it. Input that was cut short gets a moment to show."""
        self._watch.glance()
        if self._sent:
            self._settling.await_moment()
        return self._picture_of_latest(width)

    def _picture_of_latest(self, width: int) -> Screenshot:
        """It is encoded while the screen is searched for secrets, of which there are seldom any."""
        view, taken = self.latest, self._taken
        if taken and taken[0] == width and np.array_equal(taken[1].frame, view.frame):
            return taken[2]
        plain = self._encoder.submit(picture, view.frame, width, self._format)
        shown = self._to_show(view)
        return plain.result() if shown is view.frame else picture(shown, width, self._format)

    def redraw(self, width: int) -> Screenshot:
        screenshot = picture(self._shown_as_seen(), width, self._format)
        return replace(screenshot, snapshot=self._snapshot(self._seen))

    def _shown_as_seen(self) -> Frame:
        """It is kept, since what the screen showed then cannot be read later."""
        if self._shown is None or self._shown[0] is not self._seen:
            self._shown = self._seen, self._to_show(self._seen)
        return self._shown[1]

    def photograph(self, width: int) -> Screenshot:
        self._watch.glance()
        return self._picture_of_latest(width)

    def show_reviewer(self, width: int) -> Screenshot:
        screenshot, self._shown_to_reviewer = self.photograph(width), self.latest
        return screenshot

    def zoom(self, corner: Point, opposite: Point, width: int) -> Screenshot:
        self._watch.glance()
        first, second = (Box.at(self._watch.pixel(each)).padded(1) for each in (corner, opposite))
        return close_up(self._to_show(self.latest), first | second, width, self._format)
