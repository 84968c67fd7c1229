"""Keeps the promise that a field which holds something else stops the form, and the job."""

from collections.abc import Awaitable, Callable, Collection, Sequence
from contextlib import suppress

from deskq_schemas.entry import Entry
from deskq_schemas.job import Ending, JobError
from deskq_worker.agent.checking.answers import Answers
from deskq_worker.agent.checking.boundary import Boundary
from deskq_worker.agent.checking.entries import Entries
from deskq_worker.agent.checking.entry import WatchedEntry
from deskq_worker.agent.checking.focus import Focus
from deskq_worker.agent.checking.news import News
from deskq_worker.agent.checking.polling import polled
from deskq_worker.agent.checking.presses import Press
from deskq_worker.agent.checking.refusals import refusal_in
from deskq_worker.agent.checking.sending import Refused, Sends
from deskq_worker.desktop.elements import Edges, Element, Page, Reader, Unresponsive
from deskq_worker.desktop.protocol import NotPerformed

_MOST_ENTRIES = 200
_SILENT_SECONDS = 10

_MEND = "Nothing can be sent until that is mended."
_OR_ACCEPT = "If it is right as it is, call accept_value."
_HELD_BACK = "The form was held back, and has not been sent since."
_UNANSWERED = "The page has not answered yet. Do not send it again."
_NO_ANSWER = "The page showed no answer to the last form that was sent."


