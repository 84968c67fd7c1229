"""All that a job has typed, each watched until its field has gone."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Literal

from deskq_worker.agent.checking.comparison import compare, is_same_value
from deskq_worker.agent.checking.entry import Text, WatchedEntry, is_box, is_document, is_twin
from deskq_worker.agent.checking.sending import Sends
from deskq_worker.desktop.elements import Element, Page, Point, Reader, Unresponsive

Caret = Literal["unknown", "placed", "over all"]

_WIDEST_GAP = 40


class Entries:
    def __init__(self, reader: Reader, row_values: Collection[str]) -> None:
        self.all: list[WatchedEntry] = []
        self.caret: Caret = "unknown"
        """Where the job's last keys have put it in the focused field."""
        self._reader = reader
        self._row_values = row_values
        self._owed: list[tuple[WatchedEntry, Point | None]] = []

    @property
    def watched(self) -> list[WatchedEntry]:
        return [entry for entry in self.all if entry.is_watched]

    @property
    def in_form(self) -> list[WatchedEntry]:
        return [entry for entry in self.all if entry.is_in_form]

    @property
    def differences(self) -> list[WatchedEntry]:
        return [entry for entry in self.all if entry.is_open]

    def at(self, field: Element | None) -> WatchedEntry | None:
        found = (e for e in self.watched if field and e.field and e.field.handle == field.handle)
        return next(found, None)

    def judged(
        self, step: int, text: Text, page: Page, before: Element | None, field: Element
    ) -> WatchedEntry:
        """The entry that a text has made. It counts once it is added."""
        entry = WatchedEntry(step, text, page.handle, meant=text.real, is_watched=True)
        entry.before = before.value if before else ""
        entry.judge(field)
        if entry.state == "differs" and self.caret != "over all" and not is_document(field):
            self._as_addition(entry, field)
        if field.role == "select" and len(text.real) == 1 and text.real.isalpha():
            entry.adopt(field)  # one letter only steps through the options
        if entry.state == "differs" and page.controls:
            _as_code_in_boxes(entry, field, page.fields)
        return entry

    def _as_addition(self, entry: WatchedEntry, field: Element) -> None:
        """A text may join the job's own earlier one, or another if the caret was put there for it.
        One that has merely landed beside a default differs."""
        earlier, text = self.at(field), entry.typed
        is_own = earlier and earlier.state != "differs" and not earlier.is_sent
        is_repeat = earlier and len(text.real) > 2 and earlier.meant == text.real
        if earlier and is_own and not is_repeat:
            entry.typed, entry.before = earlier.typed + text, earlier.before
            entry.meant = earlier.meant + text.real
        if (is_own and not is_repeat) or self.caret == "placed":
            old = earlier.field.value if earlier and earlier.field else entry.before
            if any(old[:n] + text.real + old[n:] == field.value for n in range(len(old) + 1)):
                entry.meant = field.value
        entry.judge(field)

    def add(self, entry: WatchedEntry) -> None:
        for each in self.all:
            each.since, each.expects = Sends.NO, None
        if (earlier := self.at(entry.field)) and earlier.is_sent and not earlier.is_open:
            earlier.is_watched = False  # this is another record
        if self.all and _goes_on_in_document(entry, self.all[-1]):
            entry.typed = self.all.pop().typed + Text(" ", " ") + entry.typed
        self.all = [each for each in self.all if not _replaces(entry, each)] + [entry]
        self._owed = [each for each in self._owed if not _pays(entry, *each)]
        self.caret = "unknown"

    def owe(self, step: int, text: Text, page: Page, point: Point | None) -> None:
        """A text that was not typed after all. The form is not whole without it."""
        self._owed.append((WatchedEntry(step, text, page.handle, meant=text.real), point))

    def call_in_debts(self, page: Page) -> None:
        """Before a form is sent, what is still owed to it becomes a difference."""
        owed, self._owed = self._owed, []
        held = [each.label if "checked" in each.states else each.value for each in page.controls]
        held += [each.typed.written for each in self.all if each.state != "differs"]
        for entry, _ in owed:
            if entry.page == page.handle and not any(is_same_value(entry.meant, v) for v in held):
                entry.state = "differs"
                self.all = [each for each in self.all if not _replaces(entry, each)] + [entry]

    def forgive_debts(self) -> None:
        self._owed = []

    def note_sent(self, sends: Sends, target: Element | None) -> None:
        for entry in self.watched:
            # Enter may have taken a suggestion, and then the field has not been replaced.
            entry.since = max(entry.since, Sends.MAYBE if entry is self.at(target) else sends)
            entry.is_sent |= sends is Sends.YES

    def find_again(self, page: Page) -> None:
        """A page may draw a field anew, as another element."""
        for entry in self.all:
            old = entry.field
            if old and entry.page == page.handle and not (entry.is_watched or entry.is_sent):
                twins = [each for each in page.fields if is_twin(each, old) and not self.at(each)]
                if len(twins) != 1 or not (old.id or old.label):
                    continue
                if twins[0].handle != old.handle or entry.state == "unread":
                    entry.field, entry.is_watched = replace(old, handle=twins[0].handle), True

    async def read_again(self) -> set[str | None]:
        """Returns the pages that did not answer."""
        silent = set()
        for page, group in groupby(self.watched, lambda entry: entry.page):
            entries = list(group)
            try:
                fields = await self._fields_of(entries)
            except Unresponsive:
                silent.add(page)
                continue
            pairs = list(zip(entries, fields, strict=True))
            # While a formula is being written, Calc gives every other cell as empty.
            pairs = [pair for pair in pairs if pair[1] and pair[1].is_being_edited] or pairs
            is_replaced = all(not field or _has_changed(entry, field) for entry, field in pairs)
            for entry, field in pairs:
                self._update(entry, field, is_replaced)
        return silent

    async def _fields_of(self, entries: Sequence[WatchedEntry]) -> list[Element | None]:
        fields = await self._reader.again([entry.field.handle for entry in entries if entry.field])
        for number, (entry, field) in enumerate(zip(entries, fields, strict=True)):
            if field and entry.more_boxes:
                boxes = [field, *filter(None, await self._reader.again(entry.more_boxes))]
                fields[number] = replace(field, value="".join(box.value for box in boxes))
        return fields

    def _update(self, entry: WatchedEntry, field: Element | None, is_replaced: bool) -> None:
        was_searching, old = entry.is_searching, entry.field
        if field is None or old is None:
            entry.is_watched = False
            return
        if "tool" in old.states:
            field = replace(field, states=field.states | {"tool"})
            entry.is_watched = "focused" in field.states and not entry.is_sent
        has_changed = _has_changed(entry, field)
        if not entry.is_watched or (field.role == "select" and "open" in field.states):
            entry.field = replace(field, value=old.value)
        elif _is_own_change(entry, field):
            entry.adopt(field)
            entry.expects = None if has_changed else entry.expects
        elif not (has_changed or was_searching or old.role == "cell" or entry.state == "unread"):
            entry.field = field
        elif has_changed and _is_cleared_away(entry, field, is_replaced):
            entry.is_watched = False
        elif has_changed or entry.state != "accepted":
            entry.judge(field)
        if "formula" in field.states and entry.meant in self._row_values and not entry.reason:
            entry.state = "differs"  # a row's value is never a program

    def accept(self, reason: str) -> list[WatchedEntry]:
        accepted, self._owed = self.differences, []
        for entry in accepted:
            entry.state, entry.reason = "accepted", reason
        return accepted


