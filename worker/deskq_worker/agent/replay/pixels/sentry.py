"""Holds one row's screens against the recipe's, and keeps what has differed."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from deskq_schemas.replay import Miss
from deskq_worker.agent.replay.pixels.guard import AcceptedDifferences
from deskq_worker.agent.replay.pixels.moves import Move
from deskq_worker.agent.replay.pixels.ways import ways_of
from deskq_worker.desktop.seeing.changes import Box, Frame


@dataclass(frozen=True)
class Expectation:
    stage: int
    """After which the screen is expected, or -1 at the start."""
    frame: Frame
    free: Sequence[Box]


class Sentry:
    def __init__(self) -> None:
        self.misses: list[Miss] = []
        self.accepted = AcceptedDifferences()
        self._missed: Expectation | None = None
        self._overlooked: list[tuple[int, int, list[Box]]] = []
        """How many moves had been made, the stage, and what differed."""

    def differences(self, expected: Expectation, seen: Frame) -> list[Box]:
        return self.accepted.unexcused(expected.frame, seen, expected.free)

    def passes(self, expected: Expectation, seen: Frame, step: int) -> bool:
        if boxes := self.differences(expected, seen):
            self.note_miss(step, boxes)
            self._missed = self._missed or expected
            return False
        self.accepted.add(expected.frame, seen)
        self._missed = None
        return True

    def note_miss(self, step: int, boxes: Sequence[Box]) -> None:
        if all(miss.step != step for miss in self.misses):
            self.misses.append(Miss(step=step, region=max(boxes, key=lambda box: box.area).edges))

    def note_models_move(self, before: Frame, earlier_moves: int) -> None:
        """The model has seen what differed, and acted. Its answer counts too."""
        if missed := self._missed:
            self._overlooked.append((earlier_moves, missed.stage, self.differences(missed, before)))
            self.accepted.add(missed.frame, before)
        self._missed = None

    def overlooked(self, moves: Sequence[Move]) -> dict[int, list[Box]]:
        """By stage, what the model saw and went on regardless. That leaves out what was only the
        middle of a way of its own, such as a menu that it had opened."""
        between_ways = {0, *accumulate(len(way.moves) for way in ways_of(moves))}
        found: dict[int, list[Box]] = {}
        for earlier_moves, stage, boxes in self._overlooked:
            if earlier_moves in between_ways:
                found.setdefault(stage, []).extend(boxes)
        return found
