"""Runs the user's own functions."""

import asyncio
import inspect
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import Any

from pydantic_core import to_json

from deskq_schemas.plugin import PluginCall


async def call_plugin(call: PluginCall) -> str:
    """What the function returned, as text."""
    function = type(call).function
    if inspect.iscoroutinefunction(function):
        value = await _contained(function(**call.keywords))
    else:
        value = await asyncio.wrap_future(_in_own_thread(lambda: function(**call.keywords)))
    return value if isinstance(value, str) else to_json(value, fallback=str).decode()


async def _contained(work: Awaitable[Any]) -> Any:
    """A function's own exit or cancellation must not pass for the worker's or the job's."""
    try:
        return await work
    except (SystemExit, asyncio.CancelledError) as error:
        if (job := asyncio.current_task()) and job.cancelling():
            raise
        raise RuntimeError(str(error) or "it was cancelled") from error


def _in_own_thread(work: Callable[[], Any]) -> Future[Any]:
    """Not in a pool: one that never returns must hold up neither later calls nor our exit."""
    future: Future[Any] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error if isinstance(error, Exception) else RuntimeError(error))

    threading.Thread(target=run, daemon=True).start()
    return future
