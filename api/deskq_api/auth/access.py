"""Whom each route and socket is for. One that does not say is for administrators alone."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeVar

from fastapi.routing import RouteContext, iter_route_contexts
from starlette.routing import BaseRoute, Match
from starlette.types import Scope

from deskq_schemas.api_key import Role

Audience = Literal[
    "anyone",
    Role,  # has a key whose role allows that, or has signed in to the dashboard with one
    "key_holder",  # has any key; a session will not do
    "monitor",  # anyone, unless DESKQ_METRICS_NEED_KEY is set
    "attempt",  # a worker with the token of the {job_id} and {attempt} in the path, even if late
    "lease_holder",  # is that attempt, and still holds the job
]
Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])

_DECLARED: dict[object, Audience] = {}


def open_to(caller: Audience) -> Callable[[Endpoint], Endpoint]:
    """Declares whom the middleware lets through to the route or socket that this decorates."""

    def declare(endpoint: Endpoint) -> Endpoint:
        _DECLARED[endpoint] = caller
        return endpoint

    return declare


def declared_for(route: RouteContext) -> Audience | None:
    return _DECLARED.get(route.endpoint)


def allows(role: str, wanted: Role) -> bool:
    if "worker" in (role, wanted):  # so that no other key is ever put on a worker's machine
        return role == wanted
    return role in (wanted, "admin") or wanted == "read"


def wanted_by(routes: Sequence[BaseRoute], scope: Scope) -> tuple[Audience, dict[str, str]]:
    """Whom the route that will get this request is for, and the parameters in its path."""
    # If no route has the path, the router redirects to one without the last slash.
    for path in dict.fromkeys((scope["path"], scope["path"].rstrip("/"))):
        request = {**scope, "path": path}
        for route in iter_route_contexts(routes):
            match, found = route.matches(request)
            if match is Match.FULL:
                return declared_for(route) or "admin", found["path_params"]
    return "read", {}  # who is then told that there is no such route
