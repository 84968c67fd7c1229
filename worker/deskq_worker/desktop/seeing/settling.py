"""Waits for the screen to answer an input: no longer than it must, and not while it is busy."""

import math
import time
from collections.abc import Callable
from typing import Protocol

from deskq_worker.desktop.seeing.changes import Box
from deskq_worker.desktop.seeing.echo import share_a_field
from deskq_worker.desktop.seeing.signs import has_faded, has_new_ellipsis, is_blank
from deskq_worker.desktop.seeing.watch import POLL_SECONDS, SLOW_POLL_SECONDS, Input, View, Watch

_REACTION_SECONDS = 0.6
_ECHO_SECONDS = 0.3
_WORK_SECONDS = 0.4
_LONGEST_SETTLING = 1.5
_LONGEST_BUSY = 8

# How long the screen must be quiet. A large repaint is usually the whole reaction. A new window
# is drawn in several goes, but a browser's shows a spinner or a blank page until it is done. A
# button that lights up, or a flicker after Enter, only says that the input has arrived, and
# waiting for the rest is far cheaper than one more model request.
_QUIET_AFTER_ECHO = 0.04
_QUIET_AFTER_LARGE = 0.05
_QUIET_AFTER_FOCUS = 0.12
_QUIET_AFTER_PAGE = 0.12
_QUIET_AFTER_SMALL = 0.2
_QUIET_AFTER_WINDOW = 0.35
_QUIET_AFTER_WORK = 0.4
_QUIET_AFTER_FEEDBACK = 0.55
_QUIET_WHILE_BLANK = 1.0
_QUIET_WHILE_FADED = 1.5
_QUIET_WHILE_ELLIPSIS = 3.0

_LARGE_SHARE = 0.1
_TICK_BOX_PIXELS = 30
_LINE_PIXELS = 40


class App(Protocol):
    def is_at_work(self) -> bool:
        """Whether the focused app has been busy since about the last time that this was asked."""


