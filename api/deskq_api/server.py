"""Runs the API, with the sweep beside it."""

import asyncio
import gc
import logging
import socket

import uvicorn

from deskq_api.accounts.lookups import start_due_lookups
from deskq_api.app import create_app
from deskq_api.auth import keyring
from deskq_api.chains.feeding import feed_all
from deskq_api.http.bounds import ImpatientProtocol
from deskq_api.redis.health import require_durable, require_room
from deskq_api.schedules.scheduler import fire_due
from deskq_api.services import Services
from deskq_api.settings import ApiSettings
from deskq_api.upkeep.archiving import archive_steps, thin_pictures
from deskq_api.upkeep.migrations import migrate
from deskq_api.upkeep.sweep import every, finish_batch_work, remove_old, sweep
from deskq_api.webhooks.delivery import Deliverer
from deskq_api.workers.redis_users import OPEN_TO_ALL
from deskq_common.settings import keys_in
from deskq_schemas.errors import DeskqError

log = logging.getLogger(__name__)

_SOCKET_MESSAGE_BYTES = 200_000


class _Server(uvicorn.Server):
    def __init__(self, services: Services) -> None:
        config = uvicorn.Config(
            create_app(services),
            http=ImpatientProtocol,
            ws_max_size=_SOCKET_MESSAGE_BYTES,
            ws_per_message_deflate=False,
            log_config=None,
            access_log=False,
            timeout_graceful_shutdown=5,
        )
        super().__init__(config)
        self._services = services

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._services.changes.release_waiters()  # or each long poll would hold us up
        await super().shutdown(sockets)


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=4096)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise DeskqError(
            f"Cannot listen on {host}:{port}: {cause}. Choose another --port."
        ) from None
    # Inherited by each connection. Without it, a reply's body waits 40 ms for its head's ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


async def _keep_up(use: Services) -> None:
    """Ends only if this process must. Apart, so that a slow bucket cannot delay the sweep."""
    await asyncio.gather(
        every(min(1, use.settings.lease_seconds / 10), lambda: sweep(use.database)),
        every(1, lambda: finish_batch_work(use.database)),
        every(0.25, lambda: feed_all(use.database)),
        every(1, lambda: start_due_lookups(use)),
        every(1, lambda: remove_old(use)),
        every(1, lambda: archive_steps(use)),
        every(5, lambda: thin_pictures(use)),
        every(0.5, lambda: use.journal.mend(lambda: finish_batch_work(use.database))),
        every(3600, use.journal.remove_old),
        every(1, lambda: keyring.follow(use)),
        every(1, lambda: require_room(use.database)),  # which has the reason logged, once
        every(1, lambda: fire_due(use)),
        every(10, use.redis_users.remove_unused),
        every(60, use.recipes.remove_unused),
        use.sessions.keep_fresh(use.changes),
        Deliverer(use).run(),
    )


async def serve(settings: ApiSettings, host: str, port: int) -> None:
    if not keys_in(settings.api_key):
        raise DeskqError("The API needs a key. Set DESKQ_API_KEY to a long random string.")
    if set(keys_in(settings.api_key)) & set(keys_in(settings.worker_key)):
        raise DeskqError("DESKQ_WORKER_KEY must differ from DESKQ_API_KEY, which opens everything.")
    services = Services(settings)
    chores: list[asyncio.Task[None]] = []
    try:
        await services.database.open()
        await require_durable(services.database)
        await services.redis_users.require_harmless()
        if await services.redis_users.is_open_to_all():
            log.warning(OPEN_TO_ALL)
        server = _Server(services)
        gc.freeze()  # or each full collection, which stops all requests, walks the libraries too
        gc.enable()
        await migrate(services)
        await keyring.unlock(services)
        listener = listen(host, port)
        upkeep = asyncio.create_task(_keep_up(services))
        upkeep.add_done_callback(lambda _: setattr(server, "should_exit", True))
        chores += [upkeep, asyncio.create_task(services.changes.listen())]
        log.info("Listening on http://%s:%d", host, port)
        await server.serve([listener])
        if upkeep.done():
            upkeep.result()
    finally:
        for chore in chores:
            chore.cancel()
        await services.live.close()
        await services.database.close()
