"""The agent loop."""

from collections.abc import Callable
from dataclasses import dataclass

from deskq_schemas.job import Ending
from deskq_worker.agent.acting.executor import Executor
from deskq_worker.agent.acting.progress import Progress, Stuck
from deskq_worker.agent.failure import JobFailure
from deskq_worker.agent.turn import Policy, Turn
from deskq_worker.desktop.protocol import Desktop, Screenshot


@dataclass
class Agent:
    desktop: Desktop
    policy: Policy
    executor: Executor
    progress: Progress
    tell: Callable[[str], None]
    """The model, of what no action of its own has brought about."""
    screen: Screenshot | None = None
    """The latest look, until an action puts it out of date."""
    failed_checks: Ending | None = None

    async def run(self) -> Ending:
        try:
            ending = await self._work()
        except Stuck as failure:
            ending = failure.ending
        return self.executor.read_back.explained(ending)

    async def _work(self) -> Ending:
        for refusal in await self.executor.read_back.refusals_at_launch():
            self.tell(refusal)
        while self.progress.steps_left > 0:
            turn = await self.policy.propose(await self._look(), self.progress.outlook)
            if ending := await self._take(turn):
                return ending
        return await self._conclude()

    async def _look(self) -> Screenshot:
        self.screen = self.screen or (await self.desktop.look(self.policy.width)).screenshot
        return self.screen

    async def _take(self, turn: Turn) -> Ending | None:
        self.screen = None
        results = await self.executor.take(turn, self.progress.outlook.guard)
        self.policy.hear(results)
        for result in results:
            if result.ending:
                return result.ending
            self.screen = result.screen or self.screen
            self.failed_checks = result.failed_checks or self.failed_checks
        self.progress.check()
        return None

    async def _conclude(self) -> Ending:
        """The last step may have finished the work, and a rerun would then do it twice."""
        message = f"The task was not finished within {self.progress.max_steps} steps."
        summary = None
        while self.progress.may_conclude:
            try:
                turn = await self.policy.conclude(await self._look())
            except JobFailure as failure:
                message += f" There is no summary: {failure}"
                break
            if not turn.proposals:
                summary = turn.note
                break
            if ending := await self._take(turn):
                return ending
        return self.failed_checks or Ending.failure("step_limit", message, summary)
