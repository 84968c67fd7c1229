"""The FastAPI application."""

from fastapi import Depends, FastAPI
from fastapi.routing import iter_route_contexts
from fastapi.security import HTTPBearer

from deskq_api.access import open_to
from deskq_api.bounds import BodyLimits, Crowding, room_for_requests
from deskq_api.errors import ErrorBody, handle_errors
from deskq_api.gate import Gate
from deskq_api.parameters import refuse_unknown_parameters
from deskq_api.routes import (
    api_keys,
    attempts,
    batches,
    dashboard,
    events,
    files,
    fleet,
    health,
    jobs,
    live,
    metrics,
    profiles,
    recipes,
    reference,
    schedules,
    screenshots,
    session,
    sheets,
    summary,
    webhooks,
    workers,
)
from deskq_api.services import Services
from deskq_schemas.version import VERSION


def create_app(services: Services) -> FastAPI:
    app = FastAPI(
        title="deskq",
        version=VERSION,
        docs_url=None,
        redoc_url=None,
        responses={"4XX": {"model": ErrorBody}, 503: {"model": ErrorBody}},
    )
    for own in iter_route_contexts(app.routes):  # so far, only /openapi.json
        if own.endpoint:
            open_to("anyone")(own.endpoint)
    app.state.services = services
    app.add_middleware(BodyLimits)  # the last to be added is the first to be passed
    app.add_middleware(Gate, routes=app.routes, services=services)
    app.add_middleware(Crowding, room=room_for_requests())
    handle_errors(app)
    # The gate checks the key. This only describes it in /docs.
    described = [Depends(HTTPBearer(auto_error=False)), Depends(refuse_unknown_parameters)]
    for busiest in (attempts, fleet):  # routes are tried in turn
        app.include_router(busiest.router)
    work = jobs, screenshots, events, live, batches, files, sheets, summary
    upkeep = workers, recipes, profiles, api_keys, webhooks, schedules
    for keyed in (*work, *upkeep):
        app.include_router(keyed.router, dependencies=described)
    for other in (health, metrics, session, dashboard, reference):
        app.include_router(other.router)
    for router in (recipes.for_attempts, profiles.for_attempts, live.for_attempts, live.sockets):
        app.include_router(router)
    return app
