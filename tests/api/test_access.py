"""Routes and sockets are closed unless they declare otherwise."""

import re
import sys

import httpx2
import pytest
from fastapi.routing import iter_route_contexts
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from deskq_api.app import create_app
from deskq_api.auth import access
from deskq_api.services import Services
from deskq_api.settings import ApiSettings
from deskq_schemas.protocol import PROTOCOL, PROTOCOL_HEADER
from tests.support.fleet import API_KEY
from tests.support.processes import Process, free_port, is_listening, until

KEY = {"Authorization": f"Bearer {API_KEY}"}
# Every route and socket, by whom it is for. A new one must be added here, and so be thought about.
TABLE = {
    "anyone": """GET /; GET /dashboard/{name}; GET /docs; GET /docs/{name};
        GET /openapi.json; GET /healthz; GET /readyz;
        GET /session; POST /session; DELETE /session""",
    "monitor": "GET /metrics",
    "key_holder": "POST /session/links",
    "read": """GET /session/key; GET /v1/summary; GET /v1/workers; GET /v1/profiles; GET /v1/jobs;
        GET JOB; GET JOB/steps; GET JOB/steps/{number}/screenshot; GET JOB/screenshot;
        GET JOB/events; GET JOB/files/{name}; SOCKET JOB/live;
        GET /v1/batches; GET BATCH; GET BATCH/results; GET BATCH/results.xlsx;
        GET JOB/export.zip; GET BATCH/export.zip""",
    "submit": """POST /v1/jobs; POST JOB/cancel; POST JOB/retry; POST /v1/files; POST /v1/batches;
        POST BATCH/pause; POST BATCH/resume; POST BATCH/cancel; POST BATCH/retry;
        POST /v1/batches/preview; POST JOB/resolve; POST BATCH/resolve; POST BATCH/reconcile;
        POST /v1/sheets""",
    "review": "POST JOB/decision; POST JOB/takeover; POST JOB/handback",
    "admin": """DELETE JOB; DELETE BATCH; POST /v1/workers/{name}/pause;
        POST /v1/workers/{name}/resume; DELETE /v1/profiles/{name};
        GET /v1/recipes; GET /v1/recipes/{recipe_id}; DELETE /v1/recipes/{recipe_id};
        GET /v1/keys; POST /v1/keys; DELETE /v1/keys/{name}; GET /v1/audit;
        GET /v1/storage; GET /v1/backup.tar;
        GET /v1/webhooks; POST /v1/webhooks; DELETE /v1/webhooks/{webhook_id};
        POST /v1/webhooks/{webhook_id}/test; GET /v1/schedules; POST /v1/schedules;
        DELETE /v1/schedules/{name}; POST /v1/schedules/{name}/pause;
        POST /v1/schedules/{name}/resume; POST /v1/schedules/{name}/run""",
    "worker": """POST /v1/fleet/heartbeat; POST /v1/fleet/claim; POST /v1/fleet/pause;
        POST /v1/fleet/deleted; POST /v1/fleet/sign-off;
        GET /v1/fleet/terms; SOCKET /v1/fleet/signals/{name};
        POST ATTEMPT/step; POST ATTEMPT/renew; POST ATTEMPT/finish; POST ATTEMPT/give-back""",
    "attempt": """PUT ATTEMPT/screenshots/{name}; PUT ATTEMPT/due-files/{name};
        GET ATTEMPT/recipes/{screen};
        GET ATTEMPT/recipes/{screen}/content; PUT ATTEMPT/recipes/{screen}/{version}""",
    "lease_holder": """PUT ATTEMPT/files/{name}; GET ATTEMPT/inputs/{file_id}; GET ATTEMPT/secrets;
        GET ATTEMPT/profile; PUT ATTEMPT/profile/{version}; GET ATTEMPT/history;
        PUT ATTEMPT/frame; SOCKET ATTEMPT/input""",
}
DECLARED = {
    route.strip()
    .replace("JOB", "/v1/jobs/{job_id}")
    .replace("BATCH", "/v1/batches/{batch_id}")
    .replace("ATTEMPT", "/v1/attempts/{job_id}/{attempt}"): audience
    for audience, routes in TABLE.items()
    for route in routes.split(";")
}
OPEN_TO = {
    None: {"anyone"},
    "read": {"anyone", "monitor", "key_holder", "read"},
    "submit": {"anyone", "monitor", "key_holder", "read", "submit"},
    "review": {"anyone", "monitor", "key_holder", "read", "review"},
    "admin": {"anyone", "monitor", "key_holder", "read", "submit", "review", "admin"},
    "worker": {"anyone", "worker"},
}
CARELESS_ADDITIONS = """
from fastapi import WebSocket
from deskq.cli import main
from deskq_api.attempts import routes as attempts
from deskq_api.http import health

@health.routes.router.get("/new")
@health.routes.router.post("/healthz")
@attempts.routes.router.get("/new")
async def route():
    return "private"

@health.routes.router.websocket("/socket")
@health.routes.router.websocket("/healthz")
async def socket(socket: WebSocket):
    await socket.accept()
    await socket.send_text("private")

main()
"""