class ReadBack:
    def __init__(
        self, reader: Reader, boundary: Boundary, row_values: Collection[str], may_accept: bool
    ) -> None:
        self.boundary, secrets = boundary, boundary.secrets
        self.reader, self.row_values = reader, row_values
        self.entries = Entries(reader, row_values)
        self.focus, self._news = Focus(reader), News(secrets)
        self.answers = Answers(reader, self.focus, self._news)
        self._secrets = secrets
        self._way_out = _OR_ACCEPT if may_accept else ""
        self._told: list[WatchedEntry] = []
        """The differences that are known to whoever decides."""
        self._is_held_back = False
        """Whether a form was refused, and has not been sent since."""
        self._objection: JobError | None = None
        self.doubt: Callable[[], Awaitable[str | None]] | None = None
        """Tells why the job may not be done, by what earlier rows have shown."""

    @property
    def records(self) -> list[Entry]:
        """Where there are too many, those that say most are kept."""
        entries = self.entries.all
        kept = sorted(entries, key=lambda each: each.state == "same")[:_MOST_ENTRIES]
        return [each.record(self._secrets) for each in entries if each in kept]

    @property
    def has_unread(self) -> bool:
        return any(entry.state == "unread" for entry in self.entries.all)

    def new_differences(self) -> str | None:
        """In words, those that have not been told yet."""
        found = [each for each in self.entries.differences if not each.is_searching]
        new, self._told = [each for each in found if each not in self._told], found
        return self._with_advice(new) if new else None

    def _with_advice(self, differences: Sequence[WatchedEntry]) -> str:
        return f"{self._in_words(differences)} {_MEND} {self._way_out}".strip()

    def _in_words(self, differences: Sequence[WatchedEntry]) -> str:
        return " ".join(entry.difference(self._secrets) for entry in differences[:5])

    async def clear_to_send(self, sends: Sends) -> Page | None:
        """Read every field again, and return the page in full. Raises unless all are right."""
        page = None

        async def has_answered() -> bool:
            nonlocal page
            if page := await self.focus.page(in_full=True):
                self.entries.find_again(page)
            silent = await self.entries.read_again()
            return page.handle not in silent if page else not silent

        if not await polled(has_answered, _SILENT_SECONDS):
            raise NotPerformed("the application does not answer, so its fields cannot be checked")
        if page and sends is Sends.YES and self.entries.in_form:
            self.entries.call_in_debts(page)
        here = (page or self.focus.last_page or Page("")).handle
        if in_the_way := [e for e in self.entries.differences if e.is_watched or e.page == here]:
            self._told, self._is_held_back = in_the_way, self._is_held_back or sends is Sends.YES
            problem = self._with_advice(in_the_way)
            raise Refused(f"that could send the form, so it was not done. {problem}")
        return page

    async def require_first_press(self, target: Element | None) -> None:
        await self.answers.require_first_press(target, self._has_unsent_values)

    @property
    def _has_unsent_values(self) -> bool:
        return any(not entry.is_sent for entry in self.entries.in_form)

    def note_sent(self, sends: Sends, target: Element | None, page: Page | None) -> bool:
        """`page` is as it was just before. Says whether the page is expected to answer."""
        values, is_fresh = [entry.meant for entry in self.entries.in_form], self._has_unsent_values
        self.entries.note_sent(sends, target)
        self._is_held_back = False
        if sends is not Sends.YES or page is None:
            return False
        self.answers.press = self._objection = None
        is_button = target and not target.is_field and page.texts
        if (values or is_button) and not (target and "tool" in target.states):
            self.answers.note_press(Press(target, page, values, is_fresh))
        return self.answers.is_owed

    async def refusals_at_launch(self) -> list[str]:
        page = await self.focus.page() if self.boundary.is_fenced else None
        refusals = self.boundary.refusal_in(page), *self.boundary.refusals_of_frames_in(page)
        return list(filter(None, refusals))

    async def review(
        self, changes: Sequence[Edges], ends_turn: bool
    ) -> tuple[str | None, list[str]]:
        """After an action: read again. Gives any refusal of its page, and what else to say."""
        page = await self.answers.listen()
        self.answers.note_reaction(changes, ends_turn)
        await self.entries.read_again()
        await self._follow_secrets()
        told = [*self._news.tell(page, ends_turn), *self.boundary.refusals_of_frames_in(page)]
        return self.boundary.refusal_in(page), told + [_UNANSWERED] * self.answers.is_owed

    async def _follow_secrets(self) -> None:
        """Or one could be edited in its field until it is no longer known, and then be read."""
        plain = {entry.typed.real for entry in self.entries.all if not entry.typed.is_secret}
        with suppress(Unresponsive):
            for field in await self.reader.again(list(self._secrets.fields)):
                if field and field.value not in plain:
                    self._secrets.note_echo(field)

    async def objection_to_done(self) -> str | None:
        """Why the job cannot complete. `NotPerformed` if there is an answer yet to be seen."""
        await self.answers.require_seen()
        await self.entries.read_again()
        self._objection, self._told = None, self.entries.differences
        if self._told:
            return self._with_advice(self._told)
        held_back = JobError(code="wrong_value", message=_HELD_BACK)
        self._objection = held_back if self._is_held_back else await self.refusal()
        # A model that could not overrule it would fail every row once the page has changed.
        if self.doubt and self._way_out and not self._objection and (doubt := await self.doubt()):
            self._objection = JobError(code="check_failed", message=doubt)
        return f"{self._objection.message} {self._way_out}".strip() if self._objection else None

    async def refusal(self, has_given_up: bool = False) -> JobError | None:
        """Of the last form that was sent."""
        press = self.answers.press
        page = await self.focus.page(in_full=True) if press and press.is_fresh else None
        if not (press and page):
            return None
        if not press.is_disturbed:
            press.note_words(page)
        press.answer = list(map(self._secrets.hide_in_reading, press.answer))
        if refusal := refusal_in(page, press, has_given_up):
            return refusal.model_copy(
                update={"message": self._secrets.hide_in_reading(refusal.message)}
            )
        return None

    @property
    def warnings(self) -> list[str]:
        return [_NO_ANSWER] * self.answers.is_owed

    def accept(self, reason: str) -> str | None:
        """What has been accepted, in words."""
        if accepted := self.entries.accept(reason):
            return self._in_words(accepted)
        if (objection := self._objection) is None:
            return None
        self._forget_sends()
        return objection.message

    def _forget_sends(self) -> None:
        self.answers.press, self._is_held_back, self._objection = None, False, None
        self.doubt = None

    async def note_takeover(self) -> None:
        """Whatever a person has made of a field is theirs to decide."""
        earlier = {entry: entry.field and entry.field.value for entry in self.entries.watched}
        await self.entries.read_again()
        self.entries.forgive_debts()
        for entry, value in earlier.items():
            is_touched = not entry.is_watched or (entry.field and entry.field.value != value)
            if entry.is_open and is_touched:
                entry.state, entry.reason = "accepted", "A person had the desktop."
        self._forget_sends()

    def explained(self, ending: Ending) -> Ending:
        """A job that has gone in circles or run out of steps may have a better reason."""
        if not (ending.error and ending.error.code in ("stuck", "step_limit")):
            return ending
        if differences := self.entries.differences:
            return Ending.failure("wrong_value", self._in_words(differences), ending.answer)
        return ending.model_copy(update={"error": self._objection or ending.error})
