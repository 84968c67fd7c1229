"""Replays a recipe wherever the pixels allow. The model sends each form, and ends the row."""

from collections.abc import Awaitable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice

from deskq_schemas.actions import TypeText
from deskq_schemas.step import Outcome
from deskq_worker.agent.checking import sending
from deskq_worker.agent.checking.read_back import ReadBack
from deskq_worker.agent.conversation import prompts
from deskq_worker.agent.policies.handover import Handover
from deskq_worker.agent.policies.model_policy import ModelPolicy
from deskq_worker.agent.replay.pixels.following import Follower
from deskq_worker.agent.replay.pixels.foresight import Cue
from deskq_worker.agent.replay.pixels.recording import Recording
from deskq_worker.agent.replay.texts import pieces
from deskq_worker.agent.turn import Outlook, Proposal, Result, Turn
from deskq_worker.desktop.elements import focus_of
from deskq_worker.desktop.protocol import Awaited, Guard, Screenshot, Snapshot
from deskq_worker.desktop.systems.keys import shortcuts

_CLICKS = "click", "double_click", "click_with"


@dataclass
class PixelPolicy:
    model: ModelPolicy
    recording: Recording
    follower: Follower | None
    """With no follower, the model does the whole row, and the recording is all that is new."""
    read_back: ReadBack
    handover: Handover
    _turn: Turn = field(init=False)
    _cue: Cue | None = field(default=None, init=False)
    _piece_counts: list[int] = field(default_factory=list, init=False)

    @property
    def width(self) -> int:
        return self.model.width

    async def propose(self, screen: Screenshot, outlook: Outlook) -> Turn:
        turn = await self._replay(screen)
        return turn or await self._hand_over(self.model.propose(screen, outlook))

    async def conclude(self, screen: Screenshot) -> Turn:
        turn = await self._replay(screen)
        if turn and turn.proposals[0].is_continuation:
            return turn
        return await self._hand_over(self.model.conclude(screen))

    async def _replay(self, screen: Screenshot) -> Turn | None:
        now, follower, moves = screen.snapshot, self.follower, self.recording.moves
        self.recording.see(now)
        if not (follower and now) or self.recording.tally.flaw:
            return None
        cue = follower.cue(moves, now)
        if cue and follower.foresight.has_used_row(cue.stage) and await self._may_send(cue):
            cue = None
        self._cue = cue
        self._turn = turn = Turn("replay", (), screen, self.width, guard=Guard.WHOLE_SCREEN)
        if cue and cue.move.action:
            proposal = Proposal(cue.move.action, is_continuation=cue.move.is_continuation)
            awaited = self._awaited(follower, cue, now)
            self._turn = replace(turn, proposals=[proposal], space=cue.move.space, awaited=awaited)
        return self._turn if self._turn.proposals else None

    async def _may_send(self, cue: Cue) -> bool:
        """By its target's role. A Save inside a page may repaint no more than a tick box does."""
        move, reader = cue.move, self.read_back.reader
        if move.keys or move.text == " ":
            page, keys = await reader.page(), (move.keys or "space").split()
            pressed = shortcuts(keys, "ctrl")
            return any(sending.by_keys(each, focus_of(page)) for each in pressed)
        if move.text is not None or not move.action or move.tool not in _CLICKS:
            return False
        target = await reader.element_at(move.space.points(move.action)[0])
        is_into_field = target is None and cue.rest and cue.rest[-1].text is not None
        return bool(sending.by_click(target)) and not is_into_field

    def _awaited(self, follower: Follower, cue: Cue, now: Snapshot) -> Awaited | None:
        moves, foresight = tuple(self.recording.moves), follower.foresight
        if foresight.is_unforeseeable(cue) or foresight.is_masked(cue, moves, now):
            return None
        has_come = partial(follower.is_awaited, cue, moves, now.frame)
        return Awaited(has_come, foresight.needs_quiet_after(cue))

    def _tell_untold(self) -> None:
        is_cut_short = self.follower and self.follower.has_lost_text
        self.handover.tell(*([prompts.NOT_ALL_SHOWN] if is_cut_short else []))

    async def _hand_over(self, thinking: Awaitable[Turn]) -> Turn:
        self._tell_untold()
        turn = await thinking
        split = list(map(self._in_pieces, turn.proposals))
        self._piece_counts = list(map(len, split))
        self._turn = replace(turn, proposals=[piece for each in split for piece in each])
        return self._turn

    def _in_pieces(self, proposal: Proposal) -> list[Proposal]:
        if not isinstance(proposal.action, TypeText) or proposal.safety_checks:
            return [proposal]
        texts = pieces(proposal.action.text, self.recording.row) or [""]
        return [
            Proposal(TypeText(text=text), is_continuation=bool(number))
            for number, text in enumerate(texts)
        ]

    def hear(self, results: Sequence[Result]) -> None:
        turn, follower = self._turn, self.follower
        for proposal, result in zip(turn.proposals, results, strict=False):
            if follower and turn.source == "model" and (result.acted or result.ending):
                frame, count = self.recording.latest.frame, len(self.recording.moves)
                follower.sentry.note_models_move(frame, count)
            self.recording.note(turn, proposal, result)
        if turn.source == "model":
            self.model.hear(self._as_asked(results))
        elif follower:
            self._hear_replayed(follower, turn.proposals[0], results[0])

    def hear_of_takeover(self, result: Result) -> None:
        self.recording.tally.flaw = "A person took over."
        self._tell_untold()
        self.model.hear_of_takeover(result)

    def _hear_replayed(self, follower: Follower, proposal: Proposal, result: Result) -> None:
        if result.outcome == "skipped":
            follower.note_skipped()
            return
        self.handover.note(proposal.action, result)
        if self._cue and result.outcome == "done":
            follower.note_replayed(self._cue)
        else:
            follower.give_up()

    def _as_asked(self, results: Sequence[Result]) -> list[Result]:
        """One result for each text of the model's, however many pieces it was typed in."""
        rest, proposals, whole = iter(results), iter(self._turn.proposals), []
        for count in self._piece_counts:
            texts = [getattr(each.action, "text", "") for each in islice(proposals, count)]
            parts = list(islice(rest, count))
            done = sum(each.outcome == "done" for each in parts)
            if 0 < done < len(parts):
                typed = f"Only {''.join(texts[:done])!r} was typed before that."
                stop = parts[done]
                outcome: Outcome = "refused" if stop.outcome == "refused" else "failed"
                typed = "" if stop.acted and done == len(parts) - 1 else typed
                remarks = (*stop.remarks, *filter(None, [typed]))
                whole.append(replace(stop, outcome=outcome, remarks=remarks, acted=True))
            elif parts:
                whole.append(parts[-1 if done else 0])
        return [*whole, *rest]
