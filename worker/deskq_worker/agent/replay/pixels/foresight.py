"""What a recipe foresees for one row: which moves are its own, and the screens around them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from deskq_worker.agent.replay.pixels import regions
from deskq_worker.agent.replay.pixels.alignment import Match
from deskq_worker.agent.replay.pixels.moves import Move, echo_of
from deskq_worker.agent.replay.pixels.recipe import Plan, Recipe
from deskq_worker.agent.replay.pixels.sentry import Expectation
from deskq_worker.agent.replay.texts import Row
from deskq_worker.desktop.protocol import Snapshot
from deskq_worker.desktop.seeing.changes import Box, Frame

_CHOOSING_KEYS = ("enter", "space", "up", "down", "left", "right")


@dataclass(frozen=True)
class Cue:
    """A move to replay."""

    stage: int
    move: Move
    rest: tuple[Move, ...]
    """Of its way."""


@dataclass(frozen=True)
class Foresight:
    recipe: Recipe
    row: Row

    def next_stage(self, matches: Sequence[Match]) -> int | None:
        """None once all are done, or if the row has left one out."""
        stages = self.recipe.stages
        done = {match.stage for match in matches if match.stage is not None}
        number = max(done, default=-1) + 1
        if not all(each in done or stages[each].is_optional for each in range(number)):
            return None
        left = (
            n for n in range(number, len(stages)) if self.recipe.plan(n, self.row) != Plan(None)
        )
        return next(left, None)

    def first_cue(self, number: int) -> Cue | None:
        """None if that stage is the model's."""
        plan = self.recipe.plan(number, self.row) if number < len(self.recipe.stages) else None
        if not (plan and plan.way and self._may_replay(number, plan.way.moves)):
            return None
        *moves, core = plan.way.moves
        if plan.text is not None and core.action:
            core = replace(core, action=core.action.model_copy(update={"text": plan.text}))
        first, *rest = *moves, core
        return Cue(number, first, tuple(rest))

    def following(self, cue: Cue) -> Cue | None:
        """Within its way."""
        if self._is_to_be_checked(cue.stage, cue.rest):
            return None
        return Cue(cue.stage, cue.rest[0], cue.rest[1:])

    def has_used_row(self, before_stage: int) -> bool:
        return any(map(self.recipe.uses_row, range(before_stage)))

    def needs_quiet_after(self, cue: Cue) -> bool:
        """The model must get a finished screen."""
        return not (self.following(cue) if cue.rest else self.first_cue(cue.stage + 1))

    def is_unforeseeable(self, cue: Cue) -> bool:
        return not cue.rest and self.recipe.stages[cue.stage].opens_list

    def is_masked(self, cue: Cue, moves: Sequence[Move], now: Snapshot) -> bool:
        """Whether a move changes only what differs by row, so that no screen tells of its end."""
        if cue.move.echo or not cue.move.changes:
            return False
        return not cue.move.visible_changes(ignoring=self.after(cue, moves, now.frame, now).free)

    def before(self, cue: Cue, matches: Sequence[Match], now: Snapshot) -> Expectation:
        """At the start, or after the model's turn."""
        free = [
            *self.recipe.varies_after(number := cue.stage - 1),
            *regions.values_after(self.recipe, number, matches),
            *regions.routes_after(self.recipe, number, matches),
            *(Box(*each) for each in now.animations),
        ]
        return Expectation(number, cue.move.before.frame, free)

    def free_at_target(self, cue: Cue, matches: Sequence[Match], now: Snapshot) -> list[Box]:
        recipe, move = self.recipe, cue.move
        free = regions.values_after(recipe, cue.stage - 1, matches)
        if move.aims:
            return free
        # A text's field must look as it did, or the focus may be elsewhere.
        free += () if move.echo else recipe.varies_after(cue.stage - 1)
        free += [Box(*each) for each in now.animations]
        if move.leaves_page:
            return free + regions.routes_after(recipe, cue.stage - 1, matches)
        return free + recipe.stages[cue.stage].varies

    def after(self, cue: Cue, moves: Sequence[Move], before: Frame, now: Snapshot) -> Expectation:
        free = [*self.recipe.varies_after(cue.stage), *(Box(*each) for each in now.animations)]
        if cue.rest:  # still on the page before
            free += self.recipe.varies_after(cue.stage - 1)
        if cue.rest or not cue.move.leaves_page:
            free += regions.choices_before(self.recipe, cue.stage)
        if cue.move.echo:
            own = echo_of(before, now.frame, (Box(*each) for each in now.last_key))
            free += [box.padded(2) for box in (*cue.move.echo, *own)]
        # An app may write a value anew when its field is left, if it did so in the recipe.
        for box in moves[-1].echo if moves and not cue.move.leaves_page else ():
            if cue.move.visible_changes(within=box):
                free.append(box.padded(regions.CELL_PIXELS, 2))
        return Expectation(cue.stage, cue.move.after.frame, free)

    def _may_replay(self, number: int, moves: Sequence[Move]) -> bool:
        varies, aims = self.recipe.varies_after(number - 1), (a for m in moves for a in m.aims)
        is_unsure = any(box.overlaps(Box.at(aim).padded(12)) for aim in aims for box in varies)
        if is_unsure or self._is_to_be_checked(number, moves):
            return False
        if not self.has_used_row(number):
            return True
        # What a row's value has brought up is for the model to choose from.
        earlier, last = self.recipe.stages[number - 1], moves[-1]
        is_news = earlier.varies and not self.recipe.is_always_the_models(number - 1)
        is_choosing = (last.aims and last.text is None) or last.keys in _CHOOSING_KEYS
        return not (is_news and is_choosing and earlier.first.core.tool != "scroll")

    def _is_to_be_checked(self, number: int, moves: Sequence[Move]) -> bool:
        """Whether the model must decide on the first of a way's remaining moves. A Tab that only
        leads up to its decision is not worth a request."""
        if moves[1:] and moves[0].keys == "tab":
            return False
        is_sent = self.has_used_row(number) and any(move.may_commit for move in moves)
        return is_sent or number == len(self.recipe.stages) - 1
