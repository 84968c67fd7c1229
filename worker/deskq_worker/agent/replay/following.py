"""Takes one row through a recipe: where it stands, and whether its next move may be replayed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from deskq_schemas.replay import Miss
from deskq_worker.agent.replay import regions
from deskq_worker.agent.replay.alignment import Match, align
from deskq_worker.agent.replay.guard import AcceptedDifferences, differences_at_target
from deskq_worker.agent.replay.moves import Move, echo_of
from deskq_worker.agent.replay.recipe import Plan, Recipe
from deskq_worker.agent.replay.texts import Row
from deskq_worker.agent.replay.ways import are_same_places, ways_of
from deskq_worker.desktop.protocol import Snapshot
from deskq_worker.desktop.seeing.changes import Box, Frame, differences

_CHOOSING_KEYS = ("enter", "space", "up", "down", "left", "right")


@dataclass(frozen=True)
class Cue:
    """A move to replay."""

    stage: int
    move: Move
    rest: tuple[Move, ...]
    """Of its way."""


@dataclass(frozen=True)
class _Expectation:
    stage: int
    """After which the screen is expected, or -1 at the start."""
    frame: Frame
    free: Sequence[Box]


class Follower:
    def __init__(self, recipe: Recipe, row: Row, mode: str) -> None:
        self._recipe, self._row, self._accepted = recipe, row, AcceptedDifferences()
        self._is_in_doubt = mode != "full" or bool(recipe.unexplained_columns)
        self._has_extras = False
        self.misses: list[Miss] = []
        self._overlooked: list[tuple[int, int, list[Box]]] = []
        """How many moves had been made, the stage, and what differed."""
        self.has_news = False
        """Whether the model has done what a recipe might learn."""
        self.has_given_up = self.has_lost_text = False
        self.is_at_end = False
        """Whether every stage is done, and the screen shows that."""
        self._replayed: Cue | None = None
        """The last move, unless the model has had a turn since."""
        self._confirmed: Cue | None = None
        self._missed: _Expectation | None = None

    @property
    def is_checked(self) -> bool:
        """Whether the model is to see a form before it is sent, and to give the answer."""
        return self._is_in_doubt or self._has_extras

    def note_unread(self) -> None:
        """Nothing has checked a value, so the model must."""
        self._is_in_doubt = True

    def must_not_send(self, cue: Cue) -> bool:
        return self.is_checked and self._has_used_row(cue.stage)

    def cue(self, moves: Sequence[Move], now: Snapshot) -> Cue | None:
        """The next move, if the screen is as it needs. `moves` are the row's so far."""
        self.is_at_end, last, self._replayed = False, self._replayed, None
        self._confirmed = last
        if self.has_given_up or (last and not self._confirm(last, moves, now)):
            return None
        if last and last.rest:
            if self._is_to_be_checked(last.stage, last.rest):
                return None
            return self._aimed(Cue(last.stage, last.rest[0], last.rest[1:]), moves, now)
        matches = align(self._recipe, ways_of(moves))
        if (number := self._next_stage(matches)) is None:
            return None
        if number == len(self._recipe.stages):
            self.is_at_end = not self.is_checked and bool(last) and self._shows_success()
            return None
        plan = self._recipe.plan(number, self._row)
        if not (plan and self._may_replay(number, plan)):
            self.has_news |= not (plan or self._recipe.is_always_the_models(number))
            return None
        first, *rest = _with_text(plan)
        if not (last or self._resumes(number - 1, first, matches, now)):
            return None
        return self._aimed(Cue(number, first, tuple(rest)), moves, now)

    def note_replayed(self, cue: Cue) -> None:
        self._replayed = cue

    def note_skipped(self) -> None:
        """The screen changed just before the move, so the one before it is judged again."""
        self._replayed = self._confirmed

    def note_models_move(self, before: Frame, earlier_moves: int) -> None:
        """The model has seen what differed, and acted. Its answer counts too."""
        if missed := self._missed:
            boxes = self._accepted.unexcused(missed.frame, before, missed.free)
            self._overlooked.append((earlier_moves, missed.stage, boxes))
            self._accepted.add(missed.frame, before)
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

    def is_awaited(self, cue: Cue, moves: Sequence[Move], before: Frame, now: Snapshot) -> bool:
        """Whether the screen is the one that a move leads to. `moves` came before it."""
        expected = self._after(cue, moves, before, now)
        has_reacted = not cue.move.changes or bool(differences(before, now.frame, expected.free))
        is_shown = has_reacted or bool(cue.move.echo)
        return is_shown and not self._accepted.unexcused(expected.frame, now.frame, expected.free)

    def needs_quiet_after(self, cue: Cue) -> bool:
        """The model must get a finished screen, and no form is sent before it has had its say."""
        following = cue.stage + 1
        if cue.rest:
            is_sent = cue.rest[0].may_commit and self._has_used_row(cue.stage)
            return is_sent or self._is_to_be_checked(cue.stage, cue.rest)
        if following == len(self._recipe.stages):
            return True
        plan = self._recipe.plan(following, self._row)
        if not (plan and plan.way and self._may_replay(following, plan)):
            return True
        return plan.way.moves[0].may_commit and self._has_used_row(following)

    def is_unforeseeable(self, cue: Cue) -> bool:
        return not cue.rest and self._recipe.stages[cue.stage].opens_list

    def is_masked(self, cue: Cue, moves: Sequence[Move], now: Snapshot) -> bool:
        """Whether a move changes only what differs by row, so that no screen tells of its end."""
        if cue.move.echo or not cue.move.changes:
            return False
        free = self._after(cue, moves, now.frame, now).free
        return not cue.move.visible_changes(ignoring=free)

    def _after(self, cue: Cue, moves: Sequence[Move], before: Frame, now: Snapshot) -> _Expectation:
        free = [*self._recipe.varies_after(cue.stage), *(Box(*each) for each in now.animations)]
        if cue.rest:  # still on the page before
            free += self._recipe.varies_after(cue.stage - 1)
        if cue.rest or not cue.move.leaves_page:
            free += regions.choices_before(self._recipe, cue.stage)
        if cue.move.echo:
            own = echo_of(before, now.frame, (Box(*each) for each in now.last_key))
            free += [box.padded(2) for box in (*cue.move.echo, *own)]
        # An app may write a value anew when its field is left, if it did so in the recipe.
        for box in moves[-1].echo if moves and not cue.move.leaves_page else ():
            if cue.move.visible_changes(within=box):
                free.append(box.padded(regions.CELL_PIXELS, 2))
        return _Expectation(cue.stage, cue.move.after.frame, free)

    def _confirm(self, cue: Cue, moves: Sequence[Move], now: Snapshot) -> bool:
        """Whether the last move has done what it did in the recipe."""
        shown = moves[-1].echo[: 1 if self.is_unforeseeable(cue) else None]
        has_shown = are_same_places(cue.move.echo, shown)
        if cue.move.echo and not has_shown:
            self._miss(cue.stage + 1, cue.move.echo)
            self.has_given_up = self.has_lost_text = True
            return False
        if self.is_unforeseeable(cue):
            return True
        expected = self._after(cue, moves[:-1], moves[-1].before.frame, now)
        return self._holds(expected, now, cue.stage + 1 + (not cue.rest))

    def _next_stage(self, matches: Sequence[Match]) -> int | None:
        stages = self._recipe.stages
        done = {match.stage for match in matches if match.stage is not None}
        # The model has yet to see what came of a way that no row has taken before.
        self._has_extras = any(match.known_way is None for match in matches)
        self.has_news |= self._has_extras
        number = max(done, default=-1) + 1
        if not all(each in done or stages[each].is_optional for each in range(number)):
            return None
        while number < len(stages) and self._recipe.plan(number, self._row) == Plan(None):
            number += 1
        return number

    def _may_replay(self, number: int, plan: Plan) -> bool:
        recipe, moves = self._recipe, plan.way.moves if plan.way else ()
        varies = recipe.varies_after(number - 1)
        if any(_is_in(box, move) for box in varies for move in moves if move.aims):
            return False
        if self._is_to_be_checked(number, moves):
            return False
        if not self._has_used_row(number):
            return True
        # What a row's value has brought up is for the model to choose from.
        earlier = recipe.stages[number - 1]
        is_news = earlier.varies and not recipe.is_always_the_models(number - 1)
        last = moves[-1]
        is_choosing = (last.aims and last.text is None) or last.keys in _CHOOSING_KEYS
        return not (is_news and is_choosing and earlier.first.core.tool != "scroll")

    def _is_to_be_checked(self, number: int, moves: Sequence[Move]) -> bool:
        """Whether the model must decide on the first of a way's remaining moves. A Tab that only
        leads up to its decision is not worth a request."""
        if not self.is_checked or (moves[1:] and moves[0].keys == "tab"):
            return False
        is_sent = self._has_used_row(number) and any(move.may_commit for move in moves)
        return is_sent or number == len(self._recipe.stages) - 1

    def _has_used_row(self, before_stage: int) -> bool:
        return any(map(self._recipe.uses_row, range(before_stage)))

    def _resumes(self, number: int, first: Move, matches: Sequence[Match], now: Snapshot) -> bool:
        """Whether the screen is the recipe's at the start, or once more after the model's turn."""
        if matches and matches[-1].stage is None and not first.aims:
            return False  # the focus may be anywhere
        free = [
            *self._recipe.varies_after(number),
            *regions.values_after(self._recipe, number, matches),
            *regions.routes_after(self._recipe, number, matches),
            *(Box(*each) for each in now.animations),
        ]
        return self._holds(_Expectation(number, first.before.frame, free), now, number + 2)

    def _holds(self, expected: _Expectation, now: Snapshot, step: int) -> bool:
        if boxes := self._accepted.unexcused(expected.frame, now.frame, expected.free):
            self._miss(step, boxes)
            self._missed = self._missed or expected
            return False
        self._accepted.add(expected.frame, now.frame)
        self._missed = None
        return True

    def _aimed(self, cue: Cue, moves: Sequence[Move], now: Snapshot) -> Cue | None:
        matches = align(self._recipe, ways_of(moves))
        free = regions.values_after(self._recipe, cue.stage - 1, matches)
        if not cue.move.aims:
            # A text's field must look as it did, or the focus may be elsewhere.
            free += () if cue.move.echo else self._recipe.varies_after(cue.stage - 1)
            free += self._recipe.stages[cue.stage].varies if not cue.move.leaves_page else ()
            free += [Box(*each) for each in now.animations]
        if cue.move.leaves_page and not cue.move.aims:
            free += regions.routes_after(self._recipe, cue.stage - 1, matches)
        if boxes := differences_at_target(cue.move, now.frame, free):
            self._miss(cue.stage + 1, boxes)
            return None
        self._accepted.add(cue.move.before.frame, now.frame)  # its way may be another row's
        return cue

    def _shows_success(self) -> bool:
        """Whether the last move is known by more than what differs from row to row."""
        stage, number = self._recipe.stages[-1], len(self._recipe.stages) - 1
        before, after = stage.first.moves[-1].before.frame, stage.first.core.after.frame
        free = self._recipe.varies_after(number)
        return bool(AcceptedDifferences().unexcused(before, after, free))

    def _miss(self, step: int, boxes: Sequence[Box]) -> None:
        region = max(boxes, key=lambda box: box.area)
        if all(miss.step != step for miss in self.misses):
            self.misses.append(Miss(step=step, region=region.edges))
        self.has_news = True
        self._is_in_doubt |= self._has_used_row(min(step, len(self._recipe.stages)) - 1)


def _with_text(plan: Plan) -> tuple[Move, ...]:
    assert plan.way
    core = plan.way.core
    if plan.text is None or core.action is None:
        return plan.way.moves
    action = core.action.model_copy(update={"text": plan.text})
    return *plan.way.moves[:-1], replace(core, action=action)


def _is_in(box: Box, move: Move) -> bool:
    return any(box.overlaps(Box.at(pixel).padded(12)) for pixel in move.aims)
