"""Everything that has happened in a job, and how to show only as much of it as fits."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from deskq_worker.agent.conversation import prompts
from deskq_worker.agent.model import CallResult, Exchange, Image, Part, Reply
from deskq_worker.agent.text import shorten
from deskq_worker.agent.turn import Result
from deskq_worker.desktop.protocol import Screenshot

_SCREENSHOTS_AFTER_A_CUT = 2
_LASTING = prompts.REPLAYED, prompts.TAKEN_OVER.partition("{")[0]


def as_image(screenshot: Screenshot) -> Image:
    url = f"data:{screenshot.media_type};base64,{base64.b64encode(screenshot.data).decode()}"
    return Image(url, screenshot.width, screenshot.height)


def _call_result(results: Sequence[Result]) -> CallResult:
    return CallResult(
        "\n".join(result.words for result in results),
        tuple(result.outcome for result in results),
        is_routine=all(result.is_routine for result in results),
    )


@dataclass(frozen=True)
class Excerpt:
    """How much of the transcript a request carries."""

    screenshots: int
    """At most, with close-ups."""
    width: int
    folded: int = 0
    """This many of the oldest turns are given only as a short account."""
    account_characters: int = 2_400


@dataclass
class View:
    """What the model is shown before a turn."""

    screen: Image | None = None
    close_up: Image | None = None
    remark: str | None = None
    """On a reply that had no call for a result to belong to."""
    closing: tuple[str, ...] = ()

    @property
    def picture_count(self) -> int:
        return bool(self.screen) + bool(self.close_up)

    @property
    def parts(self) -> tuple[Part, ...]:
        close_up = (prompts.CLOSE_UP, self.close_up) if self.close_up else ()
        screen = (prompts.SCREEN_NOW, self.screen) if self.screen else (prompts.SCREENSHOT_REMOVED,)
        return (*filter(None, [self.remark]), *close_up, *screen, *self.closing)


@dataclass(frozen=True)
class Entry:
    reply: Reply
    results: tuple[CallResult, ...]
    view: View
    made_after: int
    """A hash of all that the model had read when it replied."""

    @cached_property
    def summary(self) -> str:
        exchanges = zip(self.reply.calls, self.results, strict=True)
        done = [prompts.describe(call.tool, call.arguments, each.text) for call, each in exchanges]
        note = [f"({shorten(self.reply.text, 160)})"] if self.reply.text else []
        return " ".join([*note, *done, *filter(None, [self.view.remark])])


class Transcript:
    """It only grows, but for rare cuts. Providers cache a request's unchanged start, and some
    refuse a model's thinking once anything before it has changed."""

    def __init__(self, briefing: tuple[Part, ...]) -> None:
        self.entries: list[Entry] = []
        self._briefing = briefing
        self._views = [View()]
        self._last_read = 0

    @property
    def picture_count(self) -> int:
        return sum(view.picture_count for view in self._views)

    def add(self, reply: Reply, by_call: Sequence[Sequence[Result]], remark: str | None) -> None:
        close_ups = [each.close_up for results in by_call for each in results if each.close_up]
        view = View(close_up=as_image(close_ups[-1]) if close_ups else None, remark=remark)
        self.entries.append(Entry(reply, tuple(map(_call_result, by_call)), view, self._last_read))
        self._views.append(view)

    def show(self, screenshot: Screenshot) -> None:
        self._views[-1].screen = as_image(screenshot)

    def tell(self, words: str) -> None:
        """Add to the latest view, for good."""
        if words not in self._views[-1].closing[-1:]:
            self._views[-1].closing += (words,)

    def excerpt(self, excerpt: Excerpt) -> tuple[tuple[Part, ...], tuple[Exchange, ...]]:
        """The opening message and the turns of the next request."""
        if self.picture_count > excerpt.screenshots:
            self._cut_down_to(min(excerpt.screenshots, _SCREENSHOTS_AFTER_A_CUT))
        account = (self._account(excerpt),) if excerpt.folded else ()
        # What was done for the model must outlast the turn after which it was told.
        folded = (words for view in self._views[: excerpt.folded] for words in view.closing)
        handovers = [words for words in folded if words.startswith(_LASTING)]
        opening = (*self._briefing, *handovers, *account, *self._views[excerpt.folded].parts)
        turns, self._last_read = [], hash(opening)
        for entry in self.entries[excerpt.folded :]:
            is_unchanged, view = entry.made_after == self._last_read, entry.view.parts
            turns.append(Exchange(entry.reply, entry.results, view, is_unchanged))
            self._last_read = hash((self._last_read, is_unchanged, view))
        return opening, tuple(turns)

    def _cut_down_to(self, pictures: int) -> None:
        for view in self._views[:-1]:
            if self.picture_count > pictures:
                view.screen = view.close_up = None

    def _account(self, excerpt: Excerpt) -> str:
        lines: list[str] = []
        room = excerpt.account_characters
        for number in range(excerpt.folded, 0, -1):
            line = f"{number}. {self.entries[number - 1].summary}"
            room -= len(line)
            if room < 0 and lines:
                lines.append(f"(1 to {number} left out)")
                break
            lines.append(line)
        return "\n".join([prompts.ACCOUNT, *reversed(lines)])
