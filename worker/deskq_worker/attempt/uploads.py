"""Sends screenshots to the API, apart from the job that made them."""

import asyncio
import logging
import time
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from deskq_schemas.protocol import ApiRefused
from deskq_worker.attempt.api import Api, ShutOut
from deskq_worker.attempt.lease import Lease

log = logging.getLogger(__name__)


class ScreenshotUploads:
    """Screenshots wait on disk until the API has them, through outages and our own restarts."""

    def __init__(self, folder: Path, api: Api) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._folder = folder
        self._api = api
        self._waiting: asyncio.Queue[Path] = asyncio.Queue()
        for path in sorted(folder.glob("*.image")):
            self._waiting.put_nowait(path)

    def add(self, lease: Lease, name: str, image: bytes) -> None:
        parts = (time.time_ns(), lease.job_id, lease.attempt, lease.token, name, "image")
        path = self._folder / ".".join(map(str, parts))
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # it may have been removed
            (self._folder / "partial").write_bytes(image)
            (self._folder / "partial").replace(path)
        except OSError as error:
            log.error("A screenshot is lost: %s", error, extra={"job": lease.job_id})
        else:
            self._waiting.put_nowait(path)

    async def send_forever(self) -> NoReturn:
        while True:
            path = await self._waiting.get()
            _, job_id, number, token, name, _ = path.name.split(".")
            try:
                lease = Lease(self._api, job_id, int(number), token)
                await lease.put(f"screenshots/{name}", path.read_bytes())
            except ShutOut:  # the worker is about to end, and the next one may be let in
                await asyncio.Future()
            except (ApiRefused, OSError) as error:
                log.warning("A screenshot is dropped. %s", error, extra={"job": job_id})
            path.unlink(missing_ok=True)
            self._waiting.task_done()

    async def flush(self, seconds: float) -> None:
        """Give the uploads a moment, so that whoever sees a job end finds its screenshots."""
        if self._api.is_reachable:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._waiting.join(), seconds)
