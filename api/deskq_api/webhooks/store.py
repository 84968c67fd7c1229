"""Webhooks, and the outbox of each."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from deskq_api.batches.store import read_batch
from deskq_api.jobs.records import read_job
from deskq_api.redis.database import Store, key
from deskq_api.redis.records import Fields, moment
from deskq_api.schedules.store import read_schedule
from deskq_api.workers.store import read_worker
from deskq_schemas import limits
from deskq_schemas.base import Record
from deskq_schemas.webhook import Delivery, Webhook, WebhookRequest

_READERS: dict[str, Callable[[Fields], Record]] = {
    "job": read_job,
    "batch": read_batch,
    "worker": read_worker,
    "schedule": read_schedule,
    "test": lambda fields: Record(),
}


@dataclass(frozen=True)
class Event:
    id: str
    type: str
    subject: str
    at: int
    tries: int
    record: Fields
    url: str
    secret: str = field(repr=False)

    @property
    def data(self) -> Record:
        """Its subject, as that was when it happened."""
        return _READERS[self.type.partition(".")[0]](self.record)


class Webhooks(Store):
    async def add(
        self, webhook_id: str, request: WebhookRequest, secret: str, by: str
    ) -> tuple[Webhook, str]:
        """With its secret, which is the earlier one if the id is not new."""
        events = " ".join(dict.fromkeys(request.events))
        webhook = {"id": webhook_id, "url": request.url, "events": events, "secret": secret}
        fields = await self._run("add_webhook", webhook=webhook, most=limits.WEBHOOKS, by=by)
        return _read(fields), fields["secret"]

    async def all(self) -> list[Webhook]:
        webhooks = map(_read, await self._run("list_webhooks"))
        return sorted(webhooks, key=lambda webhook: webhook.created_at)

    async def ids(self) -> set[str]:
        return set(await self._redis.smembers(key("webhooks")))

    async def remove(self, webhook_id: str, by: str) -> None:
        await self._run("remove_webhook", id=webhook_id, by=by)

    async def test(self, webhook_id: str) -> None:
        await self._run("test_webhook", id=webhook_id)

    async def take(self, webhook_id: str, most: int, seconds: int) -> list[Event]:
        """Those that are due. No other caller gets them for `seconds`."""
        found = await self._run("take_events", id=webhook_id, most=most, lend_ms=seconds * 1000)
        events = found["events"] if found else ()
        return [Event(**each, url=found["url"], secret=found["secret"]) for each in events]

    async def settle(self, webhook_id: str, tried: Sequence[tuple[Event, str | None]]) -> None:
        """Each comes with its problem, if it had one."""
        tries = [
            {"event_id": event.id, "type": event.type, "subject": event.subject}
            | {"tries": event.tries, "happened_at": event.at}
            | ({"problem": problem} if problem else {})
            for event, problem in tried
        ]
        await self._run("settle_events", id=webhook_id, tries=tries)


def _read(fields: Fields) -> Webhook:
    tries = map(json.loads, fields.get("deliveries", ()))
    more = {
        "events": fields["events"].split(),
        "deliveries": [Delivery(**each | {"at": moment(each["at"])}) for each in tries],
        "created_at": moment(fields["created_at"]),
    }
    return Webhook.model_validate(fields | more)
