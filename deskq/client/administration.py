"""The part of the client that looks after a fleet, rather than after its work."""

import uuid
from collections.abc import AsyncIterator, Mapping, Sequence
from typing import Any, TypeVar

from deskq.client.connection import Connection, segment
from deskq_schemas.api_key import ApiKey, AuditEntry, NewApiKey, Role
from deskq_schemas.base import Item, Page, Record
from deskq_schemas.profile import Profile
from deskq_schemas.replay import Recipe
from deskq_schemas.schedule import Schedule
from deskq_schemas.webhook import EVENT_TYPES, EventType, NewWebhook, Webhook
from deskq_schemas.worker import Worker

Made = TypeVar("Made", bound=Record)

_PAGE_ITEMS = 200


class Administration:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._request = connection.request

    async def workers(self) -> list[Worker]:
        return Page[Worker].model_validate_json(await self._request("GET", "/v1/workers")).items

    async def pause_worker(self, name: str) -> Worker:
        reply = await self._request("POST", f"/v1/workers/{segment(name)}/pause")
        return Worker.model_validate_json(reply)

    async def resume_worker(self, name: str) -> Worker:
        reply = await self._request("POST", f"/v1/workers/{segment(name)}/resume")
        return Worker.model_validate_json(reply)

    async def recipes(self) -> list[Recipe]:
        """What replay has learned. The one that was used last comes first."""
        return Page[Recipe].model_validate_json(await self._request("GET", "/v1/recipes")).items

    async def get_recipe(self, recipe_id: str) -> Recipe:
        reply = await self._request("GET", f"/v1/recipes/{segment(recipe_id)}")
        return Recipe.model_validate_json(reply)

    async def remove_recipe(self, recipe_id: str) -> None:
        await self._request("DELETE", f"/v1/recipes/{segment(recipe_id)}")

    async def profiles(self) -> list[Profile]:
        return Page[Profile].model_validate_json(await self._request("GET", "/v1/profiles")).items

    async def remove_profile(self, name: str) -> None:
        await self._request("DELETE", f"/v1/profiles/{segment(name)}")

    async def api_keys(self) -> list[ApiKey]:
        """Those that were made with `add_api_key`."""
        return Page[ApiKey].model_validate_json(await self._request("GET", "/v1/keys")).items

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
        async for entry in self._pages(Page[AuditEntry], "/v1/audit", {}):
            yield entry

    async def webhooks(self) -> list[Webhook]:
        return Page[Webhook].model_validate_json(await self._request("GET", "/v1/webhooks")).items

    async def add_webhook(self, url: str, events: Sequence[EventType] = EVENT_TYPES) -> NewWebhook:
        return await self._post(NewWebhook, "/v1/webhooks", {"url": url, "events": events})

    async def test_webhook(self, webhook_id: str) -> None:
        await self._request("POST", f"/v1/webhooks/{segment(webhook_id)}/test")

    async def remove_webhook(self, webhook_id: str) -> None:
        await self._request("DELETE", f"/v1/webhooks/{segment(webhook_id)}")

    async def schedules(self) -> list[Schedule]:
        return Page[Schedule].model_validate_json(await self._request("GET", "/v1/schedules")).items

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

    async def _post(
        self, kind: type[Made], path: str, body: Mapping[str, Any] | None = None
    ) -> Made:
        return kind.model_validate_json(await self._request("POST", path, body, str(uuid.uuid4())))

    async def _page(self, kind: type[Page[Item]], path: str, **query: Any) -> Page[Item]:
        reply = await self._request("GET", path, limit=_PAGE_ITEMS, **query)
        return kind.model_validate_json(reply)

    async def _pages(
        self, kind: type[Page[Item]], path: str, query: Mapping[str, Any]
    ) -> AsyncIterator[Item]:
        cursor = None
        while True:
            page = await self._page(kind, path, cursor=cursor, **query)
            for item in page.items:
                yield item
            if not (cursor := page.next_cursor):
                return
