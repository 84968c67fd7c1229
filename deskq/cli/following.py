"""Shows a job's progress on standard error until it ends."""

from deskq import Client, Job
from deskq.cli.output import aside, plain, step_line


def follow(client: Client, job: Job) -> Job:
    shown, hint = 0, None
    while True:
        for step in client.steps(job, after=shown) if job.step_count > shown else ():
            if step.outcome:
                aside.print(step_line(step), soft_wrap=True)
                shown = step.number
        if job.ended:
            return job
        job = client.get(job, wait=0.5)
        if job.hint and job.hint != hint:
            aside.print(plain(f"Queued. {job.hint}", "yellow"))
        hint = job.hint