def _has_changed(entry: WatchedEntry, field: Element) -> bool:
    return entry.field is None or entry.field.value != field.value


def _is_own_change(entry: WatchedEntry, field: Element) -> bool:
    """An edit that does not mend a difference leaves it open."""
    if entry.expects == "match":  # some lists empty their field, and show the choice beside it
        is_moved_out = field.role != "select" and not field.value
        return is_moved_out or entry.meant.casefold() in field.value.casefold()
    is_sound = entry.is_searching or not entry.is_open
    return entry.expects == "choice" or (entry.expects == "edit" and is_sound)


def _is_cleared_away(entry: WatchedEntry, field: Element, is_replaced: bool) -> bool:
    """A form that has been sent may empty itself, or show another record."""
    is_blank = field.value == entry.before or not field.value.strip("0_.,/-()$€£ ")
    is_gone = (is_blank and entry.since) or (is_replaced and entry.since is Sends.YES)
    return bool(is_gone) and compare(entry.meant, field) == "differs"


def _goes_on_in_document(entry: WatchedEntry, last: WatchedEntry) -> bool:
    are_documents = all(each.field and is_document(each.field) for each in (entry, last))
    return are_documents and entry.page == last.page and entry.state == last.state == "same"


def _replaces(entry: WatchedEntry, earlier: WatchedEntry) -> bool:
    if earlier.is_watched:
        return bool(entry.field and earlier.field and entry.field.handle == earlier.field.handle)
    is_redrawn = entry.field and earlier.field and is_twin(entry.field, earlier.field)
    is_retyped = is_same_value(earlier.typed.written, entry.typed.written)
    return earlier.state == "differs" and bool(is_redrawn or is_retyped)


def _pays(entry: WatchedEntry, debt: WatchedEntry, point: Point | None) -> bool:
    is_in_its_place = point and entry.field and entry.field.covers(point)
    return is_same_value(debt.meant, entry.typed.written) or bool(is_in_its_place)


def _as_code_in_boxes(entry: WatchedEntry, first: Element, fields: Sequence[Element]) -> None:
    """A code may run through a row of small boxes, each of which passes the focus on."""
    boxes = [first]
    for box in fields:
        (left, top, _, _), last = box.box, boxes[-1].box
        is_small = is_box(box) and is_box(first)
        if is_small and abs(top - last[1]) < 4 and -2 <= left - last[2] <= _WIDEST_GAP:
            boxes.append(box)
    joined = replace(first, value="".join(box.value for box in boxes))
    if len(boxes) > 1 and compare(entry.meant.replace("-", ""), joined) != "differs":
        entry.more_boxes = tuple(box.handle for box in boxes[1:])
        entry.meant = entry.meant.replace("-", "")
        entry.judge(joined)
