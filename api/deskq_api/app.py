"""The FastAPI application."""

from fastapi import FastAPI
from fastapi.routing import iter_route_contexts

from deskq_api.accounts import routes as accounts
from deskq_api.attempts import routes as attempts
from deskq_api.auth import routes as api_keys
from deskq_api.auth import session_routes
from deskq_api.auth.access import DECLARED
from deskq_api.auth.middleware import AuthMiddleware
from deskq_api.backups import routes as backups
from deskq_api.batches import routes as batches
from deskq_api.dashboard import routes as dashboard
from deskq_api.evidence import routes as evidence
from deskq_api.files import routes as files
from deskq_api.http import health, reference
from deskq_api.http.bounds import BodyLimits, Crowding, room_for_requests
from deskq_api.http.errors import ErrorBody, handle_errors
from deskq_api.jobs import events, screenshots
from deskq_api.jobs import routes as jobs
from deskq_api.live import routes as live
from deskq_api.metrics import routes as metrics
from deskq_api.metrics import summary
from deskq_api.profiles import routes as profiles
from deskq_api.recipes import routes as recipes
from deskq_api.schedules import routes as schedules
from deskq_api.services import Services
from deskq_api.sheets import routes as sheets
from deskq_api.webhooks import routes as webhooks
from deskq_api.workers import membership
from deskq_api.workers import routes as workers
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
        DECLARED[own.endpoint] = "anyone"
    app.state.services = services
    app.add_middleware(BodyLimits)  # the last to be added is the first to be passed
    app.add_middleware(AuthMiddleware, routes=app.routes, services=services)
    app.add_middleware(Crowding, room=room_for_requests())
    handle_errors(app)
    # They are tried in turn, so the busiest come first.
    work = attempts, membership, jobs, screenshots, events, live, batches, files, sheets, summary
    fleet = workers, recipes, profiles, api_keys, webhooks, schedules, backups, health, metrics
    for module in (*work, accounts, evidence, *fleet, session_routes, dashboard, reference):
        app.include_router(module.routes.router)
    for module in (live, recipes, profiles):
        app.include_router(module.for_attempts.router)
    return app
