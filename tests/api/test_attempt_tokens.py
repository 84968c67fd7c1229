"""What an attempt's token opens, for how long, and how much it can store."""

import json
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import pytest

from deskq_api.attempts.store import LATE_SECONDS
from deskq_schemas import limits
from tests.support.by_hand import HandAttempt, HandWorker
from tests.support.fleet import API_KEY, Fleet
from tests.support.processes import until
from tests.support.store import step


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    with Fleet(tmp_path_factory.mktemp("fleet"), DESKQ_LEASE_SECONDS=600) as fleet:
        yield fleet


@dataclass
class Scene:
    foreign: HandAttempt
    stale: HandAttempt
    current: HandAttempt
    routes: list[tuple[str, str]]


def attempt_at(fleet, worker=None, **fields):
    worker = worker or HandWorker(fleet)
    fleet.client.submit("A task", pool=worker.name, **fields)
    return worker.claim()


@pytest.fixture(scope="module")
def scene(fleet):
    """A job whose second attempt waits for approval of step 1. The first began to upload a file
    while it held the job, and finished only after the second had stored its own."""
    worker, file_id = HandWorker(fleet), fleet.client.upload(b"input")
    fields = {"secrets": {"PIN": "2024"}, "files": {"in.txt": file_id}, "collect": ["*"]}
    stale, overtaken = attempt_at(fleet, worker, **fields), threading.Event()

    def slowly():
        yield b"stale"
        overtaken.wait(60)

    with ThreadPoolExecutor() as pool:
        late = pool.submit(stale.request, "PUT", "files/out.txt", slowly())
        until(lambda: fleet.redis.client.hget(f"deskq:job:{stale.job_id}", "uploads:1"))
        stale.post("give-back", why="Stopped.")
        current = worker.claim()
        assert current.request("PUT", "files/out.txt", b"current").status_code == 204
        overtaken.set()
        assert late.result().status_code == 204
    current.request("PUT", "screenshots/1", b"seen").raise_for_status()
    current.record(asks="approval").raise_for_status()
    routes = [("GET", "secrets"), ("GET", f"inputs/{file_id}"), ("PUT", "files/other.txt")]
    return Scene(attempt_at(fleet, **fields), stale, current, [*routes, ("GET", "history")])


def test_a_late_screenshot_does_not_replace_the_one_that_an_approver_sees(fleet, scene):
    job = fleet.client.get(scene.current.job_id)

    for name in (job.pending.step, "last"):
        assert scene.stale.request("PUT", f"screenshots/{name}", b"stale").status_code == 204

    assert fleet.http.get(job.pending.screenshot).content == b"seen"
    assert fleet.http.get(f"/v1/jobs/{job.id}/screenshot").status_code == 404


def test_a_late_file_does_not_replace_the_next_attempts(fleet, scene):
    assert fleet.client.download(scene.current.job_id, "out.txt") == b"current"


def test_the_holder_gets_its_secrets_and_only_its_own_inputs(fleet, scene):
    assert all(scene.current.request(*route).is_success for route in scene.routes)
    assert scene.current.request("GET", "secrets").json() == {"PIN": "2024"}
    assert scene.current.request("GET", f"inputs/{fleet.client.upload(b'')}").status_code == 404


def test_a_stale_token_opens_no_secret_input_or_file(scene):
    assert {scene.stale.request(*route).status_code for route in scene.routes} == {403}


def test_an_attempts_routes_take_no_token_but_its_own(fleet, scene):
    routes = [*scene.routes, ("PUT", "screenshots/1")]
    stored = fleet.redis.client.hget(f"deskq:job:{scene.current.job_id}", "token")
    for attempt, other in ((scene.current, scene.stale), (scene.stale, scene.current)):
        for token in (other.token, scene.foreign.token, stored, API_KEY, ""):
            impostor = replace(attempt, token=token)
            assert {impostor.request(*route).status_code for route in routes} == {403}


def test_a_token_is_no_key_and_redis_does_not_hold_it(fleet, scene):
    headers = {"Authorization": f"Bearer {scene.current.token}"}
    stored = b"".join(path.read_bytes() for path in fleet.folder.glob("appendonlydir/*"))

    assert fleet.http.get(f"/v1/jobs/{scene.current.job_id}", headers=headers).status_code == 401
    assert scene.current.job_id.encode() in stored and scene.current.token.encode() not in stored


def test_once_its_job_has_ended_a_token_only_delivers_screenshots_and_then_expires(fleet, scene):
    attempt = scene.foreign
    assert attempt.request("GET", "secrets").is_success

    attempt.post("finish", ending={"status": "completed"}).raise_for_status()

    assert {attempt.request(*route).status_code for route in scene.routes} == {403}
    assert attempt.request("PUT", "screenshots/last").status_code == 204
    fleet.redis.client.hincrby(f"deskq:job:{attempt.job_id}", "left_at:1", -LATE_SECONDS * 1000)
    assert attempt.request("PUT", "screenshots/last").status_code == 403


