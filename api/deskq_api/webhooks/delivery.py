"""Delivers webhooks' events. Every API process does, and each webhook has a task of its own."""

import asyncio
import json
from datetime import UTC, datetime
from functools import partial

import httpx2
import standardwebhooks

from deskq_api.redis.records import moment
from deskq_api.services import Services
from deskq_api.upkeep.sweep import every
from deskq_api.webhooks.store import Event
from deskq_schemas.errors import DeskqError

_AT_ONCE = 16
_ANSWER_SECONDS = 10
_LOAN_SECONDS = _ANSWER_SECONDS + 5
_LOOK_SECONDS = 0.5


class Deliverer:
    def __init__(self, use: Services) -> None:
        self._use = use
        self._tasks: dict[str, asyncio.Task[None]] = {}

    async def run(self) -> None:
        try:
            await every(_LOOK_SECONDS, self._follow_webhooks)
        finally:
            for task in self._tasks.values():
                task.cancel()

    async def _follow_webhooks(self) -> None:
        ids = await self._use.webhooks.ids()
        for gone in self._tasks.keys() - ids:
            self._tasks.pop(gone).cancel()
        for new in ids - self._tasks.keys():
            self._tasks[new] = asyncio.create_task(self._serve(new))

    async def _serve(self, webhook_id: str) -> None:
        async with await asyncio.to_thread(httpx2.AsyncClient, timeout=None) as http:
            await every(_LOOK_SECONDS, partial(self._empty_outbox, webhook_id, http))

    async def _empty_outbox(self, webhook_id: str, http: httpx2.AsyncClient) -> None:
        while events := await self._use.webhooks.take(webhook_id, _AT_ONCE, _LOAN_SECONDS):
            problems = await asyncio.gather(*(self._try(event, http) for event in events))
            await self._use.webhooks.settle(webhook_id, list(zip(events, problems, strict=True)))

    async def _try(self, event: Event, http: httpx2.AsyncClient) -> str | None:
        """Gives the problem, if any. Of the reply only the status is read, or a webhook would be
        a way to read whatever the API's machine can reach."""
        try:
            body, headers = _signed(event, self._use.vault.reveal(event.secret))
            async with (
                asyncio.timeout(_ANSWER_SECONDS),
                http.stream("POST", event.url, content=body, headers=headers) as reply,
            ):
                if reply.headers.get("content-length") == "0" or reply.status_code == 204:
                    await reply.aread()  # which keeps the connection for the next
                return None if reply.is_success else f"It answered {reply.status_code}."
        except TimeoutError:
            return f"It did not answer within {_ANSWER_SECONDS} seconds."
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                return "Its certificate is not one that the API's machine trusts."
            return f"It could not be reached ({type(error).__name__})."
        except DeskqError as error:
            return f"Its secret cannot be read. {error}"


def _signed(event: Event, secret: str) -> tuple[str, dict[str, str]]:
    happened_at = moment(event.at).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    data, now = event.data.model_dump(mode="json"), datetime.now(UTC)
    body = json.dumps({"type": event.type, "timestamp": happened_at, "data": data})
    return body, {
        "Content-Type": "application/json",
        "webhook-id": event.id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": standardwebhooks.Webhook(secret).sign(event.id, now, body),
    }
