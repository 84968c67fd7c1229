"""Everything that has happened in a job, and how to show only as much of it as fits."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from deskq_worker.agent.conversation import prompts
from deskq_worker.agent.model import CallResult, Exchange, Image, Part, Reply
from deskq_worker.agent.text import shorten
from deskq_worker.agent.turn import Result
from deskq_worker.desktop.protocol import Screenshot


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
    width: int
    folded: int = 0
    """This many of the oldest turns are given only as a short account."""
    account_characters: int = 2_400


@dataclass
class Entry:
    reply: Reply
    results: tuple[CallResult, ...] = ()
    remark: str | None = None
    """Said to the model when there is no call for a result to belong to."""
    close_up: Image | None = None

    @cached_property
    def summary(self) -> str:
        exchanges = zip(self.reply.calls, self.results, strict=True)
        done = [prompts.describe(call.tool, call.arguments, each.text) for call, each in exchanges]
        note = [f"({shorten(self.reply.text, 160)})"] if self.reply.text else []
        return " ".join([*note, *done, *filter(None, [self.remark])])


@dataclass
class Transcript:
    briefing: tuple[Part, ...]
    entries: list[Entry] = field(default_factory=list)
    _screens: dict[int, Screenshot] = field(default_factory=dict)
    """By the number of entries that came before."""

    @property
    def screen(self) -> Screenshot:
        return self._screens[len(self.entries)]

    def add(
        self, reply: Reply, by_call: Sequence[Sequence[Result]], of_answer: Result | None
    ) -> None:
        close_ups = [each.close_up for results in by_call for each in results if each.close_up]
        close_up = as_image(close_ups[-1]) if close_ups else None
        remark = of_answer.words if of_answer else None
        self.entries.append(Entry(reply, tuple(map(_call_result, by_call)), remark, close_up))

    def show(self, screenshot: Screenshot, keep: int) -> None:
        """Set what follows the latest entry, and let go of screenshots beyond the last `keep`."""
        self._screens[len(self.entries)] = screenshot
        for position in sorted(self._screens)[:-keep]:
            del self._screens[position]

    def excerpt(
        self, excerpt: Excerpt, closing: str | None = None
    ) -> tuple[tuple[Part, ...], tuple[Exchange, ...]]:
        """The opening message and the turns. `closing` is the last thing that the model reads."""
        opening = self.briefing
        if excerpt.folded:
            opening += (self._account(excerpt),)
        opening += self._view(excerpt.folded, excerpt)
        turns = [
            Exchange(entry.reply, entry.results, self._view(position, excerpt, entry.remark))
            for position, entry in enumerate(self.entries[excerpt.folded :], excerpt.folded + 1)
        ]
        if closing and turns:
            turns[-1] = replace(turns[-1], view=(*turns[-1].view, closing))
        elif closing:
            opening += (closing,)
        return opening, tuple(turns)

    def _view(self, position: int, excerpt: Excerpt, remark: str | None = None) -> tuple[Part, ...]:
        said: tuple[Part, ...] = (remark,) if remark else ()
        age = len(self.entries) - position
        close_up = self.entries[-1].close_up if self.entries else None
        # A close-up takes the place of one old screenshot.
        if position not in self._screens or age >= max(1, excerpt.screenshots - bool(close_up)):
            return (*said, prompts.SCREENSHOT_REMOVED)
        if close_up and not age:
            said += (prompts.CLOSE_UP, close_up)
        return (*said, prompts.SCREEN_NOW, as_image(self._screens[position]))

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
