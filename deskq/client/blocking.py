import asyncio
import os
import threading
from collections.abc import (
    AsyncIterator,
    Callable,
    Coroutine,
    Iterable,
    Iterator,
    Mapping,
    Sequence,
)
from functools import cache, wraps
from itertools import islice
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from pydantic import BaseModel

from deskq.client.asynchronous import AsyncClient
from deskq_schemas import limits

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


@cache
def _loop_of(process: int) -> asyncio.AbstractEventLoop:
    """In a thread of its own, so that a `Client` also works where a loop is running, as in a
    notebook. One for each process, since a fork leaves the thread behind."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="deskq-client", daemon=True).start()
    return loop


def _run(work: Coroutine[Any, Any, Result]) -> Result:
    future = asyncio.run_coroutine_threadsafe(work, _loop_of(os.getpid()))
    try:
        return future.result()
    finally:
        future.cancel()  # after Ctrl-C, the request must not go on being retried


def _drawn(value: object) -> object:
    """A lazy iterable is read here: a database cursor may work only in its caller's thread."""
    if isinstance(value, Iterable) and not isinstance(value, Sequence | Mapping | BaseModel):
        return list(islice(value, limits.RECONCILED_RECORDS + 1))
    return value


def _blocking(
    method: Callable[Concatenate[AsyncClient, Arguments], Coroutine[Any, Any, Result]],
) -> Callable[Concatenate["Client", Arguments], Result]:
    @wraps(method)
    def call(self: "Client", /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        given: Any = list(map(_drawn, args)), {name: _drawn(kwargs[name]) for name in kwargs}
        return _run(method(self._inner(), *given[0], **given[1]))

    return call


def _iterating(
    method: Callable[Concatenate[AsyncClient, Arguments], AsyncIterator[Result]],
) -> Callable[Concatenate["Client", Arguments], Iterator[Result]]:
    @wraps(method)
    def call(
        self: "Client", /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Iterator[Result]:
        items = method(self._inner(), *args, **kwargs)

        async def next_item() -> Result | None:
            return await anext(items, None)

        while (item := _run(next_item())) is not None:
            yield item

    return call


class Client:
    """`AsyncClient` for code that is not async. One can be shared between threads."""

    def __init__(
        self, url: str | None = None, api_key: str | None = None, *, retry_seconds: float = 60
    ) -> None:
        self._inner_of = cache(lambda _: AsyncClient(url, api_key, retry_seconds=retry_seconds))
        self._inner()  # so that a missing key is reported here

    def _inner(self) -> AsyncClient:
        return self._inner_of(os.getpid())

    submit = _blocking(AsyncClient.submit)
    get = _blocking(AsyncClient.get)
    wait = _blocking(AsyncClient.wait)
    cancel = _blocking(AsyncClient.cancel)
    decide = _blocking(AsyncClient.decide)
    retry = _blocking(AsyncClient.retry)
    jobs = _iterating(AsyncClient.jobs)
    submit_batch = _blocking(AsyncClient.submit_batch)
    preview_batch = _blocking(AsyncClient.preview_batch)
    resolve = _blocking(AsyncClient.resolve)
    resolve_batch = _blocking(AsyncClient.resolve_batch)
    reconcile = _blocking(AsyncClient.reconcile)
    export = _blocking(AsyncClient.export)
    get_batch = _blocking(AsyncClient.get_batch)
    wait_batch = _blocking(AsyncClient.wait_batch)
    pause_batch = _blocking(AsyncClient.pause_batch)
    resume_batch = _blocking(AsyncClient.resume_batch)
    cancel_batch = _blocking(AsyncClient.cancel_batch)
    retry_batch = _blocking(AsyncClient.retry_batch)
    delete = _blocking(AsyncClient.delete)
    delete_batch = _blocking(AsyncClient.delete_batch)
    recipes = _blocking(AsyncClient.recipes)
    get_recipe = _blocking(AsyncClient.get_recipe)
    remove_recipe = _blocking(AsyncClient.remove_recipe)
    upload = _blocking(AsyncClient.upload)
    results = _iterating(AsyncClient.results)
    batches = _iterating(AsyncClient.batches)
    steps = _blocking(AsyncClient.steps)
    screenshot = _blocking(AsyncClient.screenshot)
    download = _blocking(AsyncClient.download)
    storage = _blocking(AsyncClient.storage)
    workers = _blocking(AsyncClient.workers)
    pause_worker = _blocking(AsyncClient.pause_worker)
    resume_worker = _blocking(AsyncClient.resume_worker)
    take_over = _blocking(AsyncClient.take_over)
    hand_back = _blocking(AsyncClient.hand_back)
    profiles = _blocking(AsyncClient.profiles)
    remove_profile = _blocking(AsyncClient.remove_profile)
    api_keys = _blocking(AsyncClient.api_keys)
    add_api_key = _blocking(AsyncClient.add_api_key)
    remove_api_key = _blocking(AsyncClient.remove_api_key)
    audit = _iterating(AsyncClient.audit)
    webhooks = _blocking(AsyncClient.webhooks)
    add_webhook = _blocking(AsyncClient.add_webhook)
    test_webhook = _blocking(AsyncClient.test_webhook)
    remove_webhook = _blocking(AsyncClient.remove_webhook)
    schedules = _blocking(AsyncClient.schedules)
    add_schedule = _blocking(AsyncClient.add_schedule)
    pause_schedule = _blocking(AsyncClient.pause_schedule)
    resume_schedule = _blocking(AsyncClient.resume_schedule)
    run_schedule = _blocking(AsyncClient.run_schedule)
    remove_schedule = _blocking(AsyncClient.remove_schedule)
    dashboard_link = _blocking(AsyncClient.dashboard_link)
    close = _blocking(AsyncClient.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
