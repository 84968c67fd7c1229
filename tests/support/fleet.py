"""Redis, the API, the scripted model and workers, each run as a user would run it."""

import itertools
import os
import shlex
import subprocess
import sys
from contextlib import ExitStack
from datetime import UTC, datetime

import httpx2

from deskq import Client
from deskq_worker.desktop.hosting.apps import default_apps
from tests.support.display import XServer
from tests.support.model import server as model_server
from tests.support.processes import Process, clean_environment, free_port, is_listening, until
from tests.support.redis_server import RedisServer
from tests.support.runs import Ended

API_KEY = "api-key-of-the-tests"
WORKER_KEY = "worker-key-of-the-tests"
DESKQ = (sys.executable, "-m", "deskq")
# Chromium looks up its maker's hosts at every start. Tests talk to loopback alone.
LOOPBACK_ONLY = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
# With --test-type, it shows no warning of that flag.
SANDBOXED_BROWSER = f"{default_apps()['browser']} --disable-gpu '{LOOPBACK_ONLY}' --test-type"
BROWSER = SANDBOXED_BROWSER + " --no-sandbox" * (os.geteuid() == 0)


class Fleet(ExitStack):
    def __init__(
        self,
        folder,
        host="127.0.0.1",
        redis_options=(),
        api_settings=None,
        release=None,
        **settings,
    ):
        super().__init__()
        self.folder, self.host, self.port = folder, host, free_port()
        self.url = f"http://{host}:{self.port}"
        self._numbers = itertools.count(1)
        self.redis = self.own(RedisServer(folder, *redis_options, host=host))
        self.model = self.own(model_server.ModelServer(host))
        self.settings = {"DESKQ_URL": self.url, "DESKQ_WORKER_KEY": WORKER_KEY} | settings
        if release:  # all of the fleet runs it, and its workers talk to Redis
            self.settings |= release.settings | {"DESKQ_REDIS_URL": self.redis.url}
        self.api = self.start_api(self.port, **api_settings or {})
        self.client = self.enter_context(Client(self.url, API_KEY))
        self.http = self.enter_context(
            httpx2.Client(
                base_url=self.url, headers={"Authorization": f"Bearer {API_KEY}"}, timeout=30
            )
        )

    def own(self, thing):
        self.callback(thing.stop)
        return thing

    def unique(self, prefix):
        return f"{prefix}-{next(self._numbers)}"

    def start_api(self, port, **settings):
        own = {
            "DESKQ_REDIS_URL": self.redis.url,
            "DESKQ_API_KEY": f"an-older-key,{API_KEY}",
            "DESKQ_SECRET_KEY": "secret-key-of-the-tests",
            "DESKQ_DATA_DIR": self.folder / "api-data",
        }
        command = [*DESKQ, "api", "--host", self.host, "--port", port]
        environment = clean_environment(**own | self.settings | settings)
        api = self.own(Process(command, self.folder / f"api-{port}.log", environment))
        until(lambda: is_listening(port, self.host), what=lambda: api.log)
        return api

    def restart_api(self):
        self.api.kill()
        self.api.start()
        until(lambda: is_listening(self.port, self.host), what=lambda: self.api.log)

    def display(self, **options):
        return self.own(XServer(self.folder / self.unique("display"), **options))

    def worker_settings(self, name="any"):
        return self.settings | {
            "DESKQ_DATA_DIR": self.folder / f"{name}-data",  # no disk is shared with the API
            "DESKQ_MODEL": "scripted",
            "DESKQ_APPS": f'{{"browser": "{BROWSER}"}}',
            "OPENAI_BASE_URL": f"{self.model.url}/v1",
            "OPENAI_API_KEY": model_server.KEY,
            "ANTHROPIC_BASE_URL": self.model.url,
            "ANTHROPIC_API_KEY": model_server.KEY,
        }

    def worker(
        self, *arguments, display=None, name=None, prefix=(), deskq=DESKQ, wait=True, **settings
    ):
        """On `display`, or else on a virtual desktop. It serves a pool of its own name too."""
        name = name or self.unique("worker")
        if display:
            settings = {"DISPLAY": display.name, "HOME": display.folder} | settings
        place = ["--virtual", "1280x800"] if not display else []
        command = [*prefix, *deskq, "worker", "--name", name, "--pool", name, *place, *arguments]
        environment = clean_environment(**self.worker_settings(name) | settings)
        worker = self.own(Worker(self, name, command, environment))
        if wait:
            worker.await_ready()
        return worker

    def desk(self, *arguments, scenes=(), size="1280x800", **settings):
        """An unattended worker on a display that shows a recording window."""
        display = self.display(size=size)
        window = display.recorder(*scenes)
        worker = self.worker("--unattended", *arguments, display=display, **settings)
        worker.display, worker.window = display, window
        return worker

    def cli(self, *arguments, stdin="", seconds=120, **settings):
        return self._run_as_user([*DESKQ, *map(str, arguments)], stdin, settings, seconds)

    def python(self, code, **settings):
        """What a user's program prints. Its `Client()` finds this fleet."""
        result = self._run_as_user([sys.executable, "-c", code], "", settings)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def shell(self, script, **settings):
        """What a user's commands print."""
        prelude = f'set -e; deskq() {{ {shlex.join(DESKQ)} "$@"; }}\n'
        result = self._run_as_user(["bash", "-c", prelude + script], "", settings)
        assert result.returncode == 0, result.stderr or result.stdout
        return result.stdout

    def _run_as_user(self, command, stdin, settings, seconds=120):
        own = {"DESKQ_API_KEY": API_KEY, "DESKQ_DATA_DIR": self.folder / "cli-data"}
        return subprocess.run(
            command,
            env=clean_environment(**own | self.settings | settings),
            cwd=self.folder,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=seconds,
        )


class Worker(Process):
    def __init__(self, fleet, name, command, environment):
        self.fleet, self.name = fleet, name
        super().__init__(command, fleet.folder / f"{fleet.unique(name)}.log", environment)

    def start(self):
        self._started_at = datetime.now(UTC)
        super().start()

    @property
    def entry(self):
        return next((each for each in self.fleet.client.workers() if each.name == self.name), None)

    def await_ready(self):
        def is_listed():
            assert self.is_running, self.log
            return (entry := self.entry) and entry.last_seen_at >= self._started_at

        until(is_listed, 60, lambda: self.log)

    def await_state(self, state, seconds=30):
        until(lambda: self.entry.state == state, seconds, lambda: f"{self.entry}\n{self.log}")
        return self.entry

    def submit(self, *replies, **fields):
        return self.fleet.client.submit(self.fleet.model.script(*replies), pool=self.name, **fields)

    def waiting(self, *replies, **fields):
        job = self.fleet.client.wait(self.submit(*replies, **fields), timeout=60)
        assert job.status == "needs_input", job
        return job

    def run(self, *replies, **fields):
        return Run(self.fleet, self.submit(*replies, **fields))


class Run(Ended):
    def __init__(self, fleet, job):
        ended = fleet.client.wait(job, timeout=150)
        super().__init__(ended, fleet.client.steps(job), fleet.model.requests[job.task])
        assert not fleet.model.broken_rules, fleet.model.broken_rules.pop()
