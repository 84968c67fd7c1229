"""From what a course wants to the action that does it."""

from dataclasses import dataclass

from deskq_schemas.actions import Action, Click, DoubleClick, FillField, PressKeys, Scroll
from deskq_worker.agent.checking.read_back import ReadBack
from deskq_worker.agent.replay.elements.aiming import Aimer, Hit
from deskq_worker.agent.replay.elements.courses import Fill, Objection, Push
from deskq_worker.agent.replay.elements.expectations import described
from deskq_worker.agent.replay.elements.trace import KEYS
from deskq_worker.agent.replay.elements.views import Scene, Slot
from deskq_worker.agent.replay.elements.witness import Witness
from deskq_worker.agent.text import quoted
from deskq_worker.desktop.elements import Element, focus_of


@dataclass(frozen=True)
class Cue:
    action: Action
    target: Element | None = None
    does: Fill | Push | None = None
    """None if it only leads up to that, as a scroll does."""

    @property
    def name(self) -> str:
        does = self.does
        return does.slot.name.label if isinstance(does, Fill) else does.label if does else ""


class Prompter:
    def __init__(self, read_back: ReadBack, witness: Witness) -> None:
        self._focus, self._witness, self._aimer = read_back.focus, witness, Aimer(read_back.reader)
        self._clicked_into: Slot | None = None

    async def for_fill(self, fill: Fill, now: Scene) -> Cue | Objection:
        elements, name = now.elements[fill.slot], fill.slot.name
        if name.role == "radio":
            elements = [each for each in elements if each.label == fill.text]
        if len(elements) != 1:
            return Objection(f"The {described(name)} has not exactly one {quoted(fill.text)}.")
        hit = await self._aim(elements[0], now, described(name))
        if not isinstance(hit, Hit):
            return hit
        if elements[0].is_field:
            return Cue(FillField(x=hit.x, y=hit.y, text=fill.text), hit.element, fill)
        return Cue(Click(x=hit.x, y=hit.y, button="left"), hit.element, fill)

    async def targets_of(self, push: Push) -> list[Element]:
        named = await self._witness.named(push.target.role, push.label)
        return push.target.among(named, push.row)

    async def for_push(self, push: Push, now: Scene) -> Cue | Objection:
        target, name = push.target, f"{push.target.role} {quoted(push.label)}"
        if target.role != KEYS and len(found := await self.targets_of(push)) != 1:
            return Objection(f"There is {'more than one' if found else 'no'} {name}.")
        if target.role == KEYS or not target.clicks:
            keys = PressKeys(keys=[push.label if target.role == KEYS else "enter"])
            return await self._to_focus(target.focus, now) or Cue(keys, None, push)
        if not isinstance(hit := await self._aim(found[0], now, name), Hit):
            return hit
        once, twice = Click(x=hit.x, y=hit.y, button="left"), DoubleClick(x=hit.x, y=hit.y)
        return Cue(once if target.clicks == 1 else twice, hit.element, push)

    async def _to_focus(self, slot: Slot | None, now: Scene) -> Cue | Objection | None:
        focus = focus_of(await self._focus.page())
        if slot is None or (focus and slot in now.slots_of(focus.handle)):
            self._clicked_into = None
            return None
        field = now.elements.get(slot, [None])[0]
        if not (field and field.is_field) or slot == self._clicked_into:
            return Objection(f"The focus is not in the {described(slot.name)}.")
        if not isinstance(hit := await self._aim(field, now, described(slot.name)), Hit):
            return hit
        self._clicked_into = slot
        return Cue(Click(x=hit.x, y=hit.y, button="left"), hit.element)

    async def _aim(self, element: Element, now: Scene, name: str) -> Hit | Cue | Objection:
        found = await self._aimer.aim(element, now.box)
        if isinstance(found, Scroll):
            return Cue(found)
        return found or Objection(f"The {name} is covered or disabled.")
