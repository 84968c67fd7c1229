"""Input through pyautogui. Each operating system overrides what pyautogui gets wrong there."""

import importlib
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, Literal, NamedTuple, Protocol

import pyperclip

from deskq_worker.desktop.protocol import Impossible, MouseButton
from deskq_worker.desktop.seeing.screen import Position
from deskq_worker.desktop.systems.keys import MODIFIERS

Selection = Literal["CLIPBOARD", "PRIMARY"]
"""The second is X11's own: whatever was last selected."""

STALLED = "the app stopped responding"


def load_pyautogui() -> Any:
    # mouseinfo is a window for people, and exits the process where tkinter is missing.
    # pyscreeze takes screenshots, which mss does for us.
    sys.modules.update(dict.fromkeys(("mouseinfo", "pymsgbox", "pyscreeze")))  # type: ignore[arg-type]
    gui: Any = importlib.import_module("pyautogui")
    gui.PAUSE = 0
    gui.FAILSAFE = False  # it cannot tell the model's click in a corner from a person's
    return gui


class Owner(NamedTuple):
    """Of a window, as far as that can be known."""

    process: int | None
    name: str = ""


class Pace(Protocol):
    """Either method raises to stop the typing."""

    def before(self, position: int) -> None:
        """Return when the text's character at `position` may be sent."""

    def may_go_on(self) -> None:
        """Called during any wait."""


class System(ABC):
    command_key = "ctrl"

    def __init__(self, gui: Any) -> None:
        self.gui = gui

    @abstractmethod
    def type(self, text: str, pace: Pace) -> None:
        """Type `text` exactly."""

    def paste(self, text: str, meanwhile: Callable[[], None]) -> None:
        """The clipboard keeps it, as there is no telling when the app has fetched it."""
        pyperclip.copy(text)
        with self.holding([self.command_key, "v"]):
            pass

    def accessibility_bus(self) -> str | None:
        """Its address, if the display knows it."""
        return None

    def note_windows(self) -> None:  # noqa: B027
        """Before a run of keys, so that `catch_up` knows which windows are new."""

    def catch_up(self, meanwhile: Callable[[], None]) -> bool:
        """Wait until the app has dealt with all input so far, if that can be known here. False
        if the app has stalled."""
        return True

    def is_at_work(self) -> bool:
        """Whether the focused app is busy, if that can be known here."""
        return False

    def may_have_drawn(self) -> bool:
        """False if the screen is known to be as it was when this was last asked."""
        return True

    @abstractmethod
    def windows(self) -> Hashable:
        """A value that differs once a window opens or closes, or the focus moves."""

    @abstractmethod
    def owner_of_focus(self) -> Owner: ...

    def processes_shown_since(self, windows: Any) -> set[int | None]:
        """Those that have brought a window up. `windows` is an earlier value of that method."""
        return {self.owner_of_focus().process}

    def holds(self, selection: Selection) -> bool:
        """False if it is known to be empty."""
        return selection == "CLIPBOARD"

    def empty(self, selection: Selection) -> None:
        with suppress(pyperclip.PyperclipException):
            pyperclip.copy("")

    def layout(self) -> Hashable:
        """A value that differs once the resolution changes."""
        return tuple(self.gui.size())

    def pointer(self) -> Position:
        x, y = self.gui.position()
        return x, y

    def move(self, position: Position) -> None:
        self.gui.moveTo(*position)

    def click(self, button: MouseButton, count: int) -> None:
        if button in ("back", "forward"):
            raise Impossible(f"this system has no {button} button")
        self.gui.click(button=button, clicks=count)

    def await_click(self, button: MouseButton, meanwhile: Callable[[], None]) -> None:  # noqa: B027
        """Wait until no key can overtake the click."""

    def scroll(self, right: int, down: int) -> None:
        if down:
            self.gui.scroll(-down)
        if right:
            self.gui.hscroll(right)

    @contextmanager
    def dragging(self) -> Iterator[None]:
        self.gui.mouseDown()
        try:
            yield
        finally:
            self.gui.mouseUp()

    @contextmanager
    def holding(self, keys: Sequence[str]) -> Iterator[None]:
        names = [self.key_name(key) for key in keys]
        for name in names:
            # pyautogui would ignore the key without a word.
            if self.gui.platformModule.keyboardMapping.get(name) in (None, -1):
                raise Impossible(f"this keyboard has no {name!r} key")
        with ExitStack() as releases:
            for name in names:
                releases.callback(self.gui.keyUp, name)
                self.gui.keyDown(name)
            yield

    def key_name(self, key: str) -> str:
        return "enter" if key == "numenter" else key  # pyautogui knows only the one

    def release_everything(self) -> None:
        """Let go of whatever a person or a killed predecessor left held."""
        for key in MODIFIERS:
            self.gui.keyUp(self.key_name(key))
        for button in self.held_buttons():
            self.gui.mouseUp(button=button)

    @abstractmethod
    def held_buttons(self) -> list[str]: ...
