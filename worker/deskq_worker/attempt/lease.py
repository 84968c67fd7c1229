"""An attempt's hold on its job. Its token opens that attempt's routes, and no others."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NoReturn
from urllib.parse import quote

from pydantic import BaseModel

from deskq_schemas.protocol import TOKEN_HEADER
from deskq_worker.attempt.api import Api, Reply


@dataclass(frozen=True)
class Lease:
    api: Api
    job_id: str
    attempt: int
    token: str = field(repr=False)

    async def get(self, path: str, patience: float = math.inf) -> bytes:
        return (await self._request("GET", path, None, patience)).content

    async def put(self, path: str, content: bytes, patience: float = math.inf) -> bytes:
        return (await self._request("PUT", path, content, patience)).content

    async def post(self, path: str, report: BaseModel) -> Reply:
        return await self._request("POST", path, report, math.inf)

    async def listen(self, path: str, hear: Callable[[bytes], None]) -> NoReturn:
        await self.api.listen(self._path(path), hear, {TOKEN_HEADER: self.token})

    async def _request(
        self, method: str, path: str, body: BaseModel | bytes | None, patience: float
    ) -> Reply:
        headers = {TOKEN_HEADER: self.token}
        return await self.api.request(method, self._path(path), body, patience, headers)

    def _path(self, path: str) -> str:
        return f"/v1/attempts/{self.job_id}/{self.attempt}/{quote(path)}"
