"""The agent loop."""

from dataclasses import dataclass

from deskq_schemas.job import Ending
from deskq_worker.agent.acting.executor import Executor
from deskq_worker.agent.acting.progress import Progress
from deskq_worker.agent.failure import JobFailure
from deskq_worker.agent.turn import Policy
from deskq_worker.desktop.protocol import Desktop, Screenshot


@dataclass
class Agent:
    desktop: Desktop
    policy: Policy
    executor: Executor
    progress: Progress
    screen: Screenshot | None = None
    """The latest look, until an action puts it out of date."""
    failed_checks: Ending | None = None

    async def run(self) -> Ending:
        while self.progress.steps_left:
            turn = await self.policy.propose(await self._look())
            self.screen = None
            results = await self.executor.take(turn, self.progress.guard)
            for result in results:
                if result.ending:
                    return result.ending
                self.screen = result.screen or self.screen
                self.failed_checks = result.failed_checks or self.failed_checks
            self.progress.check()
            self.policy.hear(results)
        return self.failed_checks or await self._sum_up()

    async def _look(self) -> Screenshot:
        self.screen = self.screen or (await self.desktop.look(self.policy.width)).screenshot
        return self.screen

    async def _sum_up(self) -> Ending:
        message = f"The task was not finished within {self.progress.max_steps} steps."
        try:
            summary = await self.policy.sum_up(await self._look())
        except JobFailure as failure:
            return Ending.failure("step_limit", f"{message} There is no summary: {failure}")
        return Ending.failure("step_limit", message, summary)
