"""Wakes workers through Celery."""

import asyncio
import logging
from collections.abc import Mapping

from deskq_common.wakeups import WAKE_TASK, celery_app, celery_queue

log = logging.getLogger(__name__)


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
