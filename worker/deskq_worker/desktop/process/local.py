"""The desktop as its own process sees it: eyes and hands on one screen."""

import ctypes
import importlib
import sys
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, get_args

import pyperclip

from deskq_worker.desktop.input.hands import Hands
from deskq_worker.desktop.input.person import PersonsHands
from deskq_worker.desktop.input.typist import Keys, Typist
from deskq_worker.desktop.protocol import (
    OUT_OF_TOUCH,
    Clicking,
    Gesture,
    Guard,
    ImageFormat,
    Impossible,
    NotPerformed,
    PartlyPerformed,
    Pasting,
    Releasing,
    Screenshot,
    Typing,
)
from deskq_worker.desktop.secrecy.keeper import Keeper
from deskq_worker.desktop.seeing.changes import Frame
from deskq_worker.desktop.seeing.eyes import Eyes
from deskq_worker.desktop.seeing.screen import Screen
from deskq_worker.desktop.seeing.watch import View
from deskq_worker.desktop.systems.portable import Selection, System, load_pyautogui

if TYPE_CHECKING:
    from deskq_worker.desktop.reading.deadlines import TimedReader


def _this_system() -> System:
    if sys.platform == "win32":
        from deskq_worker.desktop.systems.windows import Windows

        return Windows(load_pyautogui(), ctypes.windll.user32)
    if sys.platform == "darwin":
        from deskq_worker.desktop.systems.macos import MacOS

        return MacOS(load_pyautogui(), importlib.import_module("Quartz"))
    from deskq_worker.desktop.systems.x11.system import X11

    return X11()


