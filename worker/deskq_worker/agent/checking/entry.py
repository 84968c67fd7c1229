"""One field that a job has typed in, and what becomes of its value."""

from dataclasses import dataclass
from typing import Literal

from deskq_schemas.entry import Entry, EntryState
from deskq_worker.agent.checking.comparison import compare
from deskq_worker.agent.checking.sending import Sends
from deskq_worker.agent.secrets import Secrets
from deskq_worker.agent.text import clipped, quoted
from deskq_worker.desktop.elements import Element

_TALLEST_FIELD = 300
_WIDEST_BOX = 120
_RECORDED_CHARACTERS = 300


@dataclass(frozen=True)
class Text:
    real: str
    written: str
    """With a placeholder for each secret."""

    def __add__(self, other: "Text") -> "Text":
        return Text(self.real + other.real, self.written + other.written)

    @property
    def is_secret(self) -> bool:
        return self.real != self.written


def is_document(field: Element) -> bool:
    """What is typed into an editor joins whatever is there."""
    is_tall = field.box[3] - field.box[1] > _TALLEST_FIELD
    return "multiline" in field.states and (is_tall or "prose" in field.states)


def is_box(field: Element) -> bool:
    """Whether it is small enough to be one of a row, through which a code runs."""
    return field.role in ("textbox", "password") and field.box[2] - field.box[0] <= _WIDEST_BOX


def is_twin(one: Element, other: Element) -> bool:
    return (one.role, one.id, one.label) == (other.role, other.id, other.label)


@dataclass(eq=False)
class WatchedEntry:
    step: int
    typed: Text
    page: str | None = None
    field: Element | None = None
    """As it was last read. None if the text reached no field, or none that can be read."""
    meant: str = ""
    """All that the field is to hold."""
    before: str = ""
    state: EntryState = "unread"
    reason: str | None = None
    more_boxes: tuple[str, ...] = ()
    """Those that the rest of a code has run into."""
    is_watched: bool = False
    is_sent: bool = False
    since: Sends = Sends.NO
    """The most that has been done to send it since the job last typed."""
    expects: Literal["edit", "choice", "match"] | None = None
    """A change of the job's own making. A match is a choice among what the text has found."""

    @property
    def is_open(self) -> bool:
        """An address bar that has been left can no longer do harm."""
        is_left_tool = self.field and "tool" in self.field.states and not self.is_watched
        return self.state == "differs" and not is_left_tool

    @property
    def is_searching(self) -> bool:
        return bool(self.field and self.field.role == "select" and "open" in self.field.states)

    @property
    def is_in_form(self) -> bool:
        field = self.field if self.is_watched else None
        return bool(field and field.role != "cell" and "tool" not in field.states)

    @property
    def name(self) -> str | None:
        return (self.field.label or self.field.id or self.field.role) if self.field else None

    def judge(self, field: Element) -> None:
        self.field = field
        if is_document(field):  # once it is in, the document may be worked on in any way
            is_in = " ".join(self.meant.split()) in " ".join(field.value.split())
            self.state, self.is_watched = "same" if is_in else "differs", not is_in
        else:
            self.state = compare(self.meant, field)

    def adopt(self, field: Element) -> None:
        """What the job has chosen or edited replaces what it typed."""
        shown = "•" * len(field.value) if self.typed.is_secret else field.value
        self.is_watched = bool(field.value)
        if self.is_watched:
            self.field, self.meant, self.typed = field, field.value, Text(field.value, shown)
        self.state = "same"

    def record(self, secrets: Secrets) -> Entry:
        typed, found = self._shown(secrets)
        return Entry(
            step=self.step,
            field=self.name and clipped(secrets.hide_in_reading(self.name), _RECORDED_CHARACTERS),
            typed=clipped(typed, _RECORDED_CHARACTERS),
            found=None if found is None else clipped(found, _RECORDED_CHARACTERS),
            state=self.state,
            reason=self.reason and clipped(secrets.hide(self.reason), _RECORDED_CHARACTERS),
        )

    def difference(self, secrets: Secrets) -> str:
        typed, found = self._shown(secrets)
        if self.field is None or found is None:
            return f"No field holds {quoted(typed)}."
        label = secrets.hide_in_reading(self.field.label or self.field.id)
        name = f"The field {quoted(label)}" if label else f"The {self.field.role}"
        if self._may_hold_secret(secrets) or self.field.role == "password":
            holds = f"{len(self.field.value)} characters, which are not the {len(self.meant)}"
            return f"{name} holds {holds} of {quoted(typed)}."
        if is_document(self.field):
            return f"{name} does not hold {quoted(typed)}, which was typed."
        if "formula" in self.field.states:
            return f"{name} has taken {quoted(typed)} for a formula, and shows {quoted(found)}."
        return f"{name} holds {quoted(found)}, but {quoted(typed)} was typed."

    def _shown(self, secrets: Secrets) -> tuple[str, str | None]:
        typed, field = secrets.hide(self.typed.written), self.field
        if field and field.role == "password" and not self.typed.is_secret:
            typed = "•" * len(typed)
        if field is None or self.state == "unread":
            return typed, None
        if field.role == "password":
            return typed, field.value
        if self.state == "same" and (self.typed.is_secret or is_document(field)):
            return typed, typed
        if self._may_hold_secret(secrets):
            return typed, "•" * len(field.value)
        return typed, secrets.hide_in_reading(field.value)

    def _may_hold_secret(self, secrets: Secrets) -> bool:
        field = self.field
        has_remains = field and field.handle in secrets.fields and field.value != self.typed.real
        return self.typed.is_secret or bool(has_remains)
