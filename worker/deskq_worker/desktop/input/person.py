"""A person's input, from afar. No guard applies, as they see the screen as it changes."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from deskq_worker.desktop.protocol import Impossible, PartlyPerformed
from deskq_worker.desktop.seeing.screen import Screen
from deskq_worker.desktop.systems.keys import shortcut
from deskq_worker.desktop.systems.portable import System

if TYPE_CHECKING:  # or each desktop process would load pydantic, for a third of its start
    from deskq_schemas.takeover import PersonsInput


@dataclass
class PersonsHands:
    system: System
    screen: Screen
    may_go_on: Callable[[], None]

    def perform(self, given: "PersonsInput") -> None:
        """Only a mouse button stays down afterwards. They see for themselves what had no effect."""
        system = self.system
        with suppress(Impossible, PartlyPerformed):
            self.may_go_on()
            if given.x is not None and given.y is not None:
                system.move(self.screen.locate((given.x, given.y)))
            with system.holding(shortcut(given.keys, system.command_key)):
                if given.down:
                    system.gui.mouseDown(button=given.down)
                if given.up:
                    system.gui.mouseUp(button=given.up)
                system.scroll(given.scroll_right, given.scroll_down)
            lines = given.text.replace("\r\n", "\n")
            if text := "".join(each for each in lines if each >= " " or each in "\n\t"):
                system.type(text, self)

    def before(self, position: int) -> None:
        self.may_go_on()
