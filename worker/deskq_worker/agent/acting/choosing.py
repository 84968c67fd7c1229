"""Sets a select by its option's text. Typing that would stop at Bernau on the way to Bern."""

from dataclasses import dataclass
from functools import partial

from deskq_worker.agent.acting.inputs import Inputs
from deskq_worker.agent.checking.comparison import is_same_value
from deskq_worker.agent.checking.polling import polled
from deskq_worker.agent.secrets import Secrets
from deskq_worker.agent.text import quoted
from deskq_worker.desktop.elements import Element, Point, focus_of
from deskq_worker.desktop.protocol import (
    Clicking,
    Gesture,
    Guard,
    PartlyPerformed,
    Repeating,
    Typing,
)

_LIST_SECONDS = 1.5
_FIRST_LIST_SECONDS = 0.3
_SEARCH_SECONDS = 6
_OPTIONS_NAMED = 12


@dataclass(frozen=True)
class Chooser:
    inputs: Inputs
    secrets: Secrets

    async def choose(self, text: str, point: Point, select: Element, guard: Guard) -> list[str]:
        """Returns what the model should know if it cannot."""
        options: list[Element] = []

        async def has_it() -> bool:  # its options may follow from a choice that was just made
            options[:] = await self.inputs.desktop.reader.options(select.handle)
            return not options or bool(_only_match(text, options))

        await polled(has_it, _LIST_SECONDS)
        option = _only_match(text, options)
        if option or not options:
            await self.inputs.point(Clicking((point,)), select, guard)
            if not await polled(partial(self._is_listing, select), _LIST_SECONDS):
                raise PartlyPerformed("it was clicked, but its list did not open")
        if option:
            await self.inputs.tap("home")
            if place := options.index(option):
                await self.inputs.perform(Repeating(keys=("down",), times=place), Guard.NONE)
            await self.inputs.tap("enter")
        elif not options:
            option, options = await self._search(text)
            choice = Clicking((option.centre,)) if option else Gesture(keys=("esc",))
            await self.inputs.perform(choice, Guard.NONE)
        await polled(partial(self._is_closed, select), _LIST_SECONDS)
        labels = (self.secrets.hide_in_reading(each.label) for each in options[:_OPTIONS_NAMED])
        listed = ", ".join(quoted(label, 60) for label in labels) or "none"
        return [] if option else [f"Not exactly one option has that text. It lists: {listed}."]

    async def _is_listing(self, select: Element | None = None) -> bool:
        if (
            select
            and (now := await self.inputs.read_back.focus.again(select))
            and "open" in now.states
        ):
            return True
        focus = focus_of(await self.inputs.read_back.focus.page())
        return focus is not None and "open" in focus.states

    async def _is_closed(self, select: Element) -> bool:
        now = await self.inputs.read_back.focus.again(select)
        has_changed = now and now.value != select.value and "open" not in now.states
        return bool(has_changed) or not await self._is_listing()

    async def _search(self, text: str) -> tuple[Element | None, list[Element]]:
        """Among the options of a list that a page draws itself, once they have stopped moving."""
        options: list[Element] = []

        async def at_rest() -> Element | None:
            nonlocal options
            earlier, found = options, await self.inputs.desktop.reader.options(None)
            options = [each for each in found if each.role == "option"]
            option = _only_match(text, options) if options == earlier else None
            # One that is half scrolled away may have a button under its centre.
            on_top = option and await self.inputs.desktop.reader.element_at(option.centre)
            return option if option and on_top and on_top.handle == option.handle else None

        async def has_loaded() -> bool:
            await at_rest()
            return len(options) > 1  # it may begin with one that says that it is searching

        await polled(has_loaded, _FIRST_LIST_SECONDS)  # which is sooner than any search is answered
        if not (option := await at_rest() or await at_rest()):
            await self.inputs.perform(Typing.plain(text), Guard.NONE)
            option = await polled(at_rest, _SEARCH_SECONDS)
            # A list with other options is not yet the answer to this text, and is about to move.
            rivals = [each.label for each in options if option and each.box[0] == option.box[0]]
            if not all(text.casefold() in label.casefold() for label in rivals):
                await self.inputs.desktop.settle()
                option = await polled(at_rest, _LIST_SECONDS)
        return option, options


def _only_match(text: str, options: list[Element]) -> Element | None:
    exact = [each for each in options if each.label == text]
    matches = exact or [each for each in options if is_same_value(text, each.label)]
    return matches[0] if len(matches) == 1 else None
