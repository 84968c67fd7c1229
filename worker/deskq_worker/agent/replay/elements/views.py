"""A page at one moment, with its controls by name and without any secret."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from deskq_worker.agent.checking.comparison import compare
from deskq_worker.agent.checking.entry import Text
from deskq_worker.agent.checking.moments import moment_in
from deskq_worker.agent.checking.presses import PROGRESS
from deskq_worker.agent.secrets import Secrets
from deskq_worker.desktop.elements import Edges, Element, Survey

TICKED = "ticked"


class Name(NamedTuple):
    role: str
    label: str
    """With # for each number, so that the fields of every line share theirs."""


class Slot(NamedTuple):
    name: Name
    nth: int
    """Among the controls of that name, from 0."""


@dataclass(frozen=True)
class Control:
    """All the radio buttons of a group are one, whose value is the label of the chosen."""

    slot: Slot
    value: str
    typed: str | None = None
    """What was typed to make it hold that."""
    is_required: bool = False
    is_invalid: bool = False

    @property
    def text(self) -> str | None:
        """What would make it hold its value again. None if that is hidden."""
        if self.typed is not None:
            return self.typed
        return None if "•" in self.value else self.value


@dataclass(frozen=True)
class View:
    place: str
    controls: tuple[Control, ...] = ()
    dialogs: tuple[str, ...] = ()
    alerts: tuple[str, ...] = ()
    texts: tuple[str, ...] = ()
    links: tuple[str, ...] = ()
    listed: tuple[str, ...] = ()

    @property
    def slots(self) -> dict[Slot, Control]:
        return {control.slot: control for control in self.controls}

    @property
    def names(self) -> Counter[Name]:
        return Counter(control.slot.name for control in self.controls)

    def remembering(self, earlier: "View") -> "View":
        """With the words that have faded since."""

        def kept(now: tuple[str, ...], then: tuple[str, ...]) -> tuple[str, ...]:
            faded = Counter(then) - Counter(now)
            return *now, *(text for text in faded if not PROGRESS.search(text))

        alerts, texts = kept(self.alerts, earlier.alerts), kept(self.texts, earlier.texts)
        return replace(self, alerts=alerts, texts=texts, links=kept(self.links, earlier.links))


@dataclass(frozen=True)
class Scene:
    """A view of the page that is there now."""

    view: View
    page: str
    box: Edges
    is_loading: bool
    elements: Mapping[Slot, list[Element]] = field(repr=False)

    @classmethod
    def of(cls, survey: Survey, typed: Mapping[str, Text], secrets: Secrets) -> "Scene":
        """`typed` is by the fields' handles."""

        def hidden(texts: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(map(secrets.hide_in_reading, texts))

        elements = _by_slot(survey.controls, secrets)
        controls = tuple(_control(slot, each, typed, secrets) for slot, each in elements.items())
        words = survey.dialogs, survey.alerts, survey.texts, survey.links, survey.listed
        view = View(secrets.hide_in_reading(survey.place), controls, *map(hidden, words))
        return cls(view, survey.handle, survey.box, survey.is_loading, elements)

    def slots_of(self, handle_or_label: str) -> Iterator[Slot]:
        for slot, elements in self.elements.items():
            if any(handle_or_label in (each.handle, each.label) for each in elements):
                yield slot


def _by_slot(controls: tuple[Element, ...], secrets: Secrets) -> dict[Slot, list[Element]]:
    elements: dict[Slot, list[Element]] = {}
    counts, slots_of_groups = Counter[Name](), dict[str, Slot]()
    for each in controls:
        label = each.group if each.role == "radio" else each.label or each.id or each.hint
        label = secrets.hide_in_reading(label).strip(" :*")
        name = Name(each.role, label if each.role == "cell" else re.sub(r"\d+", "#", label))
        slot = Slot(name, counts[name])
        if each.role == "radio":
            slot = slots_of_groups.setdefault(each.group, slot)
        counts[name] += slot not in elements
        elements.setdefault(slot, []).append(each)
    return elements


def _control(
    slot: Slot, elements: list[Element], typed: Mapping[str, Text], secrets: Secrets
) -> Control:
    first, chosen = elements[0], [each for each in elements if "checked" in each.states]
    value = first.value
    if first.role == "radio":
        value = ", ".join(each.label for each in chosen)
    elif first.role == "checkbox":
        value = TICKED * len(chosen)
    elif first.role == "date" and (moment := moment_in(value, first.hint)):
        clock = moment.clock and f"{moment.clock:%H:%M}"
        value = " ".join(str(part) for part in (moment.day, clock) if part)
    text = typed.get(first.handle)
    holds_it = text is not None and compare(text.real, first) != "differs"
    return Control(
        slot,
        secrets.hide_in_reading(value),
        secrets.hide(text.written) if text and holds_it else None,
        "required" in first.states,
        "invalid" in first.states and bool(value) and first.role in ("textbox", "date"),
    )
