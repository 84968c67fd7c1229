"""A press that has sent something, and whether the page has answered it."""

import re
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from deskq_worker.agent.checking.comparison import is_same_value
from deskq_worker.desktop.elements import Edges, Element, Page

_SLOW_SECONDS = 2
_LONGEST_SAVE = 45
_PICTURE_PIXELS = 60  # each way: more than a line of text, or a focus ring
_CLOCK = re.compile(r"\d+(:\d\d)+")
_PROGRESS = re.compile(
    r"(…|\.\.\.)\W*$|^\W*(please wait|(sav|load|process|submitt|send|work)ing)\b.{0,25}$",
    re.IGNORECASE,
)


@dataclass
class Press:
    target: Element | None
    """The button, or the field in which Enter was pressed. None for a shortcut."""
    page: Page
    """As it was then."""
    values: Sequence[str]
    """What the job had typed into it."""
    is_fresh: bool
    """Whether any of that is sent for the first time."""
    at: float = field(default_factory=time.monotonic)
    is_answered: bool = False
    is_disturbed: bool = False
    """Whether the job has sent other input since, which may be what has changed the fields."""
    was_slow: bool = False
    led_to_error: bool = False
    is_settled: bool = False
    """Whether whoever pressed has been shown the answer, where that matters."""

    @property
    def age(self) -> float:
        return time.monotonic() - self.at

    @property
    def submits(self) -> bool:
        """Whether it is taken to have sent a form, and so is owed an answer."""
        if not self.values:
            return False
        if self.target and self.target.is_field:  # Enter does nothing without a default button
            return self.page.has_default_button
        return self.is_fresh or bool(self.target and "default" in self.target.states)

    def note_answer(self) -> None:
        if not self.is_answered:
            self.is_answered, self.was_slow = True, self.submits and self.age > _SLOW_SECONDS

    def is_repeated_by(self, target: Element | None) -> bool:
        mine = self.target
        if mine is None or target is None:
            return mine is target
        if mine.is_field == target.is_field:
            is_twin = bool(mine.label) and (mine.label, mine.box) == (target.label, target.box)
            return mine.is_field or mine.handle == target.handle or is_twin
        # Enter presses the default button, unless the page has turned that off.
        return "default" in mine.states | target.states and self.age < _LONGEST_SAVE

    def is_answered_by(self, now: Page) -> bool:
        then = self.page
        if (now.handle, now.address) != (then.handle, then.address):
            return True
        if not self.is_disturbed and self._has_reacted_in_fields(now):
            return True
        old, new = self._wording(then), self._wording(now)
        if added := new - old:
            return not all(map(_PROGRESS.search, added))
        # A form's own list of suggestions closes by itself.
        return bool(old - new) and not self.values

    def has_other_values_in(self, now: Page) -> bool:
        return self.is_disturbed and _settings(now) != _settings(self.page)

    def _has_reacted_in_fields(self, now: Page) -> bool:
        """By emptying them, or by moving the focus to the next one or to one at fault."""
        focus, earlier = now.focus, self.page.focus
        has_moved = focus and focus.is_field and not (earlier and earlier.handle == focus.handle)
        is_telling = focus in now.invalid or (self.target and self.target.is_field)
        return bool(has_moved and is_telling) or _settings(now) != _settings(self.page)

    def is_answered_in_pixels(self, changes: Sequence[Edges]) -> bool:
        """As when a map is zoomed. That is too weak a sign for a form."""
        return not self.values and any(
            min(right - left, bottom - max(top, self.page.box[1])) > _PICTURE_PIXELS
            for left, top, right, bottom in changes
        )

    def _wording(self, page: Page) -> Counter[str]:
        """Without what changes by itself. After a form, that may be any number."""
        restless = r"\d+" if self.values else _CLOCK
        values = {each.value for each in page.fields}
        texts = (text for text in (*page.texts, *page.messages) if text not in values)
        return Counter(re.sub(restless, "", text) for text in texts)

    def refusal_in(self, now: Page) -> str | None:
        """What shows that the form was not taken."""
        if not (self.is_fresh and self.is_answered):
            return None
        if (now.is_error or self.led_to_error) and not (
            self.target and "tool" in self.target.states
        ):
            return "The form led to a page that was not opened, so it may not have been stored."
        for each in now.invalid:
            if each.value and any(is_same_value(value, each.value) for value in self.values):
                return f"The form has come back with the field {each.label!r} marked as invalid."
        if _is_sign_in(now) and not _passwords(self.page) and len(self.values) > 1:
            return "The form led to a sign-in page, so it may not have been stored."
        return None


def _settings(page: Page) -> list[tuple[str, bool]]:
    settable = (each for each in page.controls if each.role != "button")
    return [(each.value, "checked" in each.states) for each in settable]


def _passwords(page: Page) -> int:
    return sum(each.role == "password" for each in page.fields)


def _is_sign_in(page: Page) -> bool:
    return _passwords(page) == 1 and 1 < len(page.fields) <= 3