def test_what_an_attempt_can_store_is_bounded(fleet):
    plain, collecting = attempt_at(fleet), attempt_at(fleet, collect=["*"])
    too_large = bytes(limits.SCREENSHOT_BYTES + 1)

    files = [collecting.request("PUT", f"files/{n}").status_code for n in range(limits.UPLOADS + 1)]

    assert files == [204] * limits.UPLOADS + [403]
    assert plain.request("PUT", "files/a").status_code == 403
    assert [plain.request("PUT", f"screenshots/{n}").status_code for n in (1, 2)] == [204, 403]
    assert plain.request("PUT", "screenshots/1", too_large).status_code == 413
    job = f"deskq:job:{plain.job_id}"
    fleet.redis.client.hset(job, "screenshot_bytes:1", limits.ALL_SCREENSHOTS_BYTES)
    assert plain.request("PUT", "screenshots/1", b"a").status_code == 403
    assert [plain.record(number).status_code for number in (2, 1)] == [403, 200]
    fleet.redis.client.hset(job, "step_bytes", limits.STEP_BYTES)
    assert plain.record(2).status_code == 403


def test_an_attempt_cannot_rewrite_what_the_one_before_it_did(fleet):
    worker = HandWorker(fleet)
    first = attempt_at(fleet, worker, max_attempts=2)
    first.record(acts=True)
    first.post("give-back", why="Stopped.")

    second = worker.claim()

    assert second.record(1, acts=False).status_code == 403
    assert replace(second, number=1).record(2).status_code == 403
    assert fleet.client.get(first.job_id).acted


@pytest.mark.parametrize(
    "report",
    [
        {"usage": {"input_tokens": 10**19}},
        {"model_ms": "inf"},
        {"ending": {"status": "completed", "replay_report": {"requests_saved": "inf"}}},
        {"ending": {"status": "completed", "answer": "\ud800"}},
        {"ending": {"status": "failed", "error": {"code": "novel", "message": ""}}},
    ],
    ids=["huge", "infinite", "infinite in an ending", "a lone surrogate", "an unknown code"],
)
def test_no_report_spoils_what_others_read(fleet, report):
    attempt, body = attempt_at(fleet), json.dumps({"ending": {"status": "completed"}} | report)
    attempt.http.headers["Content-Type"] = "application/json"

    assert attempt.request("POST", "finish", body).status_code == 422

    attempt.post("give-back", why="No.", retries=[{"kind": "novel", "message": ""}])
    replies = [fleet.http.get(path) for path in ("/v1/jobs", "/v1/summary", "/metrics")]
    assert [each.status_code for each in replies] == [200] * 3 and "novel" not in replies[2].text


@pytest.mark.parametrize("host", ["\ud800", "x" * 20_000], ids=["a lone surrogate", "long"])
def test_no_heartbeat_spoils_the_list_of_workers(fleet, host):
    worker = HandWorker(fleet)
    beat = worker.beat.model_dump()
    beat["profile"]["host"] = host
    worker.http.headers["Content-Type"] = "application/json"

    assert worker.http.post("/v1/fleet/heartbeat", content=json.dumps(beat)).status_code == 422
    assert worker.name not in [each.name for each in fleet.client.workers()]


def test_a_lesson_whose_reply_was_lost_is_taken_for_the_same(fleet):
    worker = HandWorker(fleet)
    fleet.client.submit_batch(template="{{a}}", rows=[{"a": 1}], replay="full", pool=worker.name)
    attempt = worker.claim()
    attempt.post("finish", ending={"status": "completed"})
    lesson = b'{"rows": 1, "ready": false, "steps": []}\ncontent'

    first, again = (attempt.request("PUT", "recipes/800x600/1", lesson).text for _ in range(2))

    assert first == again != ""


def test_deleting_a_batch_deletes_the_recipe_that_holds_its_rows(fleet):
    worker, template = HandWorker(fleet), fleet.unique("Pay {{a}}")
    blobs = fleet.folder / "api-data" / "blobs"

    def entered(value, version=None):
        fields = {"template": template, "replay": "full", "pool": worker.name}
        batch = fleet.client.submit_batch(rows=[{"a": value}], **fields)
        (attempt := worker.claim()).post("finish", ending={"status": "completed"})
        if version:
            lesson = b'{"rows": 1, "ready": false, "steps": []}\nSalary-9000'
            assert attempt.request("PUT", f"recipes/800x600/{version}", lesson).text
        return batch

    def recipes():
        return [each.id for each in fleet.client.recipes() if each.template == template]

    of_an_earlier_recipe = entered(1, version=1)
    fleet.client.remove_recipe(*recipes())
    taught, _, only_replayed = entered(2, version=1), entered(3, version=2), entered(4)
    for batch in (of_an_earlier_recipe, only_replayed):
        fleet.client.delete_batch(batch)
    assert recipes()

    fleet.client.delete_batch(taught)

    assert recipes() == []
    until(lambda: subprocess.run(["grep", "-rqs", "Salary-9000", blobs]).returncode)


def test_no_question_spoils_the_list_of_jobs(fleet):
    attempt = attempt_at(fleet)
    attempt.http.headers["Content-Type"] = "application/json"
    question = {"step": step().model_dump(mode="json"), "asks": "question", "message": "a\ud800"}

    assert attempt.request("POST", "step", json.dumps(question)).status_code == 200

    assert next(fleet.client.jobs()).pending.message == "a\ufffd"
