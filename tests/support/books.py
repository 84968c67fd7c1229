"""Batches of one template on a pool of their own, whose jobs end as a test says."""

import io

from PIL import Image

from tests.support.by_hand import HandWorker
from tests.support.processes import until


def picture(width=640):
    Image.new("RGB", (width, 400), "teal").save(file := io.BytesIO(), "PNG")
    return file.getvalue()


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

    def end(self, attempt=None, acts=True, error=None, pictures=(b"before", b"after"), **ending):
        """The next job, once it has ended."""
        attempt = attempt or self.claim()
        if acts:
            attempt.record(acts=True, sent=True).raise_for_status()
            for name, image in zip(("1", "1-after"), pictures, strict=True):
                attempt.request("PUT", f"screenshots/{name}", image).raise_for_status()
        failure = error and {"status": "failed", "error": {"code": error, "message": "No."}}
        attempt.post(
            "finish", ending={"status": "completed"} | ending | (failure or {})
        ).raise_for_status()
        return self.client.get(attempt.job_id)

    def ask(self, attempt, number, kind="approval"):
        """Its step waits for a person."""
        attempt.request("PUT", f"screenshots/{number}", picture()).raise_for_status()
        attempt.record(number, asks=kind, message="Which account?").raise_for_status()

    def effects(self, batch):
        return [job.effect for job in self.client.jobs(batch=batch)]

    def audited(self):
        return {entry.action for entry in self.client.audit()}
