"""What an attempt's token opens, once the job has gone on to the next attempt."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import pytest

from deskq_store.database import key
from tests.support.fleet import API_KEY, Fleet
from tests.support.model.script import HANG, click
from tests.support.processes import until


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    with Fleet(tmp_path_factory.mktemp("fleet"), DESKQ_LEASE_SECONDS=3) as fleet:
        yield fleet


@dataclass
class Attempt:
    fleet: Fleet
    job_id: str
    number: int

    @property
    def token(self):
        return self.fleet.redis.client.hget(key("job", self.job_id), f"upload_token:{self.number}")

    def request(self, method, path, content=None, token=None):
        url = f"/v1/attempts/{self.job_id}/{self.number}/{path}"
        headers = {"Authorization": f"Bearer {token or self.token}"}
        return self.fleet.http.request(method, url, content=content, headers=headers)


@dataclass
class Scene:
    foreign: Attempt
    stale: Attempt
    current: Attempt
    routes: list[tuple[str, str]]


@pytest.fixture(scope="module")
def scene(fleet):
    """A job whose second attempt waits for approval of step 1. The first began to upload a file
    while it held the job, and finished only after the second had stored its own."""
    desk, other = fleet.desk(), fleet.desk()
    file_id = fleet.client.upload(b"input")
    fields = {"secrets": {"PIN": "2024"}, "files": {"in.txt": file_id}, "approval": "each"}
    foreign, job = other.waiting(click(), **fields), desk.submit(HANG, click(), **fields)
    stale, current = Attempt(fleet, job.id, 1), Attempt(fleet, job.id, 2)
    until(lambda: fleet.model.requests[job.task])
    overtaken = threading.Event()

    def slowly():
        yield b"stale"
        overtaken.wait(60)

    with ThreadPoolExecutor() as pool:
        late = pool.submit(stale.request, "PUT", "files/out.txt", slowly())
        desk.kill()
        desk.start()
        assert fleet.client.wait(job, 60).attempt == 2
        assert current.request("PUT", "files/out.txt", b"current").status_code == 204
        overtaken.set()
        assert late.result().status_code == 204
    routes = [("GET", "secrets"), ("GET", f"inputs/{file_id}"), ("PUT", "files/other.txt")]
    return Scene(Attempt(fleet, foreign.id, 1), stale, current, routes)


def test_a_late_screenshot_does_not_replace_the_one_that_an_approver_sees(fleet, scene):
    job = fleet.client.get(scene.current.job_id)
    seen = until(lambda: fleet.http.get(f"{job.pending.screenshot}?optional=1").content)

    for name in (job.pending.step, "last"):
        assert scene.stale.request("PUT", f"screenshots/{name}", b"stale").status_code == 204

    assert seen.startswith(b"\x89PNG")
    assert fleet.http.get(job.pending.screenshot).content == seen
    assert fleet.http.get(f"/v1/jobs/{job.id}/screenshot").status_code == 404


def test_a_late_file_does_not_replace_the_next_attempts(fleet, scene):
    assert fleet.client.download(scene.current.job_id, "out.txt") == b"current"


def test_the_holder_gets_its_secrets_and_only_its_own_inputs(fleet, scene):
    assert all(scene.current.request(*route).is_success for route in scene.routes)
    assert scene.current.request("GET", "secrets").json() == {"PIN": "2024"}
    assert scene.current.request("GET", f"inputs/{fleet.client.upload(b'')}").status_code == 404


def test_a_stale_token_opens_no_secret_input_or_file(scene):
    assert {scene.stale.request(*route).status_code for route in scene.routes} == {401}


def test_an_attempts_routes_take_no_token_but_its_own(scene):
    routes = [*scene.routes, ("PUT", "screenshots/1")]
    for attempt, other in ((scene.current, scene.stale), (scene.stale, scene.current)):
        for token in (other.token, scene.foreign.token, API_KEY):
            assert {attempt.request(*route, token=token).status_code for route in routes} == {401}


def test_a_token_is_no_key(fleet, scene):
    headers = {"Authorization": f"Bearer {scene.current.token}"}

    assert fleet.http.get(f"/v1/jobs/{scene.current.job_id}", headers=headers).status_code == 401


def test_a_token_opens_no_secret_once_its_job_has_ended(fleet, scene):
    assert scene.foreign.request("GET", "secrets").is_success

    fleet.client.wait(fleet.client.cancel(scene.foreign.job_id), 30)

    assert {scene.foreign.request(*route).status_code for route in scene.routes} == {401}
