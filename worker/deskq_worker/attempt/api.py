"""The worker's line to the API. While that is away, every call waits."""

import logging
import math
import re
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NoReturn

import httpx2
import tenacity
from pydantic import BaseModel
from websockets.asyncio.client import connect
from websockets.exceptions import WebSocketException

from deskq_common.retrying import Away, error_in, retry_after, while_away
from deskq_common.settings import keys_in
from deskq_schemas.errors import DeskqError
from deskq_schemas.protocol import (
    PROTOCOL,
    PROTOCOL_HEADER,
    ApiRefused,
    CancelRequested,
    LeaseLost,
    Terms,
)
from deskq_worker.settings import WorkerSettings

log = logging.getLogger(__name__)

_BLOB_SECONDS = 5  # for which a job waits on a blob store that the API has found broken
_TRANSFER_SECONDS = 30
_NO_KEY = (
    "A worker needs DESKQ_URL and DESKQ_WORKER_KEY, and no DESKQ_REDIS_URL. Make a key with "
    "`deskq keys add NAME --role worker --pool POOL`, or start `deskq up` on this machine."
)


class ShutOut(LeaseLost):
    """The API does not take this worker's key or its protocol, so it can do nothing more."""


class BlobsRefused(ApiRefused):
    pass


class NameTaken(ApiRefused):
    pass


_REFUSALS = {
    "lease_lost": LeaseLost,
    "cancel_requested": CancelRequested,
    "conflict": NameTaken,
    "upgrade_required": ShutOut,
}


@dataclass(frozen=True)
class Reply:
    content: bytes
    asked_at: float
    """When the try that got through began."""


class Api:
    def __init__(self, settings: WorkerSettings) -> None:
        key, *_ = *keys_in(settings.worker_key), ""
        if not re.fullmatch(r"[ -~]+", key):
            raise DeskqError(_NO_KEY)
        self._url = settings.url.rstrip("/")
        self._headers = {"Authorization": f"Bearer {key}", PROTOCOL_HEADER: PROTOCOL}
        # An idle connection is dropped before the API would drop it.
        self._http = httpx2.AsyncClient(limits=httpx2.Limits(keepalive_expiry=4))
        self._blobs_failed_at = math.inf
        self.is_reachable = True
        self.lease_seconds: float = 15

    async def terms(self, patience: float = math.inf) -> Terms:
        reply = await self.request("GET", "/v1/fleet/terms", patience=patience)
        return Terms.model_validate_json(reply.content)

    async def request(
        self,
        method: str,
        path: str,
        body: BaseModel | bytes | None = None,
        patience: float = math.inf,
        headers: Mapping[str, str] = {},
    ) -> Reply:
        """`Away` once `patience` has run out."""
        headers, timeout = {**self._headers, **headers}, float(_TRANSFER_SECONDS)
        if isinstance(body, BaseModel):
            # One that is stuck on a dead connection must be tried again within the lease.
            body, timeout = body.model_dump_json().encode(), self.lease_seconds / 3
            headers["Content-Type"] = "application/json"

        async def send() -> Reply:
            asked_at = time.monotonic()
            try:
                reply = await self._http.request(
                    method, self._url + path, content=body, headers=headers, timeout=timeout
                )
            except httpx2.TransportError as error:
                raise self._away(str(error) or type(error).__name__) from None
            if not reply.is_success:
                raise self._refusal(reply, is_patient=patience == math.inf)
            self.is_reachable = True
            if method == "PUT" and not path.endswith("/frame"):
                self._blobs_failed_at = math.inf
            return Reply(reply.content, asked_at)

        return await while_away(send, self._tell, patience, longest_pause=0.4)

    def _refusal(self, reply: httpx2.Response, is_patient: bool) -> DeskqError:
        code, message = error_in(reply) or ("", f"it answered {reply.status_code}")
        if code == "unauthorized":
            return ShutOut("The API does not take DESKQ_WORKER_KEY. It is wrong, or withdrawn.")
        if "Deskq-Trouble" in reply.headers:
            now = time.monotonic()
            self._blobs_failed_at = min(self._blobs_failed_at, now)
            if not is_patient and now - self._blobs_failed_at > _BLOB_SECONDS:
                return BlobsRefused(message)
        # A proxy has many ways to say that nothing is behind it.
        if (code and reply.status_code == 503) or (not code and reply.status_code != 413):
            away = self._away(message.rstrip("."))
            away.retry_after = retry_after(reply)
            return away
        return _REFUSALS.get(code, ApiRefused)(message if code else f"A proxy refused: {message}.")

    def _away(self, cause: str) -> Away:
        return Away(f"The API at {self._url} is away ({cause}).")

    def _tell(self, away: Away, seconds: float) -> None:
        if self.is_reachable and not seconds:
            log.warning("%s Waiting for it. Its address is DESKQ_URL.", away)
        self.is_reachable = False

    @tenacity.retry(
        retry=tenacity.retry_if_exception_type((OSError, EOFError, WebSocketException)),
        wait=tenacity.wait_random(0.1, 1),
    )
    async def listen(
        self, path: str, hear: Callable[[bytes], None], headers: Mapping[str, str] = {}
    ) -> NoReturn:
        """An empty message comes with each new connection, and with the end of one."""
        url, headers = f"ws{self._url[4:]}{path}", {**self._headers, **headers}
        options = {"open_timeout": 5, "ping_interval": 5, "ping_timeout": 5, "close_timeout": 0.1}
        async with connect(url, additional_headers=headers, **options) as socket:  # type: ignore[arg-type]
            try:
                while True:
                    hear(await socket.recv(decode=False))
            finally:
                hear(b"")

    async def aclose(self) -> None:
        await self._http.aclose()