class LocalDesktop:
    def __init__(
        self,
        checkpoint: Callable[[], None],
        is_permitted: Callable[[], bool],
        monitor: int,
        image_format: ImageFormat,
    ) -> None:
        """`checkpoint` is called throughout any long work, and raises to end it."""
        self._checkpoint = checkpoint
        self._is_permitted = is_permitted
        # mss goes first: on Windows it turns on per-monitor DPI, which pyautogui would preempt.
        self._screen = Screen(monitor)
        self.system = _this_system()
        self.system.release_everything()
        self._layout = self.system.layout()
        self._hands = Hands(self.system, self._screen, self._may_go_on, checkpoint)
        self.person = PersonsHands(self.system, self._screen, self._require_lease)
        self.reader: TimedReader | None = None
        self.keeper = Keeper(self.system, self.read, self.grab)
        self.eyes = Eyes(self._view, self.system, image_format, self.keeper)
        self._keys = Keys(self.system, self.eyes, self._may_go_on)

    def open_reader(self) -> bool:
        """Whether this desktop has an accessibility bus."""
        if sys.platform != "linux":
            return False
        from deskq_worker.desktop.reading.deadlines import TimedReader

        address = self.system.accessibility_bus()
        self.reader = TimedReader(address, lambda: self._screen.area, self._checkpoint)
        return self.reader.has_bus()

    def read(self, method: str, *arguments: Any) -> Any:
        return self.reader.read(method, *arguments) if self.reader else None

    def size(self) -> tuple[int, int]:
        """Also proves that the display answers."""
        if (layout := self.system.layout()) != self._layout:
            self._layout = layout
            self._screen.reopen()
            self._hands.accept_pointer()  # a smaller screen can push it into a corner
        return self._screen.size

    def begin_job(self) -> None:
        self._hands.accept_pointer()
        self.eyes.forget()

    def perform(self, gesture: Gesture, guard: Guard) -> None:
        if isinstance(gesture, Releasing):
            self._release(gesture)
            return
        self._hands.end_press(is_click=False)
        if isinstance(gesture, Typing):
            gesture.require_typable()
        if guard is not Guard.NONE and (reason := self.eyes.moved_on(gesture.points, guard)):
            raise NotPerformed(reason)
        escort = self.keeper.escort_for(gesture, self.eyes, self._await_app)
        if escort and type(gesture) is not Typing:
            escort.before_all()
        # The last thing before input, so that a worker that was frozen cannot act late.
        if not self._is_permitted():
            raise NotPerformed(OUT_OF_TOUCH)
        self.system.release_everything()
        self.eyes.note_input(
            gesture.points[0] if isinstance(gesture, Clicking) else None,
            is_text=isinstance(gesture, Typing) and bool(gesture.text[:1].strip()),
            is_enter=self._hands.ends_with_enter(gesture),
            goes_on=guard is Guard.NONE,
        )
        if isinstance(gesture, Pasting):
            self.system.paste(gesture.text, self._may_go_on)
        elif isinstance(gesture, Typing):
            Typist(self.system, self.eyes, self._may_go_on, escort).type(gesture)
        elif gesture.points:
            self._hands.perform(gesture)
        else:
            self._keys.press(gesture, is_guarded=guard is not Guard.NONE)
        if escort:
            escort.finish()

    def _await_app(self) -> None:
        self.system.note_windows()
        self.system.catch_up(self._checkpoint)

    def _release(self, gesture: Releasing) -> None:
        is_permitted = self._is_permitted()
        self._hands.end_press(is_click=gesture.is_click and is_permitted)
        if gesture.is_click and not is_permitted:
            raise NotPerformed(OUT_OF_TOUCH)

    def pause(self, before_enter: bool) -> None:
        self._keys.make_sure_of_target(may_confirm=before_enter)

    def let_go(self) -> None:
        """After a person, who may have left a button down and the pointer in a corner."""
        self._hands.end_press(is_click=False)
        self.system.release_everything()
        self._hands.accept_pointer()

    def last_look(self, width: int) -> Screenshot:
        self._hands.end_press(is_click=False)
        self._hands.accept_pointer()  # an emergency stop ends a job too
        return self.eyes.last_look(width)

    def await_window(
        self, seconds: float, opens_page: bool, is_trusted: bool, process: int | None, settles: bool
    ) -> bool:
        """Wait for an app that has just been started to show itself. It may hand over to another
        process than its own."""
        before, give_up_at = self.eyes.latest, time.monotonic() + seconds
        self.eyes.note_input(opens_page=opens_page)
        while self.eyes.latest.windows == before.windows:
            if time.monotonic() > give_up_at:
                return False
            time.sleep(0.015)
            self.eyes.glance()
        if settles:
            self.eyes.settle()
        if is_trusted:
            self.keeper.trust.launched |= {
                process,
                *self.system.processes_shown_since(before.windows),
            }
        return True

    def pointer_obeys(self) -> bool:
        home, middle = self.system.pointer(), self._screen.locate((0.5, 0.4))
        self.system.move(middle)
        obeys = self.system.pointer() == middle
        self.system.move(home)
        return obeys

    def read_clipboard(self) -> str:
        if self.keeper.destroy_copy():
            raise Impossible("the clipboard held a part of a secret, and has been emptied")
        try:
            return str(pyperclip.paste())
        except pyperclip.PyperclipException:
            raise Impossible("the clipboard cannot be read; on Linux, install xclip") from None
        except UnicodeError:
            raise Impossible("the clipboard holds something other than text") from None

    def clear_clipboard(self) -> None:
        for selection in filter(self.system.holds, get_args(Selection)):
            self.system.empty(selection)

    def for_viewers(self, is_idle: bool) -> Frame | None:
        """Where a secret shows cannot be read in the midst of other work."""
        return self.keeper.over(self.grab()) if is_idle or not self.keeper.has_secrets else None

    def grab(self) -> Frame:
        self.size()
        return self._screen.grab(is_unchanged=not self.system.may_have_drawn())

    def _view(self) -> View:
        self._checkpoint()
        frame = self.grab()
        self._hands.check_emergency_stop()
        return View(frame, self.system.windows(), time.monotonic())

    def _may_go_on(self) -> None:
        self._hands.check_emergency_stop()
        self._require_lease()

    def _require_lease(self) -> None:
        self._checkpoint()
        if not self._is_permitted():
            raise PartlyPerformed("it was cut short when the worker lost touch with the queue")
