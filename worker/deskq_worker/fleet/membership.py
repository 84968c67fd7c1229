"""One process's use of a worker's name."""

import secrets
from collections.abc import Sequence
from typing import Any

from deskq_schemas.job import Job
from deskq_schemas.protocol import Claim, Heartbeat, JobIds, Member, Pause, Standing
from deskq_schemas.worker import WorkerProfile
from deskq_worker.attempt.api import Api


class Membership:
    def __init__(self, api: Api, name: str, pools: Sequence[str], offers: Sequence[str]) -> None:
        self.name = name
        self._api = api
        self._own = {"name": name, "instance": secrets.token_hex(16)}
        self._means: dict[str, Any] = {"pools": pools, "offers": offers}

    async def heartbeat(self, profile: WorkerProfile, trouble: str | None = None) -> Standing:
        beat = Heartbeat(**self._own, **self._means, profile=profile, trouble=trouble)
        standing = Standing.model_validate_json(await self._post("heartbeat", beat))
        self._api.lease_seconds = standing.lease_seconds
        return standing

    async def claim(self, token: str) -> Job | None:
        found = await self._post("claim", Claim(**self._own, token=token))
        return None if found == b"null" else Job.model_validate_json(found)

    async def deleted(self, job_ids: list[str]) -> list[str]:
        """Those of them that a user has deleted."""
        reply = await self._api.request("POST", "/v1/fleet/deleted", JobIds(ids=job_ids))
        return JobIds.model_validate_json(reply.content).ids

    async def pause(self, reason: str) -> None:
        await self._post("pause", Pause(**self._own, reason=reason))

    async def sign_off(self) -> None:
        await self._api.request("POST", "/v1/fleet/sign-off", Member(**self._own), patience=0)

    async def _post(self, path: str, message: Member) -> bytes:
        return (await self._api.request("POST", f"/v1/fleet/{path}", message)).content
