"""Judges whether the screen has moved on since it was seen, in a way that matters to an action."""

import time
from collections.abc import Sequence

from deskq_worker.desktop.protocol import Guard
from deskq_worker.desktop.seeing.changes import Box, Pixel, differences, visible
from deskq_worker.desktop.seeing.dialogs import has_opened_dialog
from deskq_worker.desktop.seeing.echo import has_letters_at, is_more_than_echo, share_a_field
from deskq_worker.desktop.seeing.watch import POLL_SECONDS, SLOW_POLL_SECONDS, Input, View, Watch

_LARGE_SHARE = 0.01  # of the screen's area
_LONGEST_DOUBT = 2.5
_AIM = 32, 6  # pixels to each side: a button's label, but not the field above it

WINDOWS_CHANGED = "a window has opened, closed or taken the focus"
DIALOG_OPENED = "a dialog or a new page has opened"
_TARGET_CHANGED = "what the action aims at has changed"


def moved_on(watch: Watch, seen: View, aims: Sequence[Pixel], guard: Guard) -> str | None:
    is_echo = guard is Guard.ECHO
    targets = [Box.at(aim).padded(*_AIM) if is_echo else watch.surroundings(aim) for aim in aims]
    watch.glance()
    if _has_come_to_rest(watch, seen, targets):
        return _TARGET_CHANGED
    give_up_at = watch.latest.time + _LONGEST_DOUBT
    while True:
        reason, changes = _judge(watch, seen, targets, guard)
        # A moment's watching is cheaper than asking the model again for a clock's sake.
        if not _may_be_animation(watch, seen, changes) or watch.latest.time > give_up_at:
            return reason
        time.sleep(SLOW_POLL_SECONDS)
        watch.glance()


def is_sure_to_have_moved_on(watch: Watch, seen: View) -> bool:
    """Whatever the action is. This takes no new frame, and never waits."""
    reason, changes = _judge(watch, seen, [], Guard.SURROUNDINGS)
    return bool(reason) and not _may_be_animation(watch, seen, changes)


def beyond_echo(watch: Watch, sent: Input, *, needs_focus: bool) -> str | None:
    """What has happened since an earlier input of the turn, apart from its echo."""
    old, new = sent.before.frame, watch.latest.frame
    if has_opened_dialog(old, new, watch.animations_since(sent.before)):
        return DIALOG_OPENED
    changes = watch.changes_since(sent.before)
    if is_more_than_echo(old, new, changes):
        return "something has opened, closed or moved"
    has_shown = has_letters_at(sent.caret, old, new) if sent.caret else changes
    if sent.is_text and not has_shown:
        return "the text has not shown, so the focus may have been lost"
    caret = watch.caret_since(sent) if needs_focus and sent.clicked else None
    if caret and sent.clicked and not share_a_field(new, caret, sent.clicked):
        return "the focus has gone elsewhere than the click"
    return None


def _judge(
    watch: Watch, seen: View, targets: list[Box], guard: Guard
) -> tuple[str | None, list[Box]]:
    """Why the screen has moved on, if it has, and the changes that say so."""
    now, animations = watch.latest, watch.animations_since(seen)
    if now.frame.shape != seen.frame.shape:
        return "the screen's resolution has changed", []
    # Keys have no point to aim at: their target is the window with the focus.
    if (guard is not Guard.TARGET or not targets) and now.windows != seen.windows:
        return WINDOWS_CHANGED, []
    frames = seen.frame, now.frame
    if guard is Guard.ECHO:  # the echo beside a target must not count as part of a change at it
        found = (box for each in targets for box in differences(*frames, animations, within=each))
        changes = visible(found, *frames)
        return (_TARGET_CHANGED if changes else None), changes
    changes = visible(differences(*frames, animations), *frames)
    if at_target := [box for box in changes if any(map(box.overlaps, targets))]:
        return _TARGET_CHANGED, at_target
    is_large = watch.share(changes) >= _LARGE_SHARE
    if (guard is Guard.WHOLE_SCREEN and changes) or (guard is Guard.SURROUNDINGS and is_large):
        return "the screen has changed", changes
    return None, []


def _may_be_animation(watch: Watch, seen: View, changes: list[Box]) -> bool:
    return any(
        not motion.is_animation and any(map(motion.reach.overlaps, changes))
        for motion in watch.motions.under_way_at(seen.time)
    )


def _has_come_to_rest(watch: Watch, seen: View, targets: list[Box]) -> bool:
    """Whether something now stands still at a target that was animating, such as a dialog
    in the middle of a video or a button where a spinner was."""
    for motion in watch.motions.under_way_at(seen.time):
        for target in filter(motion.reach.overlaps, targets if motion.is_animation else ()):
            start = watch.latest
            if not differences(seen.frame, start.frame, within=target):
                continue
            while not differences(start.frame, watch.latest.frame, within=target):
                if watch.latest.time - start.time > motion.beat:
                    return True
                time.sleep(POLL_SECONDS)
                watch.glance()
    return False
