"""Whom each route and socket is for. One that does not say is for administrators alone."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Literal, TypeVar, get_args

from fastapi import APIRouter, Depends
from fastapi.routing import RouteContext
from fastapi.security import HTTPBearer
from starlette.routing import Match
from starlette.types import Scope

from deskq_api.http.parameters import refuse_unknown_parameters
from deskq_schemas.api_key import Role

Audience = Literal[
    "anyone",
    Role,  # has a key whose role allows that, or has signed in to the dashboard with one
    "key_holder",  # has any key; a session will not do
    "monitor",  # has a key that reads the whole fleet; anyone if DESKQ_METRICS_NEED_KEY is off
    "attempt",  # a worker with the token of the {job_id} and {attempt} in the path, even if late
    "lease_holder",  # is that attempt, and still holds the job
]
Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])

ATTEMPT = "/v1/attempts/{job_id}/{attempt}"
DECLARED: dict[object, Audience] = {}
# The middleware checks the key. The first of these only describes it in /docs.
_PUBLIC = [Depends(HTTPBearer(auto_error=False)), Depends(refuse_unknown_parameters)]


class Routes:
    """A router on which each route and socket must say whom it is for. With a `tag`, they are in
    the API's reference."""

    def __init__(self, prefix: str = "", tag: str | None = None) -> None:
        self.router = APIRouter(
            prefix=prefix, tags=[tag] if tag else [], include_in_schema=bool(tag)
        )
        methods = "get", "post", "put", "delete", "websocket"
        self.get, self.post, self.put, self.delete, self.socket = (
            partial(self._route, method) for method in methods
        )

    def _route(
        self, method: str, path: str, audience: Audience, **options: Any
    ) -> Callable[[Endpoint], Endpoint]:
        if audience in get_args(Role) and self.router.tags and method != "websocket":
            options["dependencies"] = _PUBLIC

        def declare(endpoint: Endpoint) -> Endpoint:
            DECLARED[endpoint] = audience
            getattr(self.router, method)(path, **options)(endpoint)
            return endpoint

        return declare


def allows(role: str, wanted: Role) -> bool:
    if "worker" in (role, wanted):  # so that no other key is ever put on a worker's machine
        return role == wanted
    return role in (wanted, "admin") or wanted == "read"


def wanted_by(routes: Sequence[RouteContext], scope: Scope) -> tuple[Audience, dict[str, str]]:
    """Whom the route that will get this request is for, and the parameters in its path."""
    # If no route has the path, the router redirects to one without the last slash.
    for path in dict.fromkeys((scope["path"], scope["path"].rstrip("/"))):
        request = {**scope, "path": path}
        for route in routes:
            match, found = route.matches(request)
            if match is Match.FULL:
                return DECLARED.get(route.endpoint, "admin"), found["path_params"]
    return "read", {}  # who is then told that there is no such route
