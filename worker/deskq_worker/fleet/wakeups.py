"""The Celery consumer. It takes wake-ups only while the worker is waiting for one."""

import asyncio
import threading
from collections.abc import Sequence

from deskq_common.wakeups import WAKE_TASK, address_of, celery_app, celery_queue
from deskq_schemas.errors import DeskqError


class WakeUpConsumer:
    def __init__(self, redis_url: str, queues: Sequence[str], woken: asyncio.Event) -> None:
        self._address = address_of(redis_url)
        self._app = celery_app(redis_url, socket_timeout=10)
        # Declaring a queue writes to Redis, which a worker may not.
        self._app.conf.task_queues = {celery_queue(each): {"no_declare": True} for each in queues}
        self._app.conf.task_default_queue = celery_queue(queues[0])
        self._loop, self._woken = asyncio.get_running_loop(), woken
        self._wanted = threading.Event()
        self._consumer: threading.Thread | None = None

    def check(self) -> None:
        try:
            with self._app.connection_for_read() as connection:
                connection.ensure_connection(max_retries=0)
        except Exception as error:
            raise DeskqError(
                f"Redis at {self._address}, which the API named, is unavailable: {error} "
                "Give the API the address at which workers reach it, as DESKQ_WORKER_REDIS_URL."
            ) from None

    def want_one(self) -> None:
        self._wanted.set()
        if not (self._consumer and self._consumer.is_alive()):
            self._consumer = threading.Thread(target=self._consume, name="celery", daemon=True)
            self._consumer.start()

    def _consume(self) -> None:
        @self._app.task(name=WAKE_TASK, shared=False)  # type: ignore[untyped-decorator]
        def wake(queue: str) -> None:
            # The solo pool fetches nothing while a task runs. So the task lasts until the worker
            # wants more, and a busy, paused or unhealthy worker holds back no more than this one.
            self._wanted.clear()
            self._loop.call_soon_threadsafe(self._woken.set)
            self._wanted.wait()

        self._app.finalize()
        self._app.set_current()
        # The controller rather than the `celery worker` command: signals and logs stay ours.
        self._app.WorkController(
            pool_cls="solo",
            concurrency=1,
            use_eventloop=False,
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
        ).start()
