"""Says in plain words what a trial showed, and what to change."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import mean, median
from typing import Literal

from deskq.doctor.drawn import HEIGHT, MARKS, NUMBER, WIDTH, is_on
from deskq.doctor.trial import Reading, Record, Shot, TooSlow
from deskq_worker.agent.conversation.recovery import ModelFailure
from deskq_worker.agent.failure import JobFailure
from deskq_worker.agent.text import shorten
from deskq_worker.agent.turn import Space

_CONVINCING_HITS = 2  # one can be luck
_TOOLS_ADVICE = (
    "Choose a model that calls tools, and serve it with tool calling on: --jinja for llama.cpp, "
    "--enable-auto-tool-choice for vLLM."
)
_SIGHT_ADVICE = "Choose a model that sees images. llama.cpp needs its --mmproj file too."


@dataclass(frozen=True)
class Finding:
    level: Literal["ok", "note", "warning", "failed"]
    text: str


@dataclass(frozen=True)
class Verdict:
    record: Record
    can_set_coordinates: bool
    """A provider's computer tool has its own."""

    @property
    def shows_sight(self) -> bool:
        return _hits(self.record.shots) >= _CONVINCING_HITS or self._other_space() is not None

    def findings(self, reading: Reading | None) -> Iterator[Finding]:
        """`reading` is needed unless the trial itself shows sight."""
        yield _sight(reading)
        if self.record.shots:
            yield self._tools()
        if any(shot.aim for shot in self.record.shots):
            yield self._aim(sees=reading is None or reading.is_right)
        if failure := self.record.failure:
            problem = f"Turn {len(self.record.seconds) + 1} fails. {str(failure).rstrip('.')}."
            yield Finding("failed", f"{problem} {self._remedy(failure, reading)}".rstrip())
        elif retries := self.record.retries:
            last = retries[-1].message
            yield Finding("warning", f"Requests that had to be repeated: {len(retries)}. {last}")
        if seconds := self.record.seconds:
            pace = f"A turn takes {median(seconds):.1f} s, and the slowest {max(seconds):.1f} s."
            yield Finding("note", pace)

    def _tools(self) -> Finding:
        shots = self.record.shots
        answers = [shot.words for shot in shots if shot.words is not None]
        tally = f"{len(shots) - len(answers)} of {len(shots)} turns"
        if answers:
            said = _quoted(answers[0])
            if len(answers) == len(shots):
                return Finding("failed", f"It calls no tool, and says {said}. {_TOOLS_ADVICE}")
            advice = "Each such reply costs a request, and two in a row fail a job."
            return Finding("warning", f"It calls tools in only {tally}, and says {said}. {advice}")
        if not any(shot.aim for shot in shots):
            tools = sorted({each.action.tool for shot in shots for each in shot.turn.proposals})
            advice = "Choose a model that is trained for computer use."
            return Finding("failed", f"It calls {', '.join(tools)}, but never clicks. {advice}")
        return Finding("ok", f"It calls tools: {tally}.")

    def _aim(self, *, sees: bool) -> Finding:
        shots = self.record.shots
        hits, tally = _hits(shots), f"{_hits(shots)} of {len(shots)} times"
        if hits == len(shots):
            return Finding("ok", f"It hits the mark: {tally}.")
        if space := self._other_space():
            return Finding("failed", f"It misses the mark, because {self._mismatch(space)}")
        misses = " ".join(_miss(shot) for shot in shots if shot.aim and not _hits([shot]))
        advice = "A model that is trained for computer use aims better." if sees else ""
        text = " ".join(filter(None, [f"It hits the mark {tally}.", misses, advice]))
        return Finding("warning" if hits >= _CONVINCING_HITS else "failed", text)

    def _other_space(self) -> Space | None:
        """Coordinates, other than the set ones, in which the model's clicks would be hits."""
        shots = self.record.shots
        widths = [shot.aim[0] / shot.mark[0] for shot in shots if shot.aim]
        if not widths or _hits(shots) >= _CONVINCING_HITS:
            return None
        screen, width = shots[-1].turn.screen, max(WIDTH // 10, round(mean(widths)))
        for space in (Space(), Space(screen.width, screen.height)):
            if _hits(shots, space) >= _CONVINCING_HITS:
                return space
        # Some servers resize a picture unasked. This scale is fitted, so every click must agree.
        resized = Space(width, width * HEIGHT // WIDTH)
        return resized if _hits(shots, resized) == len(MARKS) else None

    def _mismatch(self, used: Space) -> str:
        turn = self.record.shots[-1].turn
        if used == Space():
            habit, changes = "on a 0 to 1000 grid, not in pixels", ["DESKQ_COORDINATES=grid"]
        elif used.width == turn.screen.width:
            habit, changes = "in pixels, not on the 0 to 1000 grid", ["DESKQ_COORDINATES=pixels"]
        else:
            habit = f"in pixels of a picture that is resized to about {used.width} wide"
            changes = [f"DESKQ_IMAGE_WIDTH={used.width}"]
            if turn.space == Space():
                changes.append("DESKQ_COORDINATES=pixels")
        if not self.can_set_coordinates and Space() in (used, turn.space):
            changes.append("a DESKQ_DIALECT without a computer tool")
        return f"it answers {habit}. Set {' and '.join(changes)}."

    def _remedy(self, failure: JobFailure, reading: Reading | None) -> str:
        if not isinstance(failure, ModelFailure):  # the trial has run out of time or tokens
            if retries := self.record.retries:
                return f"Before that: {retries[-1].message}"
            return "Raise DESKQ_REQUEST_SECONDS." if isinstance(failure, TooSlow) else ""
        match failure.kind:
            case "invalid_tool_call":
                return f"Its calls cannot be used. {_TOOLS_ADVICE}"
            case "context_length_exceeded":
                return "Give the model a larger window on its server, or offer fewer tools."
            case "rejected" if self.record.seconds:
                return (
                    "The server takes a job's first request but not its history, so jobs would "
                    "fail after they have acted. Check DESKQ_PROVIDER and DESKQ_DIALECT."
                )
        if not self.record.seconds and reading and reading.is_answer:
            return f"It takes a request without tools. Check DESKQ_DIALECT. {_TOOLS_ADVICE}"
        return ""


def _sight(reading: Reading | None) -> Finding:
    if reading is None:
        return Finding("ok", "It sees the picture.")
    if reading.is_right:
        return Finding("ok", f"It sees: it read the number {NUMBER} in a picture.")
    if not reading.is_answer:
        problem = f"A request with only a picture fails. {reading.words.rstrip('.')}."
        return Finding("failed", f"{problem} Check that the model sees images.")
    problem = f"It does not see: shown the number {NUMBER}, it says {_quoted(reading.words)}."
    return Finding("failed", f"{problem} {_SIGHT_ADVICE}")


def _hits(shots: Sequence[Shot], space: Space | None = None) -> int:
    """With the clicks read in `space`, or else as a job would read them."""
    aims = ((shot.mark, (space or shot.turn.space).point(*shot.aim)) for shot in shots if shot.aim)
    return sum(is_on(mark, point) for mark, point in aims)


def _miss(shot: Shot) -> str:
    (x, y), space = shot.mark, shot.turn.space
    return f"It gave {shot.aim} for {round(x * space.width), round(y * space.height)}."


def _quoted(words: str) -> str:
    return repr(shorten(" ".join(words.split()), 80))
