import os
import socket
import struct
import tempfile
import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any

from Xlib import X, Xatom, error, xauth
from Xlib.display import Display
from Xlib.ext.xtest import fake_input

from deskq_worker.desktop.protocol import MouseButton, PartlyPerformed
from deskq_worker.desktop.systems.portable import Owner, Pace, Selection, System, load_pyautogui
from deskq_worker.desktop.systems.x11.activity import Activity
from deskq_worker.desktop.systems.x11.damage import Damage
from deskq_worker.desktop.systems.x11.focus import Focus
from deskq_worker.desktop.systems.x11.keyboard import STALL_SECONDS, Keyboard
from deskq_worker.desktop.systems.x11.owners import Owners

_BUTTONS = {"left": 1, "middle": 2, "right": 3, "back": 8, "forward": 9}
_BUTTON_MASKS = {"left": X.Button1Mask, "middle": X.Button2Mask, "right": X.Button3Mask}
_FAMILY_WILD = 0xFFFF
_SECONDS_BETWEEN_CLICKS = 0.005  # Chromium takes events with one timestamp for one event


class X11(System):
    def __init__(self) -> None:
        with _plain_authority():
            super().__init__(load_pyautogui())
            self._display = Display()
            self._damage = Damage(Display())
        self._root = self._display.screen().root
        self._focus = Focus(self._display)
        self._owners = Owners(self._display)
        self._activity = Activity(self._display, self._owners)
        self._keyboard = Keyboard(self._display, self._focus)

    def type(self, text: str, pace: Pace) -> None:
        self._keyboard.type(text, pace)

    def paste(self, text: str, meanwhile: Callable[[], None]) -> None:
        self._keyboard.paste(text, meanwhile)

    def accessibility_bus(self) -> str | None:
        """Qt 5 finds it only on the root window, so a bus that is missing there is put there."""
        atom = self._display.intern_atom("AT_SPI_BUS")
        found = self._root.get_full_property(atom, Xatom.STRING)
        given = os.environ.get("AT_SPI_BUS_ADDRESS")
        if given and not found:
            self._root.change_property(atom, Xatom.STRING, 8, given.encode())
            self._display.sync()
        return given or (os.fsdecode(found.value) if found else None)

    def note_windows(self) -> None:
        self._focus.note_windows()

    def catch_up(self, meanwhile: Callable[[], None]) -> bool:
        if not self._focus.caught_up(STALL_SECONDS, meanwhile):
            return False
        self._focus.await_new_windows()
        return True

    def holding(self, keys: Sequence[str]) -> AbstractContextManager[None]:  # type: ignore[override]
        return self._keyboard.holding(keys)

    def click(self, button: MouseButton, count: int) -> None:
        for event in (X.ButtonPress, X.ButtonRelease) * count:
            fake_input(self._display, event, _BUTTONS[button])
            self._display.sync()
            time.sleep(_SECONDS_BETWEEN_CLICKS if count > 1 else 0)

    def await_click(self, button: MouseButton, meanwhile: Callable[[], None]) -> None:
        # A window manager freezes the pointer until it has passed a press on. Keys are not frozen,
        # so the next ones would overtake the click.
        give_up_at = time.monotonic() + STALL_SECONDS
        while button in self.held_buttons():
            if time.monotonic() > give_up_at:
                raise PartlyPerformed("the window manager has not passed the click on")
            meanwhile()
            time.sleep(0.001)

    def is_at_work(self) -> bool:
        return self._activity.is_at_work()

    def may_have_drawn(self) -> bool:
        return self._damage.may_have_drawn()

    def windows(self) -> Hashable:
        return self._focus.arrangement()

    def owner_of_focus(self) -> Owner:
        return self._owners.of_focus()

    def processes_shown_since(self, windows: Any) -> set[int | None]:
        new = set(self._focus.arrangement()[0]) - set(windows[0])
        return set(map(self._owners.process_of, new)) or super().processes_shown_since(windows)

    def holds(self, selection: Selection) -> bool:
        return bool(self._display.get_selection_owner(self._display.intern_atom(selection)))

    def empty(self, selection: Selection) -> None:
        owner = self._root.create_window(0, 0, 1, 1, 0, X.CopyFromParent)
        owner.set_selection_owner(self._display.intern_atom(selection), X.CurrentTime)
        owner.destroy()
        self._display.sync()

    def layout(self) -> Hashable:
        geometry = self._root.get_geometry()
        return geometry.width, geometry.height

    def held_buttons(self) -> list[str]:
        state = self._root.query_pointer().mask
        return [button for button, mask in _BUTTON_MASKS.items() if state & mask]

    def release_everything(self) -> None:
        self._keyboard.release_everything()
        for button in self.held_buttons():
            self.gui.mouseUp(button=button)


@contextmanager
def _plain_authority() -> Iterator[None]:
    """pyautogui's Xlib insists on an Xauthority file, and on an entry that names this very host
    and display. Servers often have no file, and containers and GDM write wildcards."""
    number = os.environ["DISPLAY"].rpartition(":")[2].partition(".")[0].encode()
    entries = []
    with suppress(error.XauthError):
        entries = xauth.Xauthority().entries
    with tempfile.NamedTemporaryFile(buffering=0) as file:
        for family, address, display, name, cookie in entries:
            if family == _FAMILY_WILD:
                family, address = xauth.FamilyLocal, socket.gethostname().encode()
            file.write(struct.pack(">H", family))
            for part in (address, display or number, name, cookie):
                file.write(struct.pack(">H", len(part)) + part)
        own = os.environ.get("XAUTHORITY")
        os.environ["XAUTHORITY"] = file.name
        try:
            yield
        finally:
            del os.environ["XAUTHORITY"]
            if own is not None:
                os.environ["XAUTHORITY"] = own
