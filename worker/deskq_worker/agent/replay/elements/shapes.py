"""The pages that a row goes through, of which some may repeat for each of its lines."""

from collections.abc import Iterator
from dataclasses import dataclass

from deskq_worker.agent.replay.elements.patterns import place_of
from deskq_worker.agent.replay.elements.trace import Trace

_LONGEST_LOOP = 6

Stop = tuple[str, int]
"""A page's place, and how many dialogs it has."""


@dataclass(frozen=True)
class Shape:
    stops: tuple[Stop, ...]
    loop: range = range(0)
    is_short: bool = False
    """Whether the last line is entered after the loop, as when its press is Save and not Next."""

    def unrolled(self, lines: int) -> list[tuple[int, int]]:
        """For each visit, the number of its stage and of its line."""
        rounds = max(lines - self.is_short, 0) if self.loop else 0
        return [
            *((stage, 0) for stage in range(self.loop.start)),
            *((stage, line) for line in range(rounds) for stage in self.loop),
            *((stage, rounds) for stage in range(self.loop.stop, len(self.stops))),
        ]

    def fits(self, trace: Trace) -> bool:
        visits = self.unrolled(len(trace.record.lines))
        return tuple(self.stops[stage] for stage, _ in visits) == _stops_of(trace)


def shapes_of(trace: Trace) -> Iterator[Shape]:
    """All that it could be a row of."""
    stops, lines = _stops_of(trace), len(trace.record.lines)
    yield Shape(stops)
    for is_short in (False, True):
        rounds = lines - is_short
        for size in range(1, _LONGEST_LOOP + 1) if rounds > 0 else ():
            for start in range(len(stops) - size * rounds):
                once = *stops[: start + size], *stops[start + size * rounds :]
                if (shape := Shape(once, range(start, start + size), is_short)).fits(trace):
                    yield shape


def _stops_of(trace: Trace) -> tuple[Stop, ...]:
    lines = trace.record.lines
    values = {f"{n} {c}": v for n, line in enumerate(lines) for c, v in line.items()}
    views = (visit.arrival for visit in trace.visits)
    return tuple((place_of(v.place, trace.record.head | values), len(v.dialogs)) for v in views)
