"""Celery's part: a message says "look at this queue", and never carries a job.

Celery's redelivery, revocation, time limits and result backend do not fit long work with side
effects (docs/architecture.md), so all of them are off.
"""

import asyncio
import logging
from collections.abc import Mapping

from celery import Celery

log = logging.getLogger(__name__)

WAKE_TASK = "deskq.wake"


def celery_queue(queue: str) -> str:
    return f"deskq:wake:{queue}"


def celery_app(redis_url: str, socket_timeout: float) -> Celery:
    app = Celery("deskq", set_as_current=False)
    app.conf.update(
        # Unlike broker_url, these two are not overridden by a CELERY_BROKER_URL meant for others.
        broker_read_url=redis_url,
        broker_write_url=redis_url,
        # Kombu would otherwise skip certificate checks on a rediss:// URL.
        broker_use_ssl={"ssl_cert_reqs": "required"} if redis_url.startswith("rediss:") else None,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_channel_error_retry=True,
        broker_transport_options={
            "ack_emulation": False,
            "priority_steps": [0],
            "queue_order_strategy": "priority",
            "socket_timeout": socket_timeout,
            "socket_connect_timeout": min(socket_timeout, 5),
            "socket_keepalive": True,
            "health_check_interval": 5,
        },
        task_acks_late=False,
        task_ignore_result=True,
        task_publish_retry=False,
        worker_prefetch_multiplier=1,
        worker_enable_remote_control=False,
    )
    return app


class WakeUps:
    """Sends wake-ups in the background. One that is lost is restored by the next sweep."""

    def __init__(self, redis_url: str) -> None:
        self._app = celery_app(redis_url, socket_timeout=2)
        self._app.conf.broker_transport_options["max_retries"] = 0
        self._is_failing = False
        self._owed: dict[str, int] = {}
        self._sender: asyncio.Task[None] | None = None

    def send(self, lacking: Mapping[str, int]) -> None:
        for queue, count in lacking.items():
            # Each count is the whole shortfall at its moment, so counts do not add up.
            self._owed[queue] = max(count, self._owed.get(queue, 0))
        if self._owed and (self._sender is None or self._sender.done()):
            self._sender = asyncio.create_task(self._send_owed())

    async def close(self) -> None:
        if self._sender:
            await self._sender
        self._app.close()

    async def _send_owed(self) -> None:
        while self._owed:
            owed, self._owed = self._owed, {}
            try:
                await asyncio.to_thread(self._publish, owed)
            except Exception as error:
                if not self._is_failing:
                    log.warning("Could not send wake-ups; the sweep will: %s", error)
                self._is_failing = True
            else:
                self._is_failing = False

    def _publish(self, owed: Mapping[str, int]) -> None:
        for queue, count in owed.items():
            for _ in range(count):
                self._app.send_task(WAKE_TASK, [queue], queue=celery_queue(queue), declare=[])
