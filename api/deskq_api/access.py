"""Whom each route and socket is for. One that does not say is for users, and closed to others."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeVar

from fastapi.routing import RouteContext, iter_route_contexts
from starlette.routing import BaseRoute, Match
from starlette.types import Scope

Caller = Literal[
    "anyone",
    "user",  # has an API key, or has signed in to the dashboard with one
    "key_holder",  # has an API key; a session will not do
    "attempt",  # has the token of the {job_id} and {attempt} in the path, even after its lease
    "lease_holder",  # is that attempt, and still holds the job
]
Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])

_DECLARED: dict[object, Caller] = {}


def open_to(caller: Caller) -> Callable[[Endpoint], Endpoint]:
    """Declares whom the gate lets through to the route or socket that this decorates."""

    def declare(endpoint: Endpoint) -> Endpoint:
        _DECLARED[endpoint] = caller
        return endpoint

    return declare


def caller_of(route: RouteContext) -> Caller:
    return _DECLARED.get(route.endpoint, "user")


def wanted_by(routes: Sequence[BaseRoute], scope: Scope) -> tuple[Caller, dict[str, str]]:
    """Whom the route that will get this request is for, and the parameters in its path."""
    # If no route has the path, the router redirects to one without the last slash.
    for path in dict.fromkeys((scope["path"], scope["path"].rstrip("/"))):
        request = {**scope, "path": path}
        for route in iter_route_contexts(routes):
            match, found = route.matches(request)
            if match is Match.FULL:
                return caller_of(route), found["path_params"]
    return "user", {}
