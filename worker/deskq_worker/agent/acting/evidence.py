"""Pictures of a form just before it is sent, and of the answer."""

from dataclasses import dataclass

from deskq_worker.agent.acting.step_log import StepLog
from deskq_worker.agent.turn import Turn
from deskq_worker.desktop.protocol import Desktop, Gesture, Screenshot, Typing


@dataclass
class Evidence:
    desktop: Desktop
    log: StepLog
    has_sent: bool = False
    """In the step that is under way."""
    _width: int = 0
    _is_as_planned_on: bool = True
    """Whether the turn's screenshot, which each of its steps gets, still shows the screen."""
    _has_typed: bool = False
    _screen: Screenshot | None = None
    _is_wanted: bool = True

    def begin_turn(self, turn: Turn) -> None:
        self._is_as_planned_on |= turn.screen is not self._screen
        self._screen, self._width = turn.screen, turn.width
        self._is_wanted = not turn.foreseen or turn.foreseen.may_store

    def note_input(self, gesture: Gesture) -> None:
        self._is_as_planned_on = False
        self._has_typed |= isinstance(gesture, Typing)

    async def before_sending(self, is_sure: bool) -> bool:
        """Says whether it counts. What only may send does not, until something has been typed."""
        counts = self._is_wanted and (is_sure or self._has_typed)
        if counts and not self._is_as_planned_on:
            self.log.add_picture(await self.desktop.photograph(self._width))
        return counts

    async def after_step(self, screen: Screenshot | None) -> bool:
        """Says whether the step has sent anything."""
        has_sent, self.has_sent = self.has_sent, False
        if has_sent:
            self.log.add_picture(
                screen or await self.desktop.photograph(self._width), is_after=True
            )
        return has_sent