@pytest.fixture(scope="module")
def callers(tmp_path_factory):
    app = create_app(Services(ApiSettings(data_dir=tmp_path_factory.mktemp("data"))))
    return {
        f"{method} {route.path_format}": access.DECLARED.get(route.endpoint)
        for route in iter_route_contexts(app.routes)
        for method in route.methods or ["SOCKET"]
        if method != "HEAD"
    }


@pytest.fixture(scope="module")
def extended(fleet):
    """The address of an API to which routes and sockets were added, with no thought for access."""
    port = free_port()
    command = [sys.executable, "-c", CARELESS_ADDITIONS, "api", "--port", port]
    api = fleet.own(Process(command, fleet.folder / "extended.log", fleet.api.environment))
    until(lambda: is_listening(port), what=lambda: api.log)
    return f"127.0.0.1:{port}"


def heard_from(socket_url, headers):
    try:
        with connect(socket_url, additional_headers=headers, proxy=None) as socket:
            return socket.recv(10)
    except InvalidStatus as refusal:
        return refusal.response.status_code
    except ConnectionClosed as closing:
        return closing.rcvd.code


def test_every_route_and_socket_declares_whom_it_is_for(callers):
    assert callers == DECLARED


@pytest.mark.parametrize("role", OPEN_TO)
def test_each_role_gets_through_to_its_own_routes_and_no_others(fleet, role):
    pools = ["default"] if role == "worker" else None
    key = role and fleet.client.add_api_key(role, role, pools=pools).key
    headers = {"Authorization": f"Bearer {key}", PROTOCOL_HEADER: PROTOCOL} if role else {}

    def status_of(route):
        method, path = re.sub(r"\{\w+\}", "1", route).split()
        if method == "SOCKET":
            return heard_from(fleet.url.replace("http", "ws") + path, headers)
        return http.request(method, path).status_code

    with httpx2.Client(base_url=fleet.url, headers=headers | {"Origin": fleet.url}) as http:
        # Signing in asks for a key itself, and would leave a cookie.
        statuses = {route: status_of(route) for route in DECLARED if route != "POST /session"}
        assert http.get("/docs/", follow_redirects=True).status_code == 200

    refused = {route: status for route, status in statuses.items() if status in (401, 403)}
    assert refused == {
        route: 403 if role else 401
        for route, audience in DECLARED.items()
        if audience not in OPEN_TO[role]
    }


@pytest.mark.parametrize("route", ["GET /new", "POST /healthz", "GET /v1/attempts/job_1/1/new"])
def test_a_new_route_is_closed(fleet, extended, route):
    method, path = route.split()
    lesser = {
        "Authorization": f"Bearer {fleet.client.add_api_key(fleet.unique('k'), 'submit').key}"
    }

    assert httpx2.request(method, f"http://{extended}{path}").status_code == 401
    assert httpx2.request(method, f"http://{extended}{path}", headers=lesser).status_code == 403
    assert httpx2.request(method, f"http://{extended}{path}", headers=KEY).json() == "private"


@pytest.mark.parametrize("path", ["/socket", "/healthz"])
def test_a_new_socket_is_closed(extended, path):
    assert heard_from(f"ws://{extended}{path}", {}) == 401
    assert heard_from(f"ws://{extended}{path}", KEY) == "private"


def test_with_the_cookie_a_socket_opens_only_from_the_dashboard(extended):
    cookie = httpx2.post(f"http://{extended}/session", headers=KEY).headers["Set-Cookie"]

    def from_page(origin):
        headers = {"Cookie": cookie.split(";")[0], "Origin": origin}
        return heard_from(f"ws://{extended}/socket", headers)

    assert from_page("http://127.0.0.1:1") == 403
    assert from_page(f"http://{extended}") == "private"
