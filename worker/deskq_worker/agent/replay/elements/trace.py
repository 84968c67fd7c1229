"""What was done for one row, by whoever did it. How they got from field to field is no part."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from deskq_worker.agent.replay.elements.views import Slot, View
from deskq_worker.agent.replay.texts import LINE_PREFIX, Row

KEYS = "keys"


@dataclass(frozen=True)
class Record:
    """A row's values, as its task shows them."""

    head: dict[str, str]
    lines: tuple[dict[str, str], ...] = ()

    def at(self, line: int) -> Row:
        own = self.lines[line] if line < len(self.lines) else {}
        return self.head | {LINE_PREFIX + column: own[column] for column in own}


@dataclass(frozen=True)
class Press:
    role: str = ""
    """Of its target, or `KEYS` for a shortcut. Empty if it cannot be repeated."""
    label: str = ""
    beside: tuple[str, ...] = ()
    twins: int = 1
    """How many there were that nothing told apart."""
    nth: int = 0
    clicks: int = 1
    """None were made if it was Enter that pressed a form's default button."""
    focus: Slot | None = None
    """The field that any keys went to."""

    @property
    def is_aimless(self) -> bool:
        return (self.role, self.label) in (("other", ""), (KEYS, "esc"))


@dataclass(frozen=True)
class Visit:
    """From one press to the next."""

    arrival: View
    end: View
    settings: tuple[Slot, ...] = ()
    press: Press | None = None
    """None for a row's last visit."""
    openers: tuple[tuple[Slot, Press], ...] = ()
    """For each control that was not there at first, what added it."""
    is_opaque: bool = False
    """Whether something was done that neither a control nor a press tells of."""


@dataclass(frozen=True)
class Trace:
    record: Record
    visits: tuple[Visit, ...]
    task_words: str
    """A number that was typed and is no column's must be among these, or it may be today's."""
    output: Any = None
    by_person: bool = False


def joined(visits: Sequence[Visit]) -> tuple[Visit, ...]:
    """A press that only adds controls, such as a further line's, ends no visit. Nor does one that
    has done nothing."""
    whole = [visits[-1]]
    for visit in reversed(visits[:-1]):
        later = whole[0]
        added = later.arrival.slots.keys() - visit.end.slots.keys()
        used = [slot for slot in later.settings if slot in added]
        if visit.press and visit.press.role and _has_stayed(visit, later.arrival):
            then, now = visit.end, later.arrival
            has_news = added or {*now.texts, *now.listed} - {*then.texts, *then.listed}
            if used or (visit.press.is_aimless and not has_news):
                # A switch that is drawn over its tick box has no name of its own.
                changed = (each.slot for each in now.controls if each not in then.controls)
                toggled = [s for s in changed if not used and s.name.role in ("checkbox", "radio")]
                whole[0] = replace(
                    later,
                    arrival=visit.arrival,
                    settings=tuple(dict.fromkeys((*visit.settings, *toggled, *later.settings))),
                    openers=(*((slot, visit.press) for slot in used), *later.openers),
                    is_opaque=visit.is_opaque or later.is_opaque,
                )
                continue
        whole.insert(0, visit)
    return tuple(whole)


def _has_stayed(visit: Visit, after: View) -> bool:
    then, now = visit.end.slots, after.slots
    is_same_page = (visit.end.place, visit.end.dialogs) == (after.place, after.dialogs)
    if not (is_same_page and then.keys() <= now.keys()):
        return False
    return all(then[slot].text == now[slot].text for slot in visit.settings)
