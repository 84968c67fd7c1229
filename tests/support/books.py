"""Batches of one template on a pool of their own, whose jobs end as a test says."""

from tests.support.by_hand import HandWorker
from tests.support.processes import until


class Books:
    def __init__(self, fleet):
        self.client, self._worker = fleet.client, HandWorker(fleet, offers=["feature:profiles"])
        self.pool = self._worker.name
        self.template, self.key = self.pool + " {{n}} for {{sum}}", self.pool + "-{{n}}"

    def _request(self, rows, fields):
        """`rows` may be their numbers, or how many there are."""
        rows = range(1, rows + 1) if isinstance(rows, int) else rows
        rows = [{"n": str(n), "sum": str(10 * n)} if isinstance(n, int) else n for n in rows]
        usual = {"template": self.template, "key": self.key, "pause_after_failures": None}
        return usual | {"rows": rows, "pool": self.pool} | fields

    def submit(self, rows, **fields):
        return self.client.submit_batch(**self._request(rows, fields))

    def preview(self, rows, **fields):
        return self.client.preview_batch(**self._request(rows, fields))

    def try_claim(self):
        return self._worker.claim()

    def claim(self):
        return until(self.try_claim)

    def end(self, attempt=None, acts=True, error=None, **ending):
        """The next job, once it has ended."""
        attempt = attempt or self.claim()
        if acts:
            attempt.record(acts=True, sent=True).raise_for_status()
            for name, image in (("1", b"before"), ("1-after", b"after")):
                attempt.request("PUT", f"screenshots/{name}", image).raise_for_status()
        failure = error and {"status": "failed", "error": {"code": error, "message": "No."}}
        attempt.post(
            "finish", ending=ending | (failure or {"status": "completed"})
        ).raise_for_status()
        return self.client.get(attempt.job_id)

    def effects(self, batch):
        return [job.effect for job in self.client.jobs(batch=batch)]

    def audited(self):
        return {entry.action for entry in self.client.audit()}
