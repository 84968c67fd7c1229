"""A move is an action that was performed, with the screen before it and after it."""

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from deskq_schemas import actions
from deskq_schemas.actions import Action
from deskq_worker.agent.replay.pixels.stills import Still
from deskq_worker.agent.turn import Space
from deskq_worker.desktop.protocol import Impossible
from deskq_worker.desktop.seeing.changes import Box, Frame, Pixel, differences, visible
from deskq_worker.desktop.seeing.echo import is_more_than_echo
from deskq_worker.desktop.systems.keys import ENTER_KEYS, shortcuts

_PAGE_SHARE = 0.1
_HALF_LINE = 12
_TALLEST_LINE = 48
_LIST_REACH = 40, 400, 250  # to the left of a text's start, to its right, and below it


@dataclass(frozen=True, eq=False)
class Move:
    tool: str
    action: Action | None
    """None for what is never replayed, such as a plugin's call."""
    space: Space
    before: Still
    after: Still
    last_key: tuple[Box, ...] = ()
    """What a text's last character changed."""
    is_continuation: bool = False
    field: Box | None = None
    """The one that it has filled, and read back."""

    @cached_property
    def keys(self) -> str | None:
        """Such as "ctrl+s", however it was spelt."""
        if isinstance(self.action, actions.TypeText):
            return {"\t": "tab", "\n": "enter"}.get(self.action.text)
        if isinstance(self.action, actions.PressKeys):
            with suppress(Impossible):
                pressed = shortcuts(self.action.keys, "ctrl") * getattr(self.action, "repeat", 1)
                names = " ".join(map("+".join, pressed))
                return "enter" if names in ENTER_KEYS else names
        return None

    @property
    def text(self) -> str | None:
        is_text = isinstance(self.action, actions.TypeText | actions.FillField) and not self.keys
        return getattr(self.action, "text", None) if is_text else None

    @cached_property
    def aims(self) -> list[Pixel]:
        height, width = self.before.frame.shape
        points = self.space.points(self.action) if self.action else ()
        return [(round(x * (width - 1)), round(y * (height - 1))) for x, y in points]

    @cached_property
    def changes(self) -> list[Box]:
        return self.visible_changes()

    def visible_changes(self, ignoring: Iterable[Box] = (), within: Box | None = None) -> list[Box]:
        frames = self.before.frame, self.after.frame
        return visible(differences(*frames, ignoring, within), *frames)

    @cached_property
    def leaves_page(self) -> bool:
        share = sum(box.area for box in self.changes) / self.after.frame.size
        return self.text is None and share >= _PAGE_SHARE

    @property
    def may_commit(self) -> bool:
        """Whether its keys or its pixels say that it could send a form. So may its target."""
        keys = self.keys or ""
        is_command = "enter" in keys or ("ctrl+" in keys and keys != "ctrl+a") or "alt+" in keys
        return self.leaves_page or is_command or ("\n" in (self.text or "") and not self.aims)

    @cached_property
    def echo(self) -> list[Box]:
        """Where a text has shown. What it has found is no echo."""
        if field := self.field:
            return [*(line for line in self._lines if not line.overlaps(field)), field]
        return self._lines[:1] if self.opens_list else self._lines

    @cached_property
    def _lines(self) -> list[Box]:
        lines = echo_of(self.before.frame, self.after.frame, self.last_key)
        return sorted(lines, key=lambda box: (box.top, box.left))

    @cached_property
    def opens_list(self) -> bool:
        """Whether a text has made results or suggestions come up, or go, below its field."""
        if self.field or not self._lines:
            return False
        line = self._lines[0]
        (left, right, down), before, after = _LIST_REACH, self.before.frame, self.after.frame
        below = Box(line.left - left, line.bottom + 4, line.left + right, line.bottom + down)
        return is_more_than_echo(before, after, differences(before, after, within=below))

    @cached_property
    def place(self) -> Pixel | None:
        """Where on the screen it does its work."""
        if self.aims:
            return self.aims[0]
        box = max(self.echo or self.changes, key=lambda box: box.top, default=None)
        return (box.left, (box.top + box.bottom) // 2) if box else None

    @cached_property
    def effect(self) -> Box | None:
        """The change that is nearest to a click."""
        if not self.aims:
            return None
        frames = self.before.frame, self.after.frame
        changes = visible(differences(*frames, gap=6), *frames)
        return min(changes, key=lambda box: distance(box, self.aims[0]), default=None)


def echo_of(before: Frame, after: Frame, last_key: Iterable[Box]) -> list[Box]:
    """What has changed on each line where the last character showed, and adjoins it."""
    lines: list[Box] = []
    for key in last_key:
        if key.bottom - key.top <= _TALLEST_LINE:
            middle, half = (key.top + key.bottom) // 2, max((key.bottom - key.top) // 2, _HALF_LINE)
            band = Box(0, middle - half, after.shape[1], middle + half)
            lines += filter(key.overlaps, differences(before, after, within=band))
    return list(dict.fromkeys(lines))


def distance(box: Box, pixel: Pixel) -> float:
    x, y = pixel
    return math.hypot(max(box.left - x, 0, x - box.right), max(box.top - y, 0, y - box.bottom))
