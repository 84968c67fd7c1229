"""A socket on which a worker only listens."""

from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

from fastapi import WebSocket, WebSocketDisconnect

from deskq_api.auth.middleware import until_withdrawn
from deskq_api.services import Services
from deskq_common.waiting import first_of
from deskq_schemas.errors import DeskqError


async def relay(
    socket: WebSocket, send: Callable[[], Coroutine[Any, Any, None]], use: Services
) -> None:
    """Any trouble just closes it, since the worker comes back."""
    await socket.accept()
    with suppress(DeskqError, WebSocketDisconnect):
        await first_of(send(), until_withdrawn(socket, use), socket.receive())
