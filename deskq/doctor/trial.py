"""Gives the model a small job, by the same path as any other, and notes what it does."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from deskq.doctor.drawn import HEIGHT, MARKS, NUMBER, WIDTH, DrawnDesktop, EmptyFolder, open_nothing
from deskq_schemas.actions import Done
from deskq_schemas.decision import Decision
from deskq_schemas.job import Job
from deskq_schemas.plugin import PluginCall
from deskq_schemas.protocol import History
from deskq_schemas.step import Retry, Step
from deskq_schemas.usage import Usage
from deskq_worker.agent.acting.approvals import Query
from deskq_worker.agent.acting.gestures import acts
from deskq_worker.agent.assembly import AgentConfig, Assignment, assemble
from deskq_worker.agent.conversation import prompts
from deskq_worker.agent.conversation.budget import estimate_tokens
from deskq_worker.agent.conversation.transcript import as_image
from deskq_worker.agent.failure import JobFailure
from deskq_worker.agent.loop import Agent
from deskq_worker.agent.meter import Meter
from deskq_worker.agent.model import Fault, Image, Prompt
from deskq_worker.agent.secrets import Secrets
from deskq_worker.agent.turn import Proposal, Result, Turn
from deskq_worker.desktop.protocol import Point, Screenshot
from deskq_worker.settings import WorkerSettings

TASK = (
    "Click the centre of the red circle. It moves after each click. Click it once a turn, "
    "wherever it is then, until it is gone."
)
QUESTION = "What number is written in this picture?"

_SPARE_TURNS = 3  # for a model that takes a screenshot or a close-up before it acts
_TOKENS_A_REPLY = 200
_MOST_TIMES_THE_ESTIMATE = 4
_NOT_FINISHED = Result("failed", "the task is not finished. The red circle is still there.")


class TooSlow(JobFailure):
    def __init__(self, seconds: float) -> None:
        super().__init__("timeout", f"No usable reply came within {seconds:g} s.")


@dataclass(frozen=True)
class Shot:
    """The turn that the model took when the circle was at `mark`."""

    mark: Point
    turn: Turn

    @property
    def words(self) -> str | None:
        """What the model said, if it called no tool."""
        match self.turn.proposals:
            case []:
                return self.turn.note or ""
            case [Proposal(Done(summary=answer))] if self.turn.is_plain_answer:
                return answer
        return None

    @property
    def aim(self) -> tuple[int, int] | None:
        """As the model wrote it."""
        actions = (proposal.action for proposal in self.turn.proposals)
        return next((each.positions[0] for each in actions if acts(each) and each.positions), None)


@dataclass
class Record:
    shots: list[Shot] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)
    """Of each turn that was answered."""
    retries: list[Retry] = field(default_factory=list)
    failure: JobFailure | None = None
    """What ended the trial early."""


@dataclass(frozen=True)
class Reading:
    """The model's answer to `QUESTION`, or else the server's refusal."""

    words: str
    is_answer: bool = True

    @property
    def is_right(self) -> bool:
        return self.is_answer and NUMBER in "".join(filter(str.isalnum, self.words))


class Trial:
    def __init__(self, config: AgentConfig, settings: WorkerSettings) -> None:
        self._config = config
        self._seconds_a_turn = settings.request_seconds
        self._desktop = DrawnDesktop(settings.image_format)
        self.meter = Meter(Usage())
        self._width = min(settings.image_width, WIDTH)

    @property
    def estimate(self) -> Usage:
        """If nothing is retried or cached, and every picture stays in the history."""
        image = Image("", self._width, self._width * HEIGHT // WIDTH)
        requests = [
            Prompt("", prompts.SYSTEM, (TASK, *[image] * turn), tools=self._config.toolbox.specs)
            for turn, _ in enumerate(MARKS, 1)
        ]
        read = sum(map(estimate_tokens, requests))
        return Usage.of_tokens(read, 0, _TOKENS_A_REPLY * len(MARKS))

    @property
    def most_tokens(self) -> int:
        return round(self.estimate.total_tokens * _MOST_TIMES_THE_ESTIMATE, -3)

    async def run(self) -> Record:
        record, bystander = Record(), _Bystander()
        try:
            agent = await self._assemble(bystander)
            spare_turns = _SPARE_TURNS
            for mark in MARKS:
                self._desktop.mark = mark
                while _only_looks(turn := await self._take_turn(agent, record)) and spare_turns:
                    spare_turns -= 1
                record.shots.append(Shot(mark, turn))
        except JobFailure as failure:
            record.failure = failure
        record.retries = bystander.retries + self.meter.take().retries
        return record

    async def read_card(self) -> Reading:
        """One request with a picture and no tools, which tells trouble with the two apart."""
        card = as_image(self._desktop.card(self._width))
        prompt = Prompt(self._config.default_model, "Answer briefly.", (QUESTION, card))
        self.meter.spend(Usage(requests=1))
        try:
            reply = await self._config.model.ask(prompt)
        except Fault as fault:
            return Reading(str(fault), is_answer=False)
        self.meter.spend(reply.usage)
        return Reading(reply.text)

    async def _assemble(self, bystander: "_Bystander") -> Agent:
        job = Job(
            id="trial",
            task=TASK,
            status="running",
            attempt=1,
            created_at=datetime.now(UTC),
            max_tokens_total=self.most_tokens,
        )
        assignment = Assignment(job, EmptyFolder(), open_nothing, History(), (), Secrets({}))
        agent = await assemble(
            self._config, assignment, self._desktop, bystander, self.meter, bystander
        )
        # A plugin's tools are offered, so that the server judges them. Their effects would be real.
        harmless = replace(agent.executor, allows=lambda action: not isinstance(action, PluginCall))
        return replace(agent, executor=harmless)

    async def _take_turn(self, agent: Agent, record: Record) -> Turn:
        screen = await self._desktop.redraw(agent.policy.width)
        started = time.monotonic()
        try:
            async with asyncio.timeout(self._seconds_a_turn):
                turn = await agent.policy.propose(screen, agent.progress.outlook)
        except TimeoutError:
            raise TooSlow(self._seconds_a_turn) from None
        record.seconds.append(time.monotonic() - started)
        results = await agent.executor.take(turn, agent.progress.outlook.guard)
        agent.policy.hear(_without_ending(results, turn))
        return turn


def _only_looks(turn: Turn) -> bool:
    actions = [proposal.action for proposal in turn.proposals]
    return not any(acts(action) or isinstance(action, Done) for action in actions)


def _without_ending(results: Sequence[Result], turn: Turn) -> list[Result]:
    """The trial goes on after a `done`, since a server may refuse only the later requests."""
    before = [result for result in results if not result.ending]
    return before + [_NOT_FINISHED] * (len(turn.proposals) + len(turn.surplus) - len(before))


@dataclass
class _Bystander:
    """In place of the queue's step log, and of the person whom a safety check waits for."""

    attempt: int = 1
    step_count: int = 0
    may_act: bool = True
    retries: list[Retry] = field(default_factory=list)

    async def record(self, step: Step, seen: Screenshot, *, acts: bool) -> None:
        self.amend(step, acts=acts)

    def add_picture(self, screen: Screenshot, *, is_after: bool = False) -> None:
        pass

    def amend(self, step: Step, *, acts: bool) -> None:
        if step.number > self.step_count:
            self.step_count = step.number
            self.retries += step.retries

    async def decide(self, query: Query, step: Step, seen: Screenshot) -> Decision:
        return Decision(step=step.number, decision="refuse")
