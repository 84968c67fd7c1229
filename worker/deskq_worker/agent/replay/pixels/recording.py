"""The moves of the row in hand, whoever made them."""

from dataclasses import replace

from deskq_schemas.actions import AskUser, ReadClipboard
from deskq_schemas.plugin import PluginCall
from deskq_worker.agent.replay.pixels.moves import Move
from deskq_worker.agent.replay.pixels.stills import Still
from deskq_worker.agent.replay.reporting import Tally
from deskq_worker.agent.turn import Proposal, Result, Turn
from deskq_worker.desktop.protocol import Snapshot
from deskq_worker.desktop.seeing.changes import Box

MOST_MOVES = 200
_FOR_THE_MODEL = PluginCall | AskUser | ReadClipboard


class Recording:
    def __init__(self, row: dict[str, str], tally: Tally) -> None:
        self.row, self.tally = row, tally
        self.moves: list[Move] = []
        self._snapshot: Snapshot | None = None
        self._idle_click: Move | None = None
        """The model's last move, if it has shown no effect so far."""

    def see(self, now: Snapshot | None) -> None:
        """Whatever has come since the last move, as during a wait, is part of its effect."""
        if now and not (self._snapshot and now.frame is self._snapshot.frame):
            self._snapshot, self.latest = now, Still.of(now.frame)
            if self._idle_click and replace(self._idle_click, after=self.latest).changes:
                self.moves.append(self._idle_click)
                self._idle_click = None
            if self.moves and self.moves[-1].after != self.latest:
                self.moves[-1] = replace(self.moves[-1], after=self.latest)

    def note(self, turn: Turn, proposal: Proposal, result: Result) -> None:
        action, after = proposal.action, result.snapshot
        self.tally.note(turn, proposal, result)
        if len(self.moves) >= MOST_MOVES:
            self.tally.flaw = f"A row took more than {MOST_MOVES} actions."
        if self.tally.flaw or result.outcome != "done":
            return
        if not (result.acted or isinstance(action, _FOR_THE_MODEL)):
            self.see(after)
            return
        before = self.latest
        if after:
            self._snapshot, self.latest = after, Still.of(after.frame)
        is_replayable = not (isinstance(action, _FOR_THE_MODEL) or proposal.safety_checks)
        move = Move(
            action.tool,
            action if is_replayable else None,
            turn.space,
            before,
            self.latest,
            tuple(Box(*edges) for edges in after.last_key) if after and result.acted else (),
            proposal.is_continuation,
            Box(*result.field) if result.field else None,
        )
        self._add(move, is_idle=turn.source == "model" and result.changed is False)

    def _add(self, move: Move, is_idle: bool) -> None:
        """A click has missed, and is no part of the work, only if the model then aims anew. Before
        keys, it may have moved the focus in an app that was slow to show that."""
        if self._idle_click and (move.text is not None or not move.aims):
            self.moves.append(self._idle_click)
        self._idle_click = move if move.aims and move.text is None and is_idle else None
        if not self._idle_click:
            self.moves.append(move)
