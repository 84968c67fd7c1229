"""Replays a recipe by its elements, and leaves the rest of the row to a model or to a person."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from deskq_schemas.actions import AskUser, Done, OpenApp, ReadClipboard
from deskq_schemas.plugin import PluginCall
from deskq_worker.agent.conversation import prompts
from deskq_worker.agent.policies.handover import Handover
from deskq_worker.agent.policies.person_policy import Interruptible
from deskq_worker.agent.replay.elements.courses import Push
from deskq_worker.agent.replay.elements.cues import Cue
from deskq_worker.agent.replay.elements.following import Finish, Follower
from deskq_worker.agent.replay.elements.session import ElementSession
from deskq_worker.agent.turn import Foreseen, Outlook, Proposal, Result, Turn
from deskq_worker.desktop.protocol import Guard, Screenshot

_ANSWER = "Replayed from earlier rows. The page answered as it had answered them."


@dataclass
class ElementPolicy:
    session: ElementSession
    other: Interruptible
    handover: Handover
    done_with: Callable[[str, Any], Done | None]
    """From a summary and an output. None if the job needs another, or the model's own answer."""
    is_quick: bool
    """Not if a person approves each step, who must be shown the screen as it is."""
    _turn: Turn = field(init=False)
    _cue: Cue | None = field(default=None, init=False)
    _reason: str | None = field(default=None, init=False)

    @property
    def width(self) -> int:
        return self.other.width

    async def propose(self, screen: Screenshot, outlook: Outlook) -> Turn:
        turn = await self._replay(screen, self.is_quick and outlook.steps_left > 1)
        if turn is None:
            await self._hand_over()
            turn = await self.other.propose(screen, outlook)
        return self._taking(turn)

    async def conclude(self, screen: Screenshot) -> Turn:
        turn = await self._replay(screen, is_quick=False)
        if not (turn and turn.proposals and self._cue is None):
            await self._hand_over()
            turn = await self.other.conclude(screen)
        return self._taking(turn)

    async def _replay(self, screen: Screenshot, is_quick: bool) -> Turn | None:
        follower, turn = self.session.follower, Turn("replay", (), screen, self.width)
        if not (follower and follower.is_leading()):
            return None
        cue, self._cue = await follower.cue(), None
        if isinstance(cue, Finish):
            self.session.note_finish()
            if done := self.done_with(_ANSWER, cue.output):
                return replace(turn, proposals=[Proposal(done)], guard=Guard.TARGET)
        if not isinstance(cue, Cue):
            return turn  # whoever goes on needs a new look
        self._cue, proposal = cue, Proposal(cue.action, is_continuation=cue.does is None)
        if not is_quick:
            return replace(turn, proposals=[proposal])
        leaves = isinstance(cue.does, Push) and not cue.does.opens
        awaited = follower.await_answer if leaves else None
        foreseen = Foreseen(cue.target, awaited, may_store=leaves and follower.may_store)
        return replace(turn, proposals=[proposal], guard=Guard.NONE, foreseen=foreseen)

    async def _hand_over(self) -> None:
        follower, witness = self.session.follower, self.session.witness
        reason = follower.take_reason() if follower else None
        self.handover.tell(*([prompts.STOPPED.format(reason=reason)] if reason else []))
        self._reason = reason
        if not witness.has_input:  # an answer may fade before the next input
            await witness.look()

    def _taking(self, turn: Turn) -> Turn:
        if turn.source != "replay" or not turn.foreseen:
            self.session.witness.let_time_pass()
        self._turn = replace(turn, note=self._reason) if turn.source == "person" else turn
        return self._turn

    def hear(self, results: Sequence[Result]) -> None:
        turn, follower, witness = self._turn, self.session.follower, self.session.witness
        for proposal, result in zip(turn.proposals, results, strict=False):
            self.session.tally.note(turn, proposal, result)
            is_other = isinstance(proposal.action, PluginCall | AskUser | ReadClipboard)
            if result.outcome == "done" and (is_other or proposal.safety_checks):
                witness.note_other()
            elif result.acted and isinstance(proposal.action, OpenApp):
                witness.note_opening()
        if turn.source != "replay":
            self.other.hear(results)
        if follower is None:
            return
        if turn.source == "replay" and results:
            self._hear_replayed(follower, turn.proposals[0], results[0])
        elif turn.source == "model":
            follower.note_others_turn()
        if turn.source == "person" or self.session.tally.flaw:
            follower.give_up()

    def _hear_replayed(self, follower: Follower, proposal: Proposal, result: Result) -> None:
        cue = self._cue
        if result.outcome == "skipped":
            return
        if not proposal.is_continuation:
            self.handover.note(proposal.action, result, cue.name if cue else "")
        if cue and result.outcome == "done":
            follower.note_done(cue)
        else:
            follower.give_up(result.words)

    def hear_of_takeover(self, result: Result) -> None:
        self.session.note_takeover()
        self.handover.tell()
        self.other.hear_of_takeover(result)
