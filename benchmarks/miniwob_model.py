"""The MiniWoB++ pages, played by the user's own model. It is told nothing that is not on screen."""

import json
import os
import sys
from dataclasses import dataclass
from typing import get_args

from deskq_common.settings import Settings
from deskq_schemas.job import FinalStatus
from deskq_schemas.usage import Usage
from deskq_worker.settings import WorkerSettings
from tests.support.processes import until

TASK = (
    "The browser shows a small page. Click START, and then do what the page's yellow box says. "
    "When START shows again, the task is finished: do not click it a second time."
)
MOST_STEPS = 30
MOST_SECONDS = 600

_SDK_PREFIXES = ("OPENAI_", "ANTHROPIC_")
# The benchmark brings its own queue and desktop.
_NOT_OF_THE_MODEL = {
    *Settings.model_fields,
    *("url", "worker_key", "redis_url", "apps", "keep_desktop", "reset_command", "desktop_user"),
}


@dataclass
class Episode:
    passed: bool
    usage: Usage


def measure_model(fleet, server, kinds, seeds):
    """A low score is a result, so the exit status is 1 only if the model cannot be used."""
    worker = _start_worker(fleet)
    print(
        f"{worker.entry.model} ({worker.entry.dialect}) plays {len(kinds) * len(seeds)} episodes, "
        f"of at most {MOST_STEPS} steps each."
    )
    _print_row("kind", "passed", "requests", "input", "cached", "output", "cost")
    everything = []
    for kind in kinds:
        episodes = [_play(worker, server, kind, seed) for seed in seeds]
        _print_totals(kind, episodes)
        everything += episodes
    _print_totals("all", everything)
    return 0


def _start_worker(fleet):
    worker = fleet.worker(wait=False, **users_model_settings())
    until(lambda: worker.entry or not worker.is_running, 120, lambda: worker.log)
    if not worker.is_running:
        sys.exit(worker.log)
    return worker


def users_model_settings():
    """From the environment and `.env`. None unsets what the fleet sets for its scripted model."""
    settings = WorkerSettings()
    given = settings.model_dump(mode="json", exclude_unset=True)
    variables = {
        field.alias or f"DESKQ_{name.upper()}": given.get(name)
        for name, field in WorkerSettings.model_fields.items()
        if name not in _NOT_OF_THE_MODEL
    }
    of_sdks = {name: os.environ[name] for name in os.environ if name.startswith(_SDK_PREFIXES)}
    return of_sdks | {
        name: json.dumps(value) if isinstance(value, dict) else value
        for name, value in variables.items()
    }


def _play(worker, server, kind, seed):
    client, path = worker.fleet.client, server.path_of(kind, seed)
    job = client.submit(
        TASK,
        pool=worker.name,
        launch=[server.url + path],
        max_steps=MOST_STEPS,
        timeout_seconds=MOST_SECONDS,
    )
    job = _await_end(worker, job)
    # A second click on START deals another problem, and only the first one counts.
    rewards = (report["reward"] for report in server.reports[path])
    reward = next((each for each in rewards if each is not None), None)
    if reward != 1:
        ending = f"{job.error.code}: {job.error.message}" if job.error else job.status
        print(f"{kind}, seed {seed}: reward {reward}, {ending}", file=sys.stderr)
    return Episode(reward == 1, job.usage)


def _await_end(worker, job):
    client = worker.fleet.client

    def has_ended():
        if not worker.is_running or worker.entry.state == "unhealthy":
            sys.exit(f"The worker cannot go on. {worker.entry.reason or worker.log}")
        status = client.get(job).status
        if status == "needs_input":  # a provider's safety check, and nobody is here to accept it
            client.cancel(job)
        return status in get_args(FinalStatus)

    until(has_ended, 2 * MOST_SECONDS, lambda: worker.log)
    return client.get(job)


def _print_totals(label, episodes):
    passed = f"{sum(each.passed for each in episodes)}/{len(episodes)}"
    usage = sum((each.usage for each in episodes), Usage())
    counts = usage.requests, usage.input_tokens, usage.cached_tokens, usage.output_tokens
    cost = "-" if usage.cost is None else f"{usage.cost:.4f}"
    _print_row(label, passed, *(f"{count:,}" for count in counts), cost)


def _print_row(kind, *cells):
    print(f"{kind:<18}", *(f"{cell:>10}" for cell in cells), sep="", flush=True)
