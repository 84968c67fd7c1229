"""Takes one row through a recipe: where it stands, and whether its next move may be replayed."""

from collections.abc import Sequence

from deskq_worker.agent.replay.pixels.alignment import align
from deskq_worker.agent.replay.pixels.foresight import Cue, Foresight
from deskq_worker.agent.replay.pixels.guard import differences_at_target
from deskq_worker.agent.replay.pixels.moves import Move
from deskq_worker.agent.replay.pixels.recipe import Recipe
from deskq_worker.agent.replay.pixels.sentry import Sentry
from deskq_worker.agent.replay.pixels.ways import are_same_places, ways_of
from deskq_worker.agent.replay.texts import Row
from deskq_worker.desktop.protocol import Snapshot
from deskq_worker.desktop.seeing.changes import Frame, differences


class Follower:
    def __init__(self, recipe: Recipe, row: Row) -> None:
        self.foresight, self.sentry = Foresight(recipe, row), Sentry()
        self.has_news = False
        """Whether the model has done what a recipe might learn."""
        self.has_lost_text = self._has_given_up = False
        self._replayed: Cue | None = None
        """The last move, unless the model has had a turn since."""
        self._confirmed: Cue | None = None

    def cue(self, moves: Sequence[Move], now: Snapshot) -> Cue | None:
        """The next move, if the screen is as it needs. `moves` are the row's so far."""
        foresight, recipe = self.foresight, self.foresight.recipe
        last = self._confirmed = self._replayed
        self._replayed = None
        if self._has_given_up or (last and not self._confirm(last, moves, now)):
            return None
        if last and last.rest:
            return self._aimed(foresight.following(last), moves, now)
        matches = align(recipe, ways_of(moves))
        self.has_news |= any(match.known_way is None for match in matches)
        if (number := foresight.next_stage(matches)) is None:
            return None
        is_planned = recipe.plan(number, foresight.row) or recipe.is_always_the_models(number)
        self.has_news |= not is_planned
        if (cue := foresight.first_cue(number)) and not last:
            if matches and matches[-1].stage is None and not cue.move.aims:
                return None  # the focus may be anywhere
            if not self.sentry.passes(foresight.before(cue, matches, now), now.frame, number + 1):
                return None
        return self._aimed(cue, moves, now)

    def note_replayed(self, cue: Cue) -> None:
        self._replayed = cue

    def note_skipped(self) -> None:
        """The screen changed just before the move, so the one before it is judged again."""
        self._replayed = self._confirmed

    def give_up(self) -> None:
        self._has_given_up = True

    def is_awaited(self, cue: Cue, moves: Sequence[Move], before: Frame, now: Snapshot) -> bool:
        """Whether the screen is the one that a move leads to. `moves` came before it."""
        expected = self.foresight.after(cue, moves, before, now)
        has_reacted = not cue.move.changes or bool(differences(before, now.frame, expected.free))
        is_shown = has_reacted or bool(cue.move.echo)
        return is_shown and not self.sentry.differences(expected, now.frame)

    def _confirm(self, cue: Cue, moves: Sequence[Move], now: Snapshot) -> bool:
        """Whether the last move has done what it did in the recipe."""
        is_unforeseeable = self.foresight.is_unforeseeable(cue)
        shown = moves[-1].echo[: 1 if is_unforeseeable else None]
        if cue.move.echo and not are_same_places(cue.move.echo, shown):
            self.sentry.note_miss(cue.stage + 1, cue.move.echo)
            self._has_given_up = self.has_lost_text = True
            return False
        if is_unforeseeable:
            return True
        expected = self.foresight.after(cue, moves[:-1], moves[-1].before.frame, now)
        return self.sentry.passes(expected, now.frame, cue.stage + 1 + (not cue.rest))

    def _aimed(self, cue: Cue | None, moves: Sequence[Move], now: Snapshot) -> Cue | None:
        if cue is None:
            return None
        matches = align(self.foresight.recipe, ways_of(moves))
        free = self.foresight.free_at_target(cue, matches, now)
        if boxes := differences_at_target(cue.move, now.frame, free):
            self.sentry.note_miss(cue.stage + 1, boxes)
            return None
        self.sentry.accepted.add(cue.move.before.frame, now.frame)  # its way may be another row's
        return cue
