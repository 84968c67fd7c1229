"""Waits for the page to answer a press, so that nothing is sent twice for want of an answer."""

from collections.abc import Sequence
from contextlib import suppress

from deskq_worker.agent.checking.focus import Focus
from deskq_worker.agent.checking.news import News
from deskq_worker.agent.checking.polling import polled
from deskq_worker.agent.checking.presses import Press
from deskq_worker.agent.checking.sending import Refused
from deskq_worker.desktop.elements import Edges, Element, Page, Reader, Unresponsive
from deskq_worker.desktop.protocol import NotPerformed

_FIRST_WAIT_SECONDS = 6
_PATIENCE_SECONDS = 10
_ANSWERED = "the form has been sent already, and the page has answered. Look at what it says."


class Answers:
    def __init__(self, reader: Reader, focus: Focus, news: News) -> None:
        self._reader, self._focus, self._news = reader, focus, news
        self.press: Press | None = None
        """The last one."""

    @property
    def is_owed(self) -> bool:
        return bool(self.press and self.press.submits and not self.press.is_answered)

    def note_input(self) -> None:
        if self.press:
            self.press.is_disturbed = True

    def note_press(self, press: Press) -> None:
        self.press = press
        self._news.hear(press.page)

    async def await_first_answer(self) -> None:
        """A wait costs less than a request, and an answer that fades is heard this way."""
        await self._await_answer(_FIRST_WAIT_SECONDS)

    async def require_first_press(self, target: Element | None, has_typed_since: bool) -> None:
        if (press := self.press) is None:
            return
        is_repeat = press.is_repeated_by(target)
        if press.is_settled:
            # Whoever has had to wait may take the form for stuck, and is told so once.
            is_impatient, press.was_slow = is_repeat and press.was_slow, False
            if is_impatient and not has_typed_since:
                raise Refused(_ANSWERED)
            return
        page = await self.listen()
        if not (is_repeat or press.submits) or (page and press.has_other_values_in(page)):
            return
        if await self._await_answer(_PATIENCE_SECONDS - (0 if is_repeat else press.age)):
            press.was_slow = False
            raise Refused(_ANSWERED)
        if is_repeat:
            problem = f"that was pressed {press.age:.0f} s ago, and the page has not answered."
            raise Refused(f"{problem} A second press could do it twice. Wait, or give up.")

    async def require_seen(self) -> None:
        """Before the job ends. `NotPerformed` if an answer has come since the last look."""
        press = self.press
        is_unseen = press and press.submits and not press.is_settled
        if press and is_unseen and await self._await_answer(_PATIENCE_SECONDS - press.age):
            raise NotPerformed("the page has answered since the screenshot")

    async def listen(self) -> Page | None:
        press = self.press if self.press and not self.press.is_settled else None
        reading = self._focus.page(in_full=True) if press else self._focus.page_between_actions()
        if page := await reading:
            self._news.hear(page, press.page if press else None)
        if press and page and press.is_answered_by(page):
            press.note_answer()
            press.note_words(page)
            press.led_to_error |= page.is_error
        elif press and not page:
            with suppress(Unresponsive):  # unless it hangs, its window has made way for another
                await self._reader.again([press.page.handle])
                press.note_answer()
        return page

    def note_reaction(self, changes: Sequence[Edges], ends_turn: bool) -> None:
        if (press := self.press) and not press.is_settled:
            if press.is_answered_in_pixels(changes):
                press.note_answer()
            press.is_settled = press.is_answered and (ends_turn or not press.values)

    async def _await_answer(self, seconds: float) -> bool:
        async def is_answered() -> bool:
            await self.listen()
            return not self.press or self.press.is_answered

        return await polled(is_answered, seconds)
