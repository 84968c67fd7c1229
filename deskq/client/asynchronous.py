import math
import time
import uuid
from collections.abc import AsyncIterator
from typing import Self, Unpack
from urllib.parse import quote

from deskq.client.address import resolve
from deskq.client.connection import Connection
from deskq.client.fields import JobFields
from deskq_schemas import limits
from deskq_schemas.base import Page
from deskq_schemas.job import Job, Status
from deskq_schemas.step import Step
from deskq_schemas.worker import Worker

_POLL_SECONDS = 25  # under the idle timeout of common proxies


def _segment(name: str) -> str:
    # Dots too, or "." and ".." would be resolved away before the request is sent.
    return quote(name, safe="", errors="replace").replace(".", "%2E") or "%20"


def _job_path(job: Job | str) -> str:
    return f"/v1/jobs/{_segment(job if isinstance(job, str) else job.id)}"


class AsyncClient:
    """deskq's API. Wherever a method takes a job, the job's id will do.

    `url` and `api_key` default to DESKQ_URL and DESKQ_API_KEY, and then to the `deskq up` of this
    machine. While the API is away, each request is repeated for up to `retry_seconds`.
    """

    def __init__(
        self, url: str | None = None, api_key: str | None = None, *, retry_seconds: float = 60
    ) -> None:
        self._connection = Connection(*resolve(url, api_key), retry_seconds)
        self._request = self._connection.request

    async def submit(
        self, task: str, *, idempotency_key: str | None = None, **fields: Unpack[JobFields]
    ) -> Job:
        """Queue a task. Give an `idempotency_key` to make rerunning your program safe too."""
        key = idempotency_key or str(uuid.uuid4())
        return Job.model_validate_json(
            await self._request("POST", "/v1/jobs", {"task": task, **fields}, key)
        )

    async def get(self, job: Job | str, *, wait: float | None = None) -> Job:
        """The job now, or once it has ended or needs a person, if that is within `wait` seconds."""
        return Job.model_validate_json(await self._request("GET", _job_path(job), wait=wait))

    async def wait(self, job: Job | str, timeout: float | None = None) -> Job:
        """The job once it has ended or needs a person. `TimeoutError` leaves it running."""
        give_up_at = time.monotonic() + (math.inf if timeout is None else timeout)
        while True:
            left = max(0, give_up_at - time.monotonic())
            job = await self.get(job, wait=min(left, _POLL_SECONDS))
            if job.ended or job.status == "needs_input":
                return job
            if time.monotonic() >= give_up_at:
                raise TimeoutError(f"{job.id} is still {job.status}. {job.hint or ''}".strip())

    async def cancel(self, job: Job | str) -> Job:
        return Job.model_validate_json(await self._request("POST", f"{_job_path(job)}/cancel"))

    async def retry(self, job: Job | str) -> Job:
        """Run an ended job again, as a new job."""
        return Job.model_validate_json(await self._request("POST", f"{_job_path(job)}/retry"))

    async def jobs(self, *, status: Status | None = None) -> AsyncIterator[Job]:
        """Every job, newest first, fetched as you go."""
        cursor = None
        while True:
            page = Page[Job].model_validate_json(
                await self._request(
                    "GET", "/v1/jobs", status=status, cursor=cursor, limit=limits.PAGE_ITEMS // 5
                )
            )
            for job in page.items:
                yield job
            if not (cursor := page.next_cursor):
                return

    async def steps(self, job: Job | str, *, after: int = 0) -> list[Step]:
        reply = await self._request("GET", f"{_job_path(job)}/steps", cursor=after)
        return Page[Step].model_validate_json(reply).items

    async def screenshot(self, job: Job | str, step: int | None = None) -> bytes:
        """What the model saw at a step, or else the screen as the job left it."""
        of_step = "" if step is None else f"/steps/{step}"
        return await self._request("GET", f"{_job_path(job)}{of_step}/screenshot")

    async def download(self, job: Job | str, name: str) -> bytes:
        """One of the job's `artifacts`."""
        return await self._request("GET", f"{_job_path(job)}/files/{_segment(name)}")

    async def workers(self) -> list[Worker]:
        return Page[Worker].model_validate_json(await self._request("GET", "/v1/workers")).items

    async def pause_worker(self, name: str) -> Worker:
        reply = await self._request("POST", f"/v1/workers/{_segment(name)}/pause")
        return Worker.model_validate_json(reply)

    async def resume_worker(self, name: str) -> Worker:
        reply = await self._request("POST", f"/v1/workers/{_segment(name)}/resume")
        return Worker.model_validate_json(reply)

    async def close(self) -> None:
        await self._connection.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
