from dataclasses import dataclass


@dataclass
class Ended:
    """A job that has ended, with its steps and the requests that the model got for it."""

    job: object
    all_steps: list
    requests: list

    @property
    def ending(self):
        return self.job.error.code if self.job.error else self.job.status

    @property
    def steps(self):
        """Without the `done` that ended it, which nearly every script has."""
        return [step for step in self.all_steps if (step.tool, step.outcome) != ("done", "done")]

    @property
    def outcomes(self):
        return [step.outcome for step in self.steps]

    @property
    def retries(self):
        return [retry for each in (*self.all_steps, self.job) for retry in each.retries]
