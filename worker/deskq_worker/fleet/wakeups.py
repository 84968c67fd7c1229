"""The Celery consumer. It takes wake-ups only while the worker is waiting for one."""

import asyncio
import threading
from collections.abc import Sequence

from deskq_common.wakeups import WAKE_TASK, celery_app, celery_queue
from deskq_store.database import Database


class WakeUpConsumer:
    def __init__(self, database: Database, queues: Sequence[str]) -> None:
        self._database = database
        self._queues = queues
        self._loop = asyncio.get_running_loop()
        self._wanted = threading.Event()
        self._waiter: asyncio.Future[str] | None = None
        self._consumer: threading.Thread | None = None

    async def next(self, seconds: float) -> str | None:
        """The queue that has a job, or None if no wake-up came in time."""
        self._waiter = waiter = self._loop.create_future()
        self._wanted.set()
        if not (self._consumer and self._consumer.is_alive()):
            self._consumer = threading.Thread(target=self._consume, name="celery", daemon=True)
            self._consumer.start()
        try:
            await asyncio.wait([waiter], timeout=seconds)
        finally:
            self._waiter = None
        return waiter.result() if waiter.done() else None

    def _consume(self) -> None:
        app = celery_app(self._database.settings.redis_url, socket_timeout=10)

        @app.task(name=WAKE_TASK, shared=False)  # type: ignore[untyped-decorator]
        def wake(queue: str) -> None:
            self._on_wake_up(queue)

        app.finalize()
        app.set_current()
        # The controller rather than the `celery worker` command: signals and logs stay ours.
        app.WorkController(
            queues=[celery_queue(queue) for queue in self._queues],
            pool_cls="solo",
            concurrency=1,
            use_eventloop=False,
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
        ).start()

    def _on_wake_up(self, queue: str) -> None:
        # The solo pool fetches nothing while a task runs. So the task lasts until the worker
        # wants more, and a busy, paused or unhealthy worker holds back no wake-up.
        self._wanted.clear()
        self._loop.call_soon_threadsafe(self._deliver, queue)
        self._wanted.wait()

    def _deliver(self, queue: str) -> None:
        if self._waiter and not self._waiter.done():
            self._waiter.set_result(queue)
        else:  # the consumer was already listening when the worker stopped waiting
            self._database.wake_ups.send({queue: 1})
