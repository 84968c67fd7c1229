"""Works the mouse, and leaves nothing held however it ends."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from deskq_worker.desktop.protocol import (
    Clicking,
    Dragging,
    EmergencyStop,
    Gesture,
    Pasting,
    Pressing,
    Scrolling,
    Typing,
)
from deskq_worker.desktop.seeing.screen import Position, Screen
from deskq_worker.desktop.systems.keys import ENTER_KEYS, shortcut, shortcuts
from deskq_worker.desktop.systems.portable import System

_DRAG_STEPS = 12


@dataclass
class Hands:
    system: System
    screen: Screen
    may_go_on: Callable[[], None]
    """Called between the pieces of a gesture, and raises to stop it."""
    checkpoint: Callable[[], None]
    """Called instead once all are sent, when a lost lease no longer undoes the gesture."""

    def __post_init__(self) -> None:
        self._away: Position | None = None
        """While half a click has been made."""
        self.accept_pointer()

    def accept_pointer(self) -> None:
        """Take the pointer's position as innocent, even if it is in a corner."""
        self._pointer = self.system.pointer()
        self._stopped = False

    def check_emergency_stop(self) -> None:
        """Once it has raised, it keeps raising until `accept_pointer`."""
        earlier, self._pointer = self._pointer, self.system.pointer()
        self._stopped |= self._pointer != earlier and self.screen.is_corner(self._pointer)
        if self._stopped:
            raise EmergencyStop("Someone moved the mouse into a corner of the screen.")

    def ends_with_enter(self, gesture: Gesture) -> bool:
        if isinstance(gesture, Typing):
            return gesture.text.endswith("\n") and not isinstance(gesture, Pasting)
        pressed = shortcuts(gesture.keys, self.system.command_key)
        return bool(pressed) and pressed[-1][-1] in ENTER_KEYS

    def perform(self, gesture: Gesture) -> None:
        """One that has points."""
        keys = shortcut(gesture.keys, self.system.command_key)
        path = [self.screen.locate(point) for point in gesture.points]
        with self.system.holding(keys):
            self._move(path[0])
            match gesture:
                case Pressing(away=away):
                    self._away = self.screen.locate(away)
                    self.system.gui.mouseDown()
                case Clicking(button=button, count=count):
                    self.system.click(button, count)
                    self.system.await_click(button, self.checkpoint)
                case Scrolling(right=right, down=down):
                    self.system.scroll(right, down)
                case Dragging():
                    self._drag(path)

    def end_press(self, is_click: bool) -> None:
        away, self._away = self._away, None
        if away:
            if not is_click:
                self._move(away)
            self.system.gui.mouseUp()
            self.system.await_click("left", self.checkpoint)

    def _move(self, position: Position) -> None:
        self.system.move(position)
        self._pointer = position

    def _drag(self, path: list[Position]) -> None:
        # Pages only see a drag that takes time: a start, moves on the way, and a last move over
        # the target, which HTML5 must have answered before the button comes up.
        (x, y), end = path[-2], path[-1]
        between = [
            (x + (end[0] - x) * n // _DRAG_STEPS, y + (end[1] - y) * n // _DRAG_STEPS)
            for n in range(1, _DRAG_STEPS + 1)
        ]
        wiggle = [(abs(end[0] - 1), end[1]), end]
        with self.system.dragging():
            time.sleep(0.05)
            for positions, pause in ((path[1:-1] + between, 0.015), (wiggle, 0.1)):
                for position in positions:
                    self.may_go_on()
                    self._move(position)
                    time.sleep(pause)
