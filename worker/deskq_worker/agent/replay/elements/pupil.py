"""Shows a person's input to the witness, just as a model's is shown to it."""

from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager, nullcontext, suppress

from deskq_schemas.takeover import PersonsInput
from deskq_worker.agent.checking.entry import Text
from deskq_worker.agent.checking.polling import polled
from deskq_worker.agent.checking.read_back import ReadBack
from deskq_worker.agent.replay.elements.witness import Witness
from deskq_worker.desktop.elements import Element, focus_of
from deskq_worker.desktop.protocol import Clicking, Impossible
from deskq_worker.desktop.systems.keys import shortcut

_CELL_SECONDS = 0.5
_TYPED_IN = "textbox", "password", "cell"


class Pupil:
    def __init__(self, witness: Witness, read_back: ReadBack) -> None:
        self._witness, self._read_back, self._focus = witness, read_back, read_back.focus
        self._goes_on_in: str | None = None
        """The field whose text the next one continues."""
        self._is_in_password = False

    async def idle(self) -> None:
        """An answer may fade before their next input."""
        if not self._witness.has_input:
            await self._witness.look()

    async def watch(
        self, given: PersonsInput, text: Text, perform: Callable[[], Awaitable[None]]
    ) -> None:
        """`text` is what it types, if anything."""
        if not (given.down or text.real or (given.keys and given.x is None)):
            await perform()
            return
        if text.real and self._goes_on_in is None:  # the text may pass the focus on
            focus = focus_of(await self._focus.page())
            self._is_in_password = bool(focus and focus.role == "password")
        self._witness.let_time_pass()
        async with await self._witnessing(given, text):
            await self._witness.before_input()
            await perform()
        if text.real:
            await self._note_text(text)
        else:
            self._goes_on_in = None

    async def _witnessing(
        self, given: PersonsInput, text: Text
    ) -> AbstractAsyncContextManager[None]:
        if given.down and given.x is not None and given.y is not None:
            target = await self._read_back.reader.element_at(point := (given.x, given.y))
            if target and target.role != "option":
                self._focus.note_click(target)
            return self._witness.pointing(Clicking((point,), tuple(given.keys), given.down), target)
        if text.real.strip():
            return nullcontext()
        focus = focus_of(await self._focus.page())
        if text.real == " " and not (focus and focus.is_field):
            return self._witness.keying(["space"], focus)
        with suppress(Impossible):
            if given.keys:
                return self._witness.keying(shortcut(given.keys, "ctrl"), focus)
        return nullcontext()

    async def _note_text(self, text: Text) -> None:
        async def focused() -> Element | None:
            focus = focus_of(await self._focus.page())
            return None if focus and focus.role == "sheet" else focus  # the cell is yet to open

        field, typed = await polled(focused, _CELL_SECONDS), self._witness.typed_by_person
        if not (field and field.is_field):
            self._witness.is_opaque |= bool(text.real.strip()) and not (
                field and field.role == "option"
            )
            return
        self._witness.touch(field)
        earlier = typed.pop(field.handle, None)
        whole = earlier + text if earlier and self._goes_on_in == field.handle else text
        self._goes_on_in = field.handle
        # A password that they type by hand is never kept.
        is_by_name = text.is_secret and whole == text
        is_hidden = self._is_in_password or field.role == "password"
        if field.role in _TYPED_IN and (is_by_name or not is_hidden):
            typed[field.handle] = whole
        self._is_in_password = field.role == "password"
