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
    settings = fleet.worker_settings()
    model = {name: settings[name] for name in ("OPENAI_BASE_URL", "OPENAI_API_KEY")}
    subprocess.run(
        [sys.executable, "-m", "benchmarks.plain_loop", task, *options],
        env=display.environment | model | {"XAUTHORITY": "/dev/null"},
        cwd=Path(__file__).parents[1],
        stdout=subprocess.DEVNULL,
        check=True,
    )
    return fleet.model.requests[task]
