"""Limits, a Redis in trouble, and the removal of what is old."""

import signal
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
import schemathesis
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.bucket import bucket_in
from tests.support.fleet import API_KEY, Fleet
from tests.support.model.script import click, done
from tests.support.processes import until

JSON = {"Content-Type": "application/json"}
# A header and an end, with no pixels between.
EMPTY_PNG = b"data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAAAElFTkSuQmCC"
LASTING_KEYS = (
    *(f"deskq:{name}" for name in ("audit", "format", "migrations", "sequence", "sweep", "totals")),
    *(f"deskq:{name}" for name in ("worker", "listeners")),  # these go with their workers
    *(f"deskq:{name}" for name in ("journal", "keyring")),
    "_kombu.binding",
)


def nested(depth):
    return b'{"task": "a", "metadata": ' + b'{"a": ' * depth + b"1" + b"}" * (depth + 1)


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        (b'{"task": "' + b"a" * 20_001 + b'"}', 422, "task: String should have at most 20000"),
        (b'{"task": "a", "max_steps": 1001}', 422, "max_steps: Input should be less"),
        (b'{"task": "a", "max_steps": ' + b"9" * 9000 + b"}", 422, "body: is not valid JSON"),
        (nested(33), 422, "metadata: is nested more than 32 levels"),
        (nested(50_000), 422, "body: is nested more than 32 levels"),
        (b'{"task": "a", "metadata": {"a": "' + b"a" * 17_000 + b'"}}', 422, "metadata: is larger"),
        (b'{"task": "a", "images": ["' + EMPTY_PNG + b'"]}', 422, "images: one is no readable"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_input_past_a_limit_is_refused(fleet, body, status, message):
    response = fleet.http.post("/v1/jobs", content=body, headers=JSON)

    assert response.status_code == status
    assert message in response.json()["error"]["message"]


@pytest.mark.parametrize(
    "rest",
    [
        b"Content-Length: 9000000000\r\n\r\n",
        b"Transfer-Encoding: chunked\r\n\r\nFFFFFFF\r\n" + b" " * (20 * 2**20 + 1),
    ],
    ids=["declared", "chunked"],
)
def test_an_oversized_body_is_refused_before_it_has_been_sent(fleet, rest):
    head = f"POST /v1/jobs HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer {API_KEY}\r\n".encode()
    with socket.create_connection(("127.0.0.1", fleet.port), timeout=20) as connection:
        connection.sendall(head + rest)

        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_one_idempotency_key_makes_one_job_however_often_it_is_sent(fleet):
    def submit(task):
        return fleet.http.post("/v1/jobs", json={"task": task}, headers={"Idempotency-Key": "once"})

    with ThreadPoolExecutor(16) as pool:
        responses = list(pool.map(submit, ["Pay once"] * 48))

    assert len({response.json()["id"] for response in responses}) == 1
    assert sum(job.task == "Pay once" for job in fleet.client.jobs()) == 1
    assert submit("Pay another").status_code == 409


def test_a_full_queue_is_a_429(tmp_path):
    with Fleet(tmp_path, DESKQ_MAX_QUEUED=2) as fleet:
        responses = [fleet.http.post("/v1/jobs", json={"task": "a"}) for _ in range(3)]

        assert [response.status_code for response in responses] == [202, 202, 429]


@pytest.mark.parametrize("trouble", ["down", "hung", "full"])
def test_a_redis_in_trouble_is_a_503_and_the_same_key_later_makes_one_job(fleet, trouble):
    redis = fleet.redis
    strike, mend = {
        "down": (redis.kill, redis.start),
        "hung": (lambda: redis.send(signal.SIGSTOP), lambda: redis.send(signal.SIGCONT)),
        "full": [lambda size=size: redis.client.config_set("maxmemory", size) for size in (1, 0)],
    }[trouble]

    def submit(_=None):
        key = {"Idempotency-Key": trouble}
        return fleet.http.post("/v1/jobs", json={"task": trouble}, headers=key)

    strike()
    try:
        with ThreadPoolExecutor(20) as pool:
            refusals = list(pool.map(submit, range(20)))
        assert fleet.http.get("/healthz").status_code == 200
    finally:
        mend()

    assert {(each.status_code, each.json()["error"]["code"]) for each in refusals} == {
        (503, "unavailable")
    }
    until(lambda: submit().status_code == 202)
    assert sum(job.task == trouble for job in fleet.client.jobs()) == 1


def test_no_generated_request_gets_a_5xx(fleet):
    schema = schemathesis.openapi.from_url(f"{fleet.url}/openapi.json")
    modes = list(schemathesis.GenerationMode)
    operations = [result.ok() for result in schema.get_all_operations()]
    assert len(operations) > 10
    for operation in operations:

        @settings(max_examples=25)
        @given(st.one_of([operation.as_strategy(generation_mode=mode) for mode in modes]))
        def is_answered(case):
            response = case.call(headers={"Authorization": f"Bearer {API_KEY}"})
            assert response.status_code < 500, response.text

        is_answered()


@pytest.fixture(params=["folder", "s3"])
def blobs(request, tmp_path):
    """Settings for a blob store, and a function that lists what is in it."""
    if request.param == "folder":
        yield {}, lambda: list(tmp_path.glob("api-data/blobs/**/*"))
        return
    with bucket_in(tmp_path) as settings_and_lister:
        yield settings_and_lister


def test_an_ended_job_is_kept_for_a_time_and_then_removed_whole(tmp_path, blobs):
    settings, stored = blobs
    with Fleet(tmp_path, **settings) as fleet:
        desk, files = fleet.desk(), {"a.txt": fleet.client.upload(b"a")}
        job = desk.run(click(), done(), idempotency_key="key", files=files, collect=["*"]).job
        fleet.client.upload(b"never used")
        fleet.client.wait_batch(fleet.client.submit_batch(["Fails"], expires_in_seconds=1))
        batch = fleet.client.submit_batch(["a"] * 300, files=files, idempotency_key="batch")
        fleet.client.cancel_batch(batch)
        fleet.client.cancel(fleet.client.retry(next(fleet.client.jobs(batch=batch))))
        until(lambda: fleet.http.get(f"/v1/jobs/{job.id}/screenshot").is_success)
        assert fleet.client.screenshot(job, 1).startswith(b"\x89PNG")
        assert stored()

        fleet.api.environment["DESKQ_KEEP_SECONDS"] = "1"
        fleet.restart_api()

        def leftover_keys():
            return [
                key for key in fleet.redis.client.scan_iter() if not key.startswith(LASTING_KEYS)
            ]

        until(lambda: not leftover_keys(), what=leftover_keys)
        assert fleet.http.get(f"/v1/jobs/{job.id}").status_code == 404
        assert not [each for each in stored() if "journal" not in str(each)]
