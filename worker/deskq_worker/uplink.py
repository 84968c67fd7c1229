"""The worker's line to the API, for what is too large for Redis."""

import asyncio
import logging
import math
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NoReturn
from urllib.parse import quote

import httpx2

from deskq_schemas.errors import DeskqError
from deskq_store.lease import Lease

log = logging.getLogger(__name__)


class ApiRefused(DeskqError):
    pass


class Uplink:
    """An attempt's token opens that attempt's routes and no others. A worker has no API key."""

    def __init__(self, url: str) -> None:
        self._http = httpx2.AsyncClient(base_url=url, timeout=30)
        self.is_reachable = True

    async def request(
        self,
        method: str,
        attempt: tuple[str, int, str],
        path: str,
        content: bytes | None = None,
        give_up_at: float = math.inf,
    ) -> httpx2.Response:
        """Keeps trying while the API is away."""
        job_id, number, token = attempt
        url = f"/v1/attempts/{job_id}/{number}/{quote(path)}"
        headers: Mapping[str, str] = {"Authorization": f"Bearer {token}"}
        while True:
            try:
                response = await self._http.request(method, url, content=content, headers=headers)
            except httpx2.TransportError as error:
                problem = str(error) or type(error).__name__
            else:
                if response.status_code < 500 and response.status_code != 429:
                    self.is_reachable = True
                    if response.is_success:
                        return response
                    raise ApiRefused(f"The API answered {response.status_code}: {response.text}")
                problem = f"it answered {response.status_code}"
            if self.is_reachable:
                log.warning("The API at %s is away (%s). Waiting.", self._http.base_url, problem)
            self.is_reachable = False
            if time.monotonic() > give_up_at:
                raise ApiRefused(f"The API stayed away: {problem}")
            await asyncio.sleep(0.5)

    async def close(self) -> None:
        await self._http.aclose()


def credentials(lease: Lease) -> tuple[str, int, str]:
    return lease.job.id, lease.job.attempt, lease.token


class Spool:
    """Screenshots wait on disk until the API has them, through outages and our own restarts."""

    def __init__(self, folder: Path, uplink: Uplink) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._folder = folder
        self._uplink = uplink
        self._waiting: asyncio.Queue[Path] = asyncio.Queue()
        for path in sorted(folder.glob("*.image")):
            self._waiting.put_nowait(path)

    def add(self, lease: Lease, name: str, image: bytes) -> None:
        parts = (time.time_ns(), *credentials(lease), name, "image")
        path = self._folder / ".".join(map(str, parts))
        try:
            (self._folder / "partial").write_bytes(image)
            (self._folder / "partial").replace(path)
        except OSError as error:
            log.error("A screenshot is lost: %s", error, extra={"job": lease.job.id})
        else:
            self._waiting.put_nowait(path)

    async def send_forever(self) -> NoReturn:
        while True:
            path = await self._waiting.get()
            _, job_id, number, token, name, _ = path.name.split(".")
            try:
                await self._uplink.request(
                    "PUT", (job_id, int(number), token), f"screenshots/{name}", path.read_bytes()
                )
            except (ApiRefused, OSError) as error:
                log.warning("A screenshot is dropped. %s", error, extra={"job": job_id})
            path.unlink(missing_ok=True)
            self._waiting.task_done()

    async def flush(self, seconds: float) -> None:
        """Give the uploads a moment, so that whoever sees a job end finds its screenshots."""
        if self._uplink.is_reachable:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._waiting.join(), seconds)
