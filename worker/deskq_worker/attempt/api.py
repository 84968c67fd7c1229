"""The API's routes for an attempt, which carry what is too large for Redis."""

import asyncio
import logging
import math
import time
from collections.abc import Mapping
from urllib.parse import quote

import httpx2

from deskq_schemas.errors import DeskqError
from deskq_store.lease import Lease

log = logging.getLogger(__name__)

_BLOB_SECONDS = 5  # for which a job waits on a blob store that the API has found broken


class ApiRefused(DeskqError):
    pass


class AttemptApi:
    """An attempt's token opens that attempt's routes and no others. A worker has no API key."""

    def __init__(self, url: str) -> None:
        self._http = httpx2.AsyncClient(base_url=url, timeout=30)
        self.is_reachable = True
        self._blobs_failed_at: float | None = None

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
                if response.is_success:
                    self.is_reachable, self._blobs_failed_at = True, None
                    return response
                problem = f"answered {response.status_code}: {_message(response)}"
                if response.status_code < 500 and response.status_code != 429:
                    self.is_reachable = True
                    raise ApiRefused(f"The API {problem}")
                if "Deskq-Trouble" in response.headers and give_up_at < math.inf:
                    self._blobs_failed_at = self._blobs_failed_at or time.monotonic()
                    if time.monotonic() - self._blobs_failed_at > _BLOB_SECONDS:
                        raise ApiRefused(_message(response))
            if self.is_reachable:
                log.warning("The API at %s is away (%s). Waiting.", self._http.base_url, problem)
            self.is_reachable = False
            if time.monotonic() > give_up_at:
                raise ApiRefused(f"The API stayed away: {problem}")
            await asyncio.sleep(0.5)

    async def close(self) -> None:
        await self._http.aclose()


def _message(refusal: httpx2.Response) -> str:
    try:
        return str(refusal.json()["error"]["message"])
    except (ValueError, LookupError, TypeError):  # a proxy's
        return refusal.text[:200]


def credentials(lease: Lease) -> tuple[str, int, str]:
    return lease.job.id, lease.job.attempt, lease.token
