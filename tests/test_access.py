"""Routes and sockets are closed unless they declare otherwise."""

import sys

import httpx2
import pytest
from fastapi.routing import iter_route_contexts
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from deskq_api.access import caller_of
from deskq_api.app import create_app
from deskq_api.services import Services
from deskq_api.settings import ApiSettings
from tests.support.fleet import API_KEY
from tests.support.processes import Process, free_port, is_listening, until

KEY = {"Authorization": f"Bearer {API_KEY}"}
# Every route that is not for users. Think twice before you add to this.
DECLARED = {
    "GET /": "anyone",
    "GET /dashboard/{name}": "anyone",
    "GET /docs": "anyone",
    "GET /docs/oauth2-redirect": "anyone",
    "GET /openapi.json": "anyone",
    "GET /healthz": "anyone",
    "GET /readyz": "anyone",
    "GET /metrics": "anyone",
    "GET /session": "anyone",
    "POST /session": "anyone",
    "DELETE /session": "anyone",
    "POST /session/links": "key_holder",
    "PUT /v1/attempts/{job_id}/{attempt}/screenshots/{name}": "attempt",
    "PUT /v1/attempts/{job_id}/{attempt}/files/{name}": "lease_holder",
    "GET /v1/attempts/{job_id}/{attempt}/inputs/{file_id}": "lease_holder",
    "GET /v1/attempts/{job_id}/{attempt}/secrets": "lease_holder",
    "GET /v1/attempts/{job_id}/{attempt}/recipes/{screen}": "attempt",
    "GET /v1/attempts/{job_id}/{attempt}/recipes/{screen}/content": "attempt",
    "PUT /v1/attempts/{job_id}/{attempt}/recipes/{screen}/{version}": "attempt",
}
CARELESS_ADDITIONS = """
from fastapi import WebSocket
from deskq.cli import main
from deskq_api.routes import attempts, health

@health.router.get("/new")
@health.router.post("/healthz")
@attempts.router.get("/new")
async def route():
    return "private"

@health.router.websocket("/socket")
@health.router.websocket("/healthz")
async def socket(socket: WebSocket):
    await socket.accept()
    await socket.send_text("private")

main()
"""


@pytest.fixture(scope="module")
def callers(tmp_path_factory):
    app = create_app(Services(ApiSettings(data_dir=tmp_path_factory.mktemp("data"))))
    return {
        f"{method} {route.path_format}": caller_of(route)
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


def test_only_the_listed_routes_are_for_others_than_users(callers):
    assert {route: caller for route, caller in callers.items() if caller != "user"} == DECLARED


def test_a_stranger_gets_through_to_the_open_routes_and_no_others(fleet, callers):
    with httpx2.Client(base_url=fleet.url) as stranger:
        let_in = {
            route
            for route in callers
            if stranger.request(*route.replace("SOCKET", "GET").split()).status_code != 401
        }
        assert stranger.get("/docs/", follow_redirects=True).status_code == 200

    open_routes = {route for route, caller in DECLARED.items() if caller == "anyone"}
    assert let_in == open_routes - {"POST /session"}  # which asks for a key or a link itself


@pytest.mark.parametrize("route", ["GET /new", "POST /healthz", "GET /v1/attempts/job_1/1/new"])
def test_a_new_route_is_closed(extended, route):
    method, path = route.split()

    assert httpx2.request(method, f"http://{extended}{path}").status_code == 401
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
