"""Takes rows through deskq or through the plain loop, and accounts for their requests and time."""

import json
import time
from dataclasses import dataclass

from benchmarks.loops import start_plain_loop
from deskq_schemas.template import SECRET, render
from tests.support.office.rows import PASSWORD
from tests.support.processes import until

PHASES = "start", "model", "action", "settle", "capture", "other"


@dataclass
class TimedRow:
    verdict: str
    ending: str
    requests: int
    wasted: int
    seconds: float
    phases: dict

    def __post_init__(self):
        self.phases["other"] = self.seconds - sum(self.phases.values())


def rows_through_deskq(application, worker, values, inspect=None, **fields):
    """All are queued at once. A row's time runs from the end of the row before it.

    `inspect` is given each row's job, steps and requests, which are too large to keep."""
    fleet, began = application.fleet, time.time()
    batch = application.submit(values, pool=worker.name, **fields)
    jobs = until(lambda: len(jobs := list(fleet.client.jobs(batch=batch))) == len(values) and jobs)
    for queued in jobs:
        job = fleet.client.wait(queued, timeout=600)
        assert not fleet.model.broken_rules, fleet.model.broken_rules
        steps, requests = fleet.client.steps(job), fleet.model.requests.pop(job.task, [])
        if inspect:
            inspect(job, steps, requests)
        ended = job.finished_at.timestamp()
        first_look = steps[0].created_at.timestamp() - steps[0].timings.model_ms / 1000
        phases = {
            phase: sum(getattr(step.timings, f"{phase}_ms") for step in steps) / 1000
            for phase in PHASES[1:-1]
        }
        yield TimedRow(
            application.verdict(job.task, application.stored(job)),
            f"{job.error.code}: {job.error.message}" if job.error else job.status,
            len(requests),
            len(requests) - len(list(filter(_made_use_of_a_request, steps))),
            ended - began,
            {"start": first_look - began} | phases,
        )
        began = ended


def _made_use_of_a_request(step):
    """A turn's first step holds the model's time. A dropped request has no step at all."""
    return step.timings.model_ms and step.tool != "wait" and step.outcome != "skipped"


def rows_through_plain_loop(application, values):
    """Each on a new X server. The loading of the loop's own libraries is not counted."""
    fleet = application.fleet
    for row in values:
        task = SECRET.sub(PASSWORD, render(application.template, row))
        began = time.monotonic()
        display = fleet.display(manager=True)
        display_seconds = time.monotonic() - began
        with start_plain_loop(fleet, display, task, "--on-cue") as loop:
            until(lambda loop=loop: loop.stdout.readline() in ("loaded\n", ""))
            began = time.monotonic() - display_seconds
            application.start_on(display)
            _await_a_window(display)
            start = time.monotonic() - began
            phases = json.loads(loop.communicate("\n")[0])
        requests = fleet.model.requests.pop(task)
        verdict = application.verdict(task, application.stored(display))
        display.stop()
        yield TimedRow(
            verdict,
            "completed",
            len(requests),
            sum(tool == "wait" for tool, _ in requests[-1].calls),
            requests[-1].replied_at - began,
            {"start": start} | phases,
        )


def _await_a_window(display):
    """And then for as long as the plain loop waits after any action."""
    until(lambda: display.run("xdotool", "getactivewindow", check=False), 60)
    time.sleep(0.6)
