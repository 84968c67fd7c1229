"""A press that has sent something, and whether the page has answered it."""

import re
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from deskq_worker.desktop.elements import Edges, Element, Page

_SLOW_SECONDS = 2
_LONGEST_SAVE = 45
_MOST_WORDS = 50
_PICTURE_PIXELS = 60  # each way: more than a line of text, or a focus ring
_CLOCK = re.compile(r"\d+(:\d\d)+")
PROGRESS = re.compile(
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
    answer: list[str] = field(default_factory=list)
    """The texts that have appeared, some of which may have faded."""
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
            return not all(map(PROGRESS.search, added))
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

    def note_words(self, now: Page) -> None:
        known = {*self.page.texts, *self.page.messages, *(each.value for each in now.fields)}
        for text in (*now.messages, *now.texts):
            is_told = text in known or any(text in earlier for earlier in self.answer)
            if not is_told and len(self.answer) < _MOST_WORDS and not PROGRESS.search(text):
                self.answer.append(text)


def _settings(page: Page) -> list[tuple[str, bool]]:
    settable = (each for each in page.controls if each.role != "button")
    return [(each.value, "checked" in each.states) for each in settable]
