"""What applications tell screen readers, as plain values."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

from deskq_schemas.errors import DeskqError

Point = tuple[float, float]
"""Fractions of the screen's width and height, so that no caller needs to know its pixels."""
Edges = tuple[int, int, int, int]
"""Left, top, right and bottom, in pixels."""

ERROR_PAGE = "chrome-error://chromewebdata/"
"""The address of what Chromium shows in place of a page that it has not opened."""

Role = Literal[
    "textbox",
    "password",
    "select",
    "date",
    "cell",  # of a spreadsheet
    "sheet",
    "checkbox",
    "radio",
    "option",
    "button",
    "link",
    "menu",
    "menuitem",
    "tab",
    "label",
    "scrollbar",
    "canvas",
    "other",
]
FIELD_ROLES: tuple[Role, ...] = ("textbox", "password", "select", "date", "cell")

State = Literal[
    "focused",
    "multiline",
    "prose",  # rich text, or a paragraph of it
    "checked",
    "invalid",
    "open",  # a select that shows its list, or a cell that is being edited
    "opens",  # a button that only shows a menu, a picker or a section
    "default",  # the button that Enter presses
    "clickable",  # no control, but the page listens for clicks on it
    "tool",  # part of the application, and not of its page or form
    "formula",
    "required",
    "disabled",
]


@dataclass(frozen=True)
class Element:
    handle: str
    """The same for as long as the element exists."""
    role: Role
    label: str = ""
    id: str = ""
    value: str = field(default="", repr=False)
    """As it is shown. A password has one bullet for each character."""
    states: frozenset[State] = frozenset()
    box: Edges = (0, 0, 0, 0)
    screen: tuple[int, int] = (1, 1)
    """The width and the height of the screen that `box` is on."""
    hint: str = ""
    """A placeholder, such as dd/mm/yyyy."""
    number: float | None = field(default=None, repr=False)
    """What a cell holds, if that is more than it shows."""
    parts: tuple["Element", ...] = ()
    """Of a date or a time. Each has its letters, such as yyyy, as its hint."""
    group: str = ""
    """The name that a radio button shares with its rivals."""
    beside: tuple[str, ...] = field(default=(), repr=False)
    """The other cells of its table's row. Only if it was asked for by name."""

    @property
    def is_field(self) -> bool:
        return self.role in FIELD_ROLES

    @property
    def is_being_edited(self) -> bool:
        return self.role == "cell" and "open" in self.states

    @property
    def centre(self) -> Point:
        (left, top, right, bottom), (width, height) = self.box, self.screen
        return (left + right) / 2 / width, (top + bottom) / 2 / height

    def covers(self, point: Point) -> bool:
        (left, top, right, bottom), (width, height) = self.box, self.screen
        return left <= point[0] * width <= right and top <= point[1] * height <= bottom


@dataclass(frozen=True)
class Page:
    """The web page that has the focus, or else the window."""

    handle: str
    address: str | None = None
    box: Edges = (0, 0, 0, 0)
    focus: Element | None = None
    messages: tuple[str, ...] = field(default=(), repr=False)
    """Alerts and status lines, in view or not."""
    invalid: tuple[Element, ...] = ()
    controls: tuple[Element, ...] = ()
    """Fields, tick boxes, the default button and canvases. Only if it was read in full."""
    texts: tuple[str, ...] = field(default=(), repr=False)
    """In view or not. Only if it was read in full."""
    is_file_chooser: bool = False
    is_error: bool = False
    """Whether the browser shows its own page, since it has not opened the one at `address`."""
    failed_frames: tuple[str, ...] = ()
    """The hosts of frames for which it shows one."""

    @property
    def fields(self) -> list[Element]:
        return [each for each in self.controls if each.is_field]

    @property
    def is_form(self) -> bool:
        """Whether all that can be typed in can be read. A canvas may draw fields of its own."""
        return bool(self.fields) and all(each.role != "canvas" for each in self.controls)

    @property
    def has_default_button(self) -> bool:
        return any("default" in each.states for each in self.controls)


@dataclass(frozen=True)
class Survey:
    """All of a page or a window, in view or not, by which a recipe knows where it is."""

    handle: str
    place: str = field(repr=False)
    """Its address, or else its title."""
    box: Edges = (0, 0, 0, 0)
    controls: tuple[Element, ...] = ()
    """What can be set. One with no label of its own is given its caption."""
    dialogs: tuple[str, ...] = field(default=(), repr=False)
    alerts: tuple[str, ...] = field(default=(), repr=False)
    texts: tuple[str, ...] = field(default=(), repr=False)
    """In reading order, without those in tables."""
    links: tuple[str, ...] = field(default=(), repr=False)
    """Those of the texts that are links."""
    listed: tuple[str, ...] = field(default=(), repr=False)
    """The first and the last texts in tables."""
    is_loading: bool = False


@dataclass(frozen=True)
class Destination:
    """Where the next key would go."""

    addresses: tuple[str, ...] | None
    """Of each document that claims the focus, with "" for a browser's own controls. None outside
    a browser."""
    element: Element | None
    frames: tuple[str, ...] = ()
    """The addresses of the page's frames, to which the focus could move."""


@dataclass(frozen=True)
class Sightings:
    """Where certain words are showing."""

    boxes: tuple[Edges, ...] = ()
    values: tuple[str, ...] = field(default=(), repr=False)
    """Of the fields that were asked for by name."""
    is_partial: bool = False
    """Whether an application did not answer."""


def focus_of(page: Page | None) -> Element | None:
    return page.focus if page else None


class Unresponsive(DeskqError):
    """The application did not answer within the reader's deadline."""


class Reader(Protocol):
    """It only reads. None, or nothing, stands for what cannot be read."""

    async def page(self, in_full: bool = False) -> Page | None: ...

    async def element_at(self, point: Point) -> Element | None:
        """The control that a click there would reach, or else whatever is there."""

    async def again(self, handles: Sequence[str]) -> list[Element | None]:
        """None for each that has gone. This alone raises `Unresponsive`."""

    async def options(self, select: str | None) -> list[Element]:
        """Those that can be chosen, in order: a select's, or else all that are showing."""

    async def text(self, with_fields: bool) -> str | None:
        """What is in view, in reading order."""

    async def survey(self, cells: Sequence[str] = ()) -> Survey | None:
        """A sheet's controls are the `cells` that are asked for, by their addresses."""

    async def named(self, role: str, label: str) -> list[Element]:
        """All that can be pressed and has this label, or else this id. In view or not."""

    async def default_button(self, field: str) -> Element | None:
        """The one that Enter presses in a field."""


class NoReader:
    """For a desktop that has only pixels."""

    async def page(self, in_full: bool = False) -> Page | None:
        return None

    async def element_at(self, point: Point) -> Element | None:
        return None

    async def again(self, handles: Sequence[str]) -> list[Element | None]:
        return [None] * len(handles)

    async def options(self, select: str | None) -> list[Element]:
        return []

    async def text(self, with_fields: bool) -> str | None:
        return None

    async def survey(self, cells: Sequence[str] = ()) -> Survey | None:
        return None

    async def named(self, role: str, label: str) -> list[Element]:
        return []

    async def default_button(self, field: str) -> Element | None:
        return None
