"""Runs one script through deskq or through the baseline, on the same display."""

import subprocess
import sys
from pathlib import Path


def through_deskq(fleet, worker, *replies):
    run = worker.run(*replies, max_steps=1000)
    assert run.ending == "completed", run.job.error
    return run.requests


def through_plain_loop(fleet, display, *replies, options=()):
    task = fleet.model.script(*replies)
    with start_plain_loop(fleet, display, task, *options) as loop:
        loop.communicate()
    assert not loop.returncode
    return fleet.model.requests[task]


def start_plain_loop(fleet, display, task, *options):
    settings = fleet.worker_settings()
    model = {name: settings[name] for name in ("OPENAI_BASE_URL", "OPENAI_API_KEY")}
    return subprocess.Popen(
        [sys.executable, "-m", "benchmarks.plain_loop", task, *options],
        env=display.environment | model | {"XAUTHORITY": "/dev/null"},
        cwd=Path(__file__).parents[1],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )
