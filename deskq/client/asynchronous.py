import json
import math
import os
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, Self, TypeVar, Unpack

from deskq.client.accounting import Accounting
from deskq.client.address import resolve
from deskq.client.batch_body import Jobs, batch_body
from deskq.client.connection import Connection, segment
from deskq.client.fields import BatchFields, JobFields
from deskq.client.paths import batch_path, id_of, job_path
from deskq_schemas import limits
from deskq_schemas.account import Effect
from deskq_schemas.base import Page
from deskq_schemas.batch import Batch, BatchPreview
from deskq_schemas.decision import Verdict
from deskq_schemas.errors import DeskqError
from deskq_schemas.job import ErrorCode, Job, Status
from deskq_schemas.step import Step
from deskq_schemas.takeover import Takeover

Subject = TypeVar("Subject", Job, Batch)

_POLL_SECONDS = 25  # under the idle timeout of common proxies


class BatchPaused(DeskqError):
    """The batch will not go on until it is resumed."""

    def __init__(self, batch: Batch) -> None:
        super().__init__(f"{batch.id} is paused. {batch.pause_reason} Resume or cancel it.")
        self.batch = batch


class AsyncClient(Accounting):
    """deskq's API. Wherever a method takes a job or a batch, its id will do.

    `url` and `api_key` default to DESKQ_URL and DESKQ_API_KEY, and then to the `deskq up` of this
    machine. While the API is away, each request is repeated for up to `retry_seconds`.
    """

    def __init__(
        self, url: str | None = None, api_key: str | None = None, *, retry_seconds: float = 60
    ) -> None:
        super().__init__(Connection(*resolve(url, api_key), retry_seconds))

    async def submit(
        self,
        task: str,
        *,
        idempotency_key: str | None = None,
        include_acted: bool = False,
        replaces: Job | str | None = None,
        **fields: Unpack[JobFields],
    ) -> Job:
        """Queue a task. Give an `idempotency_key` to make rerunning your program safe too.

        An edited copy of an ended job names it in `replaces`, and takes its row in its batch.
        """
        body = {"task": task, **fields}
        query = {"include_acted": include_acted or None, "replaces": replaces and id_of(replaces)}
        return await self._post(Job, "/v1/jobs", body, idempotency_key, **query)

    async def get(self, job: Job | str, *, wait: float | None = None) -> Job:
        """The job now, or once it has ended or needs a person, if that is within `wait` seconds."""
        return await self._get(Job, job_path(job), wait=wait)

    async def wait(self, job: Job | str, timeout: float | None = None) -> Job:
        """The job once it has ended or needs a person. `TimeoutError` leaves it running."""
        return await _at_rest(lambda wait: self.get(job, wait=wait), timeout)

    async def cancel(self, job: Job | str) -> Job:
        return Job.model_validate_json(await self._request("POST", f"{job_path(job)}/cancel"))

    async def decide(
        self, job: Job | str, step: int, decision: Verdict, message: str | None = None
    ) -> Job:
        """Settle the step that the job's `pending` shows. The model is told `message`."""
        body = {"step": step, "decision": decision, "message": message}
        return await self._post(Job, f"{job_path(job)}/decision", body)

    async def take_over(self, job: Job | str) -> Takeover:
        """Stop the agent, so that a person can use the desktop until it is handed back."""
        return await self._post(Takeover, f"{job_path(job)}/takeover")

    async def hand_back(self, job: Job | str, message: str | None = None) -> Job:
        return await self._post(Job, f"{job_path(job)}/handback", {"message": message})

    async def retry(
        self, job: Job | str, *, force: bool = False, allow_sites: Sequence[str] = ()
    ) -> Job:
        """Run an ended job again, as a new job. One that is done under a key takes `force`.
        `allow_sites` are those of its `refused_sites` that the new one may use."""
        body = {"allow_sites": list(allow_sites)}
        return await self._post(Job, f"{job_path(job)}/retry", body, force=force or None)

    async def jobs(
        self,
        *,
        status: Status | None = None,
        batch: Batch | str | None = None,
        error: ErrorCode | None = None,
        effect: Effect | None = None,
        search: str | None = None,
        row: int | None = None,
        key: str | None = None,
        since: datetime | None = None,
        before: datetime | None = None,
    ) -> AsyncIterator[Job]:
        """Every job, newest first, or a batch's in the order of its rows. Fetched as you go."""
        query: dict[str, Any] = {"status": status, "batch": batch and id_of(batch), "error": error}
        query |= {"effect": effect, "search": search, "row": row, "key": key}
        for name, time_given in (("since", since), ("before", before)):
            query[name] = time_given and time_given.astimezone().isoformat()
        async for job in self._pages(Page[Job], "/v1/jobs", **query):
            yield job

    async def submit_batch(
        self,
        jobs: Jobs | None = None,
        *,
        idempotency_key: str | None = None,
        **fields: Unpack[BatchFields],
    ) -> Batch:
        """Queue `jobs` (tasks, or their fields), or one job for each of a template's `rows`, or
        for each row of `from_batch` once that is done."""
        return await self._post(Batch, "/v1/batches", batch_body(jobs, fields), idempotency_key)

    async def preview_batch(
        self, jobs: Jobs | None = None, **fields: Unpack[BatchFields]
    ) -> BatchPreview:
        """Which rows `submit_batch` would run, and which jobs stand in the way of the rest."""
        return await self._post(BatchPreview, "/v1/batches/preview", batch_body(jobs, fields))

    async def get_batch(self, batch: Batch | str, *, wait: float | None = None) -> Batch:
        return await self._get(Batch, batch_path(batch), wait=wait)

    async def wait_batch(self, batch: Batch | str, timeout: float | None = None) -> Batch:
        """The batch once it has ended. Raises `BatchPaused` rather than hang on a pause."""
        batch = await _at_rest(lambda wait: self.get_batch(batch, wait=wait), timeout)
        if not batch.ended:
            raise BatchPaused(batch)
        return batch

    async def results(self, batch: Batch | str) -> AsyncIterator[Job]:
        """Each job as it ends, from the first on. At a pause it raises `BatchPaused`."""
        path, seen, cursor = f"{batch_path(batch)}/results", set[str](), None
        while True:
            page = await self._page(Page[Job], path, cursor=cursor, wait=_POLL_SECONDS)
            fresh = [job for job in page.items if job.id not in seen]
            for job in fresh:
                seen.add(job.id)
                yield job
            cursor = page.next_cursor or cursor
            # Even the last page is read again, as the caller may just have retried a job.
            if fresh or page.next_cursor:
                continue
            batch = await self.get_batch(batch)
            if batch.is_at_rest and not batch.ended:
                raise BatchPaused(batch)
            has_seen_all = len(seen) >= batch.total + batch.already
            if batch.ended and has_seen_all:  # or else it was resumed just now
                return

    async def batches(self) -> AsyncIterator[Batch]:
        """Every batch, newest first."""
        async for batch in self._pages(Page[Batch], "/v1/batches"):
            yield batch

    async def pause_batch(self, batch: Batch | str) -> Batch:
        return await self._post(Batch, f"{batch_path(batch)}/pause")

    async def resume_batch(self, batch: Batch | str, *, max_cost: float | None = None) -> Batch:
        """One that has reached its `max_cost` needs a higher one."""
        body = {"max_cost": max_cost}
        return await self._post(Batch, f"{batch_path(batch)}/resume", body)

    async def cancel_batch(self, batch: Batch | str) -> Batch:
        return await self._post(Batch, f"{batch_path(batch)}/cancel")

    async def retry_batch(self, batch: Batch | str, *, include_acted: bool = False) -> Batch:
        """Run again the failed rows whose effect is `none`, or also those in doubt."""
        body = {"include_acted": include_acted}
        return await self._post(Batch, f"{batch_path(batch)}/retry", body)

    async def delete(self, job: Job | str) -> None:
        """An ended job, with its screenshots and files."""
        await self._request("DELETE", job_path(job))

    async def delete_batch(self, batch: Batch | str) -> None:
        await self._request("DELETE", batch_path(batch))

    async def upload(
        self, content: bytes | os.PathLike[str], *, idempotency_key: str | None = None
    ) -> str:
        """Store an input file, and return the id for a job's `files`.

        Give it the job's `idempotency_key` too, so that a rerun submits the same job.
        """
        data = content if isinstance(content, bytes) else Path(content).read_bytes()
        if len(data) > limits.FILE_BYTES:
            raise DeskqError(f"A file can hold at most {limits.FILE_BYTES // limits.MIB} MiB.")
        reply = await self._request("POST", "/v1/files", data, idempotency_key)
        return str(json.loads(reply)["id"])

    async def steps(self, job: Job | str, *, after: int = 0) -> list[Step]:
        return await self._list(Page[Step], f"{job_path(job)}/steps", cursor=after)

    async def screenshot(
        self, job: Job | str, step: int | None = None, *, after: bool = False
    ) -> bytes:
        """The screen before a step or `after` one that has sent, or else as the job left it."""
        of_step = "" if step is None else f"/steps/{step}"
        return await self._request(
            "GET", f"{job_path(job)}{of_step}/screenshot", after=after or None
        )

    async def download(self, job: Job | str, name: str) -> bytes:
        """One of the job's `artifacts`."""
        return await self._request("GET", f"{job_path(job)}/files/{segment(name)}")

    async def dashboard_link(self, job: Job | str | None = None) -> str:
        """An address that signs one browser in, within the hour, and shows `job` if given."""
        link = json.loads(await self._request("POST", "/session/links"))
        page = f"&job={segment(id_of(job))}" if job else ""
        return f"{self._connection.url}{link['path']}{page}"

    async def close(self) -> None:
        await self._connection.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


async def _at_rest(poll: Callable[[float], Awaitable[Subject]], timeout: float | None) -> Subject:
    give_up_at = time.monotonic() + (math.inf if timeout is None else timeout)
    while True:
        subject = await poll(min(max(0, give_up_at - time.monotonic()), _POLL_SECONDS))
        if subject.is_at_rest:
            return subject
        if time.monotonic() >= give_up_at:
            state = (
                f"{subject.status}. {subject.hint or ''}" if isinstance(subject, Job) else "open."
            )
            raise TimeoutError(f"{subject.id} is still {state}".strip())