class Settling:
    def __init__(self, watch: Watch, app: App) -> None:
        self._watch = watch
        self._app = app
        self._is_ever_at_rest = True
        self._midway: tuple[Input, View] | None = None
        self._idle_spinners: list[Box] = []
        """Those that outlasted the longest wait, and so say nothing."""

    def wait(
        self,
        sent: Input,
        meanwhile: Callable[[View], object] = lambda view: None,
        *,
        is_midway: bool = False,
    ) -> tuple[View, bool]:
        """Wait for a reaction and then for quiet. Says if there was one.

        `meanwhile` is given each view that may turn out to be the settled one. Midway through a
        turn, a plain echo is all that the next action needs.
        """
        watch, give_up_at = self._watch, time.monotonic() + _LONGEST_BUSY
        self._app.is_at_work()
        if not self._await_reaction(sent, give_up_at):
            return watch.latest, False
        first_changes = self._reactions(sent)
        still, quiet, restless_at = watch.latest, 0.0, watch.latest.time + _LONGEST_SETTLING
        if self._midway and self._midway[0] is sent and not watch.changes_since(self._midway[1]):
            still = self._midway[1]  # the turn has stopped there, and that quiet counts too
        while watch.latest.time < give_up_at:
            time.sleep(POLL_SECONDS if quiet <= _QUIET_AFTER_LARGE else SLOW_POLL_SECONDS)
            has_changed = self._sees_news(sent) or watch.latest.windows != still.windows
            if self._is_busy():
                still, quiet, restless_at = watch.latest, 0.0, watch.latest.time + _LONGEST_SETTLING
                time.sleep(SLOW_POLL_SECONDS / 2)
            elif has_changed and watch.latest.time > restless_at:
                return watch.latest, True
            elif has_changed:
                still, quiet = watch.latest, 0.0
            else:
                meanwhile(still)
                quiet = quiet or self._quiet_needed(sent, is_midway)
                if watch.latest.time - still.time >= quiet and not self._awaits_tick(sent):
                    self._midway = (sent, still) if is_midway else None
                    return still, not self._was_animation(first_changes, sent)
        self._idle_spinners += watch.motions.spinners()
        self._is_ever_at_rest = False
        return watch.latest, True

    def await_echo(self, quiet: float) -> None:
        """Wait until the keys sent since the last glance have shown, and `quiet` seconds more."""
        watch, give_up_at, still_since = self._watch, time.monotonic() + _ECHO_SECONDS, math.inf
        while watch.latest.time < min(give_up_at, still_since + quiet):
            time.sleep(POLL_SECONDS / 2)
            if watch.glance():
                still_since = watch.latest.time

    def await_moment(self) -> None:
        give_up_at = time.monotonic() + _QUIET_AFTER_WINDOW
        while self._watch.latest.time < give_up_at:
            time.sleep(2 * _QUIET_AFTER_LARGE)
            if not self._watch.glance():
                break

    def _await_reaction(self, sent: Input, give_up_at: float) -> bool:
        watch, started = self._watch, time.monotonic()
        was_focused = sent.caret and self._is_at_click(sent, sent.caret)
        patience = _ECHO_SECONDS if sent.is_one_key else _REACTION_SECONDS
        patience = _QUIET_AFTER_FOCUS if was_focused else patience
        while True:
            watch.glance()
            if watch.latest.windows != sent.before.windows or self._reactions(sent):
                return True
            waited, is_busy = watch.latest.time - started, self._is_busy()
            if waited > patience and not (is_busy and watch.latest.time < give_up_at):
                self._is_ever_at_rest &= not is_busy
                return False
            time.sleep(POLL_SECONDS if waited < 0.15 else SLOW_POLL_SECONDS)

    def _sees_news(self, sent: Input) -> bool:
        """A new window's caret has yet to be known as one that blinks."""
        changes = self._watch.glance()
        is_new_window = self._watch.latest.windows != sent.before.windows
        return any(not (is_new_window and box.is_caret) for box in changes)

    def _reactions(self, sent: Input) -> list[Box]:
        """A caret that has moved is one. A caret that blinks is not."""
        changes = self._watch.changes_since(sent.before)
        return [box for box in changes if box not in (sent.caret, sent.blinker)]

    def _was_animation(self, changes: list[Box], sent: Input) -> bool:
        """Whether what seemed a reaction has turned out to be going on by itself."""
        watch = self._watch
        older = [each for each in watch.motions.live if each.began <= sent.before.time]
        reaches = [each.reach for each in older if each.is_animation]
        is_explained = all(any(map(box.overlaps, reaches)) for box in changes)
        is_all = watch.latest.windows == sent.before.windows and not self._reactions(sent)
        return bool(changes) and is_explained and is_all

    def _awaits_tick(self, sent: Input) -> bool:
        """Each tick ends a wait, so clicks fall into step with a clock and seem to cause it."""
        return bool(sent.clicked) and self._watch.motions.has_doubtful_clock()

    def _is_busy(self) -> bool:
        motions = self._watch.motions
        if any(not any(map(box.overlaps, self._idle_spinners)) for box in motions.spinners()):
            return True
        # Beside a video, an app is always at work.
        return self._is_ever_at_rest and not motions.has_animation() and self._app.is_at_work()

    def _quiet_needed(self, sent: Input, is_midway: bool) -> float:
        before, now, changes = sent.before, self._watch.latest, self._reactions(sent)
        if now.frame.shape != before.frame.shape:
            return _QUIET_AFTER_WINDOW
        has_new_window = now.windows != before.windows
        is_large = self._watch.share(changes) >= _LARGE_SHARE
        is_replaced = has_new_window or (is_large and not is_blank(before.frame))
        if is_replaced and is_blank(now.frame):
            return _QUIET_WHILE_BLANK
        if has_new_window:
            return _QUIET_AFTER_PAGE if sent.opens_page else _QUIET_AFTER_WINDOW
        if not sent.is_text and has_faded(before.frame, now.frame, changes):
            return _QUIET_WHILE_FADED
        if is_large:
            return _QUIET_AFTER_LARGE
        if has_new_ellipsis(before.frame, now.frame, changes):
            return _QUIET_WHILE_ELLIPSIS
        if sent.is_enter:
            return _QUIET_AFTER_FEEDBACK
        if sent.clicked:
            return self._quiet_after_click(sent, changes, is_midway)
        # Once a save is over, LibreOffice takes a further 0.3 s to mark the file as saved.
        if not sent.is_text and now.time - before.time > _WORK_SECONDS:
            return _QUIET_AFTER_WORK
        if is_midway:
            return _QUIET_AFTER_ECHO if sent.is_text else _QUIET_AFTER_SMALL
        # A text that has changed more than its line may have started a search.
        changes = self._watch.changes_since(sent.before_text) if sent.before_text else changes
        is_searching = sent.is_text and any(box.bottom - box.top > _LINE_PIXELS for box in changes)
        return _QUIET_AFTER_FEEDBACK if is_searching else _QUIET_AFTER_SMALL

    def _quiet_after_click(self, sent: Input, changes: list[Box], is_midway: bool) -> float:
        assert sent.clicked
        caret = self._watch.caret_since(sent)
        if caret and self._is_at_click(sent, caret):
            return _QUIET_AFTER_ECHO if is_midway else _QUIET_AFTER_FOCUS
        feedback = filter(self._watch.surroundings(sent.clicked).overlaps, changes)
        is_button = any(box.right - box.left > _TICK_BOX_PIXELS for box in feedback)
        return _QUIET_AFTER_FEEDBACK if is_button else _QUIET_AFTER_SMALL

    def _is_at_click(self, sent: Input, caret: Box) -> bool:
        return bool(sent.clicked and share_a_field(self._watch.latest.frame, caret, sent.clicked))
