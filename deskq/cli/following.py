"""Shows a job's or a batch's progress on standard error until it ends."""

import time

from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from deskq import Batch, Client, Job
from deskq.cli.deciding import ask_for_decision, show_pending
from deskq.cli.output import aside, plain, step_line
from deskq.cli.teaching import Tutor


def follow(client: Client, job: Job, *, may_ask: bool) -> Job:
    """Unless it `may_ask`, decisions are left to someone else."""
    shown, announced, hint = 0, 0, None
    while True:
        for step in client.steps(job, after=shown) if job.step_count > shown else ():
            if step.outcome:
                aside.print(step_line(step), soft_wrap=True)
                shown = step.number
        if job.lookup_due:
            aside.print(plain("It has ended in doubt. Waiting for its look-up.", "yellow"))
            if (job := _looked_up(client, job)).retried_by:
                return follow(client, client.get(job.retried_by), may_ask=may_ask)
        if job.ended:
            return job
        if job.pending and job.pending.step > announced:
            announced = job.pending.step
            show_pending(job, job.pending)
            may_ask = may_ask and (job.taken_over or ask_for_decision(client, job, job.pending))
            if not (may_ask or job.taken_over):
                aside.print(f"Decide there, or with `deskq watch {job.id}`.", soft_wrap=True)
        elif job.pending:
            time.sleep(0.5)  # a long poll would return at once
        job = client.get(job, wait=0.5)
        hint = _tell_new_hint(job, hint)


def _looked_up(client: Client, job: Job) -> Job:
    while job.lookup_due:
        time.sleep(0.5)
        job = client.get(job)
    return job


def follow_batch(client: Client, batch: Batch) -> Batch:
    """Until it ends, or is at a pause."""
    time_left = TimeRemainingColumn(), "left"
    columns = BarColumn(), MofNCompleteColumn(), "{task.description},", *time_left
    with Progress(*columns, console=aside, speed_estimate_period=1800) as progress:
        bar, hint, tutor = progress.add_task("", total=batch.total), None, Tutor(client)
        while True:
            tutor.report(batch)
            counts = batch.counts
            ended = counts["completed"] + counts["failed"] + counts["cancelled"]
            state = f"{counts['running']} running, [red]{counts['failed']} failed[/]"
            if counts["needs_input"]:
                state += f", [yellow]{counts['needs_input']} waiting for a person[/]"
            if doubts := batch.effects.get("in_doubt"):
                state += f", [yellow]{doubts} in doubt[/]"
            if batch.usage.cost:
                state += f", cost {batch.usage.cost:.2f}"
            if batch.awaits_rows:
                state += f", more to come from {batch.from_batch}"
            progress.update(bar, total=batch.total, completed=ended, description=state)
            if batch.is_at_rest:
                return batch
            if not counts["running"]:
                waiting = next(client.jobs(status="queued", batch=batch), None)
                hint = _tell_new_hint(waiting, hint)
            batch = client.get_batch(batch, wait=1)


def _tell_new_hint(job: Job | None, earlier: str | None) -> str | None:
    hint = job.hint if job else None
    if job and hint and hint != earlier:
        aside.print(plain(f"{job.status.title()}. {hint}", "yellow"))
    return hint
