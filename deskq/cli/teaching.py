"""What the command line tells the person who teaches a batch."""

import sys

from deskq import Batch, Client
from deskq.cli.output import aside, one_line, plain


def invite_teacher(client: Client, batch: Batch, as_json: bool) -> None:
    if first := next((job for job in client.jobs(batch=batch) if not job.ended), None):
        aside.print("Open this, press Take over, enter the row, and press Hand back:")
        print(client.dashboard_link(first), file=sys.stderr if as_json else sys.stdout, flush=True)


class Tutor:
    """While a taught batch is watched, says each thing once."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._steps: list[str] = []
        self._told: set[str] = set()

    def report(self, batch: Batch) -> None:
        report = batch.replay_report
        if not (batch.taught and report and report.is_learned):
            return
        if report.steps != self._steps:
            self._steps = report.steps
            lines = [f"{number:3} {step}" for number, step in enumerate(report.steps, 1)]
            told = "\n".join(filter(None, ["deskq has learned this:", *lines, report.problem]))
            aside.print(plain(told), soft_wrap=True)
        is_waiting = batch.counts["needs_input"]
        for job in self._client.jobs(batch=batch, status="needs_input") if is_waiting else ():
            if job.pending and job.id not in self._told:
                self._told.add(job.id)
                row, why = job.row_number or job.position, one_line(job.pending.message or "", 300)
                link = self._client.dashboard_link(job)
                aside.print(plain(f"Row {row} waits for you. {why}\n{link}"), soft_wrap=True)
