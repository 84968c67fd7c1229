"""The actions that move the mouse or the keyboard, each with its reading before and after."""

from dataclasses import dataclass, replace

from deskq_schemas.actions import Action, FillField, TypeText
from deskq_schemas.step import Target
from deskq_worker.agent.acting import results
from deskq_worker.agent.acting.filling import Filler
from deskq_worker.agent.acting.gestures import gesture_for
from deskq_worker.agent.acting.inputs import Inputs
from deskq_worker.agent.acting.writing import Writer
from deskq_worker.agent.checking.entry import Text
from deskq_worker.agent.checking.sending import Refused
from deskq_worker.agent.secrets import Secrets
from deskq_worker.agent.text import shorten
from deskq_worker.agent.turn import Foreseen, Result, Space
from deskq_worker.desktop.elements import Element, Page, focus_of
from deskq_worker.desktop.protocol import (
    Clicking,
    Dragging,
    Gesture,
    Guard,
    Impossible,
    NotPerformed,
    PartlyPerformed,
    Typing,
)

_LABEL_CHARACTERS = 100


@dataclass(frozen=True)
class Aim:
    """What an action is about to reach: the element at its point, or the one with the focus."""

    element: Element | None = None
    page: Page | None = None
    foreseen: Foreseen | None = None


class Operator:
    def __init__(self, inputs: Inputs, secrets: Secrets) -> None:
        self._inputs, self._secrets = inputs, secrets
        self._read_back = read_back = inputs.read_back
        self._writer = Writer(self._inputs, read_back, secrets)
        self._filler = Filler(self._inputs, self._writer, read_back, secrets)

    async def aim(self, action: Action, space: Space, foreseen: Foreseen | None = None) -> Aim:
        if foreseen and foreseen.target:
            return Aim(foreseen.target, foreseen=foreseen)
        gesture = gesture_for(action, space)
        if gesture is None:
            return Aim()
        if not gesture.points:
            page = await self._read_back.focus.page_between_actions()
            return Aim(focus_of(page), page, foreseen)
        if isinstance(gesture, Clicking | Dragging | Typing):
            return Aim(await self._read_back.reader.element_at(gesture.points[0]))
        return Aim()

    def target(self, aim: Aim) -> Target | None:
        if (element := aim.element) is None:
            return None
        label = self._secrets.hide_in_reading(element.label or element.id)
        return Target(role=element.role, label=shorten(label, _LABEL_CHARACTERS))

    async def perform(
        self, step: int, action: Action, space: Space, aim: Aim, guard: Guard
    ) -> Result:
        inputs, gesture = self._inputs, gesture_for(action, space)
        assert gesture
        inputs.has_acted = inputs.may_have_sent = inputs.is_secret = False
        inputs.foreseen = aim.foreseen
        try:
            result = await self._perform(step, gesture, aim, guard)
        except Refused as refusal:
            result = Result("refused", str(refusal))
        except (NotPerformed, Impossible, PartlyPerformed) as stop:
            if inputs.has_acted or isinstance(stop, PartlyPerformed):
                result = results.partly_performed(str(stop))
            elif isinstance(stop, Impossible):
                result = results.impossible(str(stop))
            else:
                result = results.out_of_date(str(stop))
        result = result or results.performed(action, space)
        is_left_out = isinstance(action, FillField) or result.outcome == "skipped"
        if result.outcome != "done" and is_left_out:
            await self.note_left_out(step, action, space)
        return replace(result, acted=result.acted or inputs.has_acted, sent=inputs.may_have_sent)

    async def _perform(self, step: int, gesture: Gesture, aim: Aim, guard: Guard) -> Result | None:
        match gesture:
            case Typing(points=(point,), text=text):
                return await self._filler.fill(step, point, text, aim.element, guard)
            case Typing(text=text):
                return await self._writer.type(step, text, aim.page, guard)
            case Gesture(points=()):
                await self._inputs.press(gesture, aim.page, guard)
            case _:
                await self._inputs.point(gesture, aim.element, guard)
        return None

    async def note_left_out(self, step: int, action: Action, space: Space) -> None:
        """A value that was meant for the form must go in before the form is sent."""
        entries = self._read_back.entries
        if not isinstance(action, FillField | TypeText):
            entries.caret = "over all"  # the next text may be meant for another field
        elif not (page := await self._read_back.focus.page()):
            return
        elif isinstance(action, TypeText):
            self._writer.owe(step, action.text)
        elif action.text.strip():
            entries.owe(step, Text(action.text, action.text), page, space.points(action)[0])
