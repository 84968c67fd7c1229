"""The part of the client that looks after a fleet, rather than after its work."""

import uuid
from collections.abc import AsyncIterator, Mapping, Sequence
from typing import Any, TypeVar

from deskq.client.connection import Connection, Json, segment
from deskq_schemas.api_key import ApiKey, AuditEntry, NewApiKey, Role
from deskq_schemas.base import Item, Page, Record
from deskq_schemas.profile import Profile
from deskq_schemas.replay import Recipe
from deskq_schemas.schedule import Schedule
from deskq_schemas.storage import Storage
from deskq_schemas.webhook import EVENT_TYPES, EventType, NewWebhook, Webhook
from deskq_schemas.worker import Worker

Made = TypeVar("Made", bound=Record)

_PAGE_ITEMS = 200


class Administration:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._request = connection.request

    async def workers(self) -> list[Worker]:
        return await self._list(Page[Worker], "/v1/workers")

    async def pause_worker(self, name: str) -> Worker:
        reply = await self._request("POST", f"/v1/workers/{segment(name)}/pause")
        return Worker.model_validate_json(reply)

    async def resume_worker(self, name: str) -> Worker:
        reply = await self._request("POST", f"/v1/workers/{segment(name)}/resume")
        return Worker.model_validate_json(reply)

    async def storage(self) -> Storage:
        """The health of Redis and the blob store, and when they were last backed up."""
        return await self._get(Storage, "/v1/storage")

    async def recipes(self) -> list[Recipe]:
        """What replay has learned. The one that was used last comes first."""
        return await self._list(Page[Recipe], "/v1/recipes")

    async def get_recipe(self, recipe_id: str) -> Recipe:
        return await self._get(Recipe, f"/v1/recipes/{segment(recipe_id)}")

    async def remove_recipe(self, recipe_id: str) -> None:
        await self._request("DELETE", f"/v1/recipes/{segment(recipe_id)}")

    async def profiles(self) -> list[Profile]:
        return await self._list(Page[Profile], "/v1/profiles")

    async def remove_profile(self, name: str) -> None:
        await self._request("DELETE", f"/v1/profiles/{segment(name)}")

    async def api_keys(self) -> list[ApiKey]:
        """Those that were made with `add_api_key`."""
        return await self._list(Page[ApiKey], "/v1/keys")

    async def add_api_key(
        self,
        name: str,
        role: Role,
        *,
        pools: Sequence[str] | None = None,
        profiles: Sequence[str] | None = None,
    ) -> NewApiKey:
        body = {"name": name, "role": role, "pools": pools, "profiles": profiles}
        return await self._post(NewApiKey, "/v1/keys", body)

    async def remove_api_key(self, name: str) -> None:
        await self._request("DELETE", f"/v1/keys/{segment(name)}")

    async def audit(self) -> AsyncIterator[AuditEntry]:
        """Who cancelled, retried, took over or changed what, newest first."""
        async for entry in self._pages(Page[AuditEntry], "/v1/audit"):
            yield entry

    async def webhooks(self) -> list[Webhook]:
        return await self._list(Page[Webhook], "/v1/webhooks")

    async def add_webhook(self, url: str, events: Sequence[EventType] = EVENT_TYPES) -> NewWebhook:
        return await self._post(NewWebhook, "/v1/webhooks", {"url": url, "events": events})

    async def test_webhook(self, webhook_id: str) -> None:
        await self._request("POST", f"/v1/webhooks/{segment(webhook_id)}/test")

    async def remove_webhook(self, webhook_id: str) -> None:
        await self._request("DELETE", f"/v1/webhooks/{segment(webhook_id)}")

    async def schedules(self) -> list[Schedule]:
        return await self._list(Page[Schedule], "/v1/schedules")

    async def add_schedule(
        self,
        name: str,
        cron: str,
        timezone: str = "UTC",
        *,
        job: Mapping[str, Any] | None = None,
        batch: Mapping[str, Any] | None = None,
    ) -> Schedule:
        """`job` or `batch` is a request as the HTTP API takes it."""
        body = {"name": name, "cron": cron, "timezone": timezone, "job": job, "batch": batch}
        return await self._post(Schedule, "/v1/schedules", body)

    async def pause_schedule(self, name: str) -> Schedule:
        return await self._post(Schedule, f"/v1/schedules/{segment(name)}/pause")

    async def resume_schedule(self, name: str) -> Schedule:
        return await self._post(Schedule, f"/v1/schedules/{segment(name)}/resume")

    async def run_schedule(self, name: str) -> Schedule:
        """Now. Its `last_run` is what was submitted, unless it has a `problem`."""
        return await self._post(Schedule, f"/v1/schedules/{segment(name)}/run")

    async def remove_schedule(self, name: str) -> None:
        await self._request("DELETE", f"/v1/schedules/{segment(name)}")

    async def _get(self, kind: type[Made], path: str, **query: Any) -> Made:
        return kind.model_validate_json(await self._request("GET", path, **query))

    async def _post(
        self,
        kind: type[Made],
        path: str,
        body: Mapping[str, Any] | Json | None = None,
        idempotency_key: str | None = None,
        **query: Any,
    ) -> Made:
        key = idempotency_key or str(uuid.uuid4())
        return kind.model_validate_json(await self._request("POST", path, body, key, **query))

    async def _list(self, kind: type[Page[Item]], path: str, **query: Any) -> list[Item]:
        """For a list that comes whole, in one reply."""
        return (await self._get(kind, path, **query)).items

    async def _page(self, kind: type[Page[Item]], path: str, **query: Any) -> Page[Item]:
        return await self._get(kind, path, limit=_PAGE_ITEMS, **query)

    async def _pages(self, kind: type[Page[Item]], path: str, **query: Any) -> AsyncIterator[Item]:
        cursor = None
        while True:
            page = await self._page(kind, path, cursor=cursor, **query)
            for item in page.items:
                yield item
            if not (cursor := page.next_cursor):
                return
