"""Runs the real agent, with a real adapter and HTTP, on a fake desktop and with no queue.

It reads like a worker of `Fleet`, so that one test can serve for both.
"""

import asyncio
import os
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from unittest.mock import patch

from deskq.doctor.drawn import EmptyFolder
from deskq_schemas.job import Job
from deskq_schemas.protocol import History
from deskq_schemas.usage import Usage
from deskq_worker.agent.assembly import Assignment, assemble
from deskq_worker.agent.failure import JobFailure
from deskq_worker.agent.meter import Meter
from deskq_worker.agent.secrets import Secrets
from deskq_worker.agent.tools.plugins import load_toolbox
from deskq_worker.main import configure_agent
from deskq_worker.models.choice import choose
from deskq_worker.settings import WorkerSettings
from tests.support.fakes import FakeDesktop, MemoryStepLog, ScriptedReviewer
from tests.support.model.server import KEY
from tests.support.runs import Ended


class FakeDesk:
    def __init__(self, server, plugins=(), apps=(), **settings):
        """`settings` are environment variables. `server` is the scripted model's."""
        self.server = server
        self.window, self.log, self.reviewer = FakeDesktop(), MemoryStepLog(), ScriptedReviewer()
        environment = {
            "DESKQ_MODEL": "scripted",
            "OPENAI_BASE_URL": f"{server.url}/v1",
            "ANTHROPIC_BASE_URL": server.url,
            **dict.fromkeys(("OPENAI_API_KEY", "ANTHROPIC_API_KEY"), KEY),
        } | {name: "" if value is None else str(value) for name, value in settings.items()}
        with patch.dict(os.environ, environment, clear=True):
            self._settings = choose(WorkerSettings()).settings
        self._toolbox = load_toolbox(plugins, apps=apps)

    def run(self, *replies, policy=None, secrets=None, session_for=None, task=None, **fields):
        """With a `policy`, that decides in the model's place. `session_for` makes a replay."""
        task = self.server.script(*replies, task=task) if replies else "A task"
        job = Job(
            id="job_1",
            task=task,
            status="running",
            attempt=1,
            created_at=datetime.now(UTC),
            secrets=list(secrets or ()),
            **fields,
        )
        self._session_for = session_for
        job = asyncio.run(self._attempt(job, policy, Secrets(secrets or {})))
        assert not self.server.broken_rules, self.server.broken_rules.pop()
        return Ended(job, self.log.steps, self.server.requests[task])

    async def _attempt(self, job, policy, secrets):
        # Loading the system's certificates would take longer than the whole run.
        with patch.dict(os.environ, SSL_CERT_FILE="", SSL_CERT_DIR=str(Path(__file__).parent)):
            config, meter = configure_agent(self._settings, self._toolbox, True), Meter(Usage())

        async def begin(read_back):
            self.session = self._session_for and self._session_for(job, read_back)
            return self.session

        assignment = Assignment(
            job, EmptyFolder(), self.window.open_app, History(), (), secrets, begin
        )
        try:
            agent = await assemble(config, assignment, self.window, self.log, meter, self.reviewer)
            ending = await replace(agent, policy=policy or agent.policy).run()
            if self.session:
                await self.session.note_ending()
            ending = ending.model_copy(update={"entries": agent.executor.read_back.records})
        except JobFailure as failure:
            ending = failure.ending
        finally:
            await config.model.close()
        rest = {"usage": meter.total, "retries": meter.take().retries, "acted": any(self.log.acts)}
        return job.model_copy(update=dict(ending) | rest)
