"""Every request to the API is safe to repeat, so all of them can ride out a restart."""

import math
from collections.abc import Awaitable, Callable
from typing import TypeVar, cast

import httpx2
import tenacity

from deskq_schemas.errors import DeskqError

Reply = TypeVar("Reply")

_LONGEST_RETRY_AFTER = 30


class Away(DeskqError):
    """The API did not answer, or said that it cannot now."""

    retry_after = 0


def retry_after(reply: httpx2.Response) -> int:
    seconds = reply.headers.get("Retry-After", "")
    return min(int(seconds), _LONGEST_RETRY_AFTER) if seconds.isdecimal() else 0


def error_in(reply: httpx2.Response) -> tuple[str, str] | None:
    """Its code and its message. None if it is not deskq's, but a proxy's."""
    try:
        error = reply.json()["error"]
        return error["code"], error["message"]
    except (ValueError, LookupError, TypeError):
        return None


async def while_away(
    send: Callable[[], Awaitable[Reply]],
    tell: Callable[[Away, float], None],
    patience: float = math.inf,
    longest_pause: float = 2,
) -> Reply:
    """`patience` counts from the first failure. `tell` hears of each, with the seconds since."""
    jitter, since = tenacity.wait_random_exponential(0.05, longest_pause), math.inf

    def away_for(state: tenacity.RetryCallState) -> float:
        nonlocal since
        since = min(since, now := state.outcome_timestamp or 0)
        return now - since

    def pause(state: tenacity.RetryCallState) -> float:
        return min(_failure(state).retry_after + jitter(state), patience - away_for(state))

    return await tenacity.AsyncRetrying(
        retry=tenacity.retry_if_exception_type(Away),
        wait=pause,
        stop=lambda state: away_for(state) >= patience,
        before_sleep=lambda state: tell(_failure(state), away_for(state)),
        reraise=True,
    )(send)


def _failure(state: tenacity.RetryCallState) -> Away:
    return cast(Away, state.outcome and state.outcome.exception())
