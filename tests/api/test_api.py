"""The HTTP API, with no worker."""

import asyncio
import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest

from deskq import ApiError, AsyncClient
from deskq.client.fields import JobFields
from deskq_schemas.job import JobOptions

JSON = {"Content-Type": "application/json"}
PIN = {"secrets": {"PIN": "2024"}}
NO_TAN = "names the secret 'TAN', which was not given"


def test_a_submitted_job_comes_back_whole_with_nulls_for_what_it_lacks(fleet):
    metadata = {"big": 2**70, "empty": [], "nested": {"none": None, "text": "東京 \x00"}}

    response = fleet.http.post("/v1/jobs", json={"task": "Grüße", "metadata": metadata})

    job = response.json()
    assert response.status_code == 202
    assert job == fleet.http.get(f"/v1/jobs/{job['id']}").json()
    assert (job["task"], job["metadata"], job["status"]) == ("Grüße", metadata, "queued")
    assert (job["priority"], job["max_steps"], job["timeout_seconds"]) == (5, 20, 900)
    assert [job[name] for name in ("answer", "error", "worker", "finished_at")] == [None] * 4
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", job["created_at"])
    assert job["hint"] == "No live worker serves the pool default."


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (b'{"task": " \\n"}', "task: must not be blank"),
        (b"{}", "task: Field required"),
        (b'{"task": "a", "max_step": 3}', "max_step: unknown field"),
        (b'{"task": "a", "max_steps": "3"}', "max_steps: Input should be a valid integer"),
        (b'{"task": 7}', "task: Input should be a valid string"),
        (b'{"task": "a\\ud800"}', "task: holds a lone surrogate"),
        (b'{"task": "a", "metadata": {"\\udfff": 1}}', "metadata: holds a lone surrogate"),
        (b'{"task": "a", "metadata": {"n": NaN}}', "metadata: holds a number that is not finite"),
        (b'{"task": "a", "\\ud800": 1}', "unicode"),
        (b'{"task": "a", "launch": ["rm -rf /"]}', "launch.0: must be an app's name or an http"),
        (b'{"task": "a", "launch": ["file:///etc"]}', "launch.0: must be an app's name"),
        (b'{"task": "a", "launch": ["--flag"]}', "launch.0: must be an app's name"),
        (b'{"task": "a", "collect": ["../*"]}', "collect.0: must be a relative path"),
        (b'{"task": "a", "pool": "a\\n"}', "pool: String should match"),
        (b'{"task": "a"', "body: is not valid JSON"),
        (b'{"task": "\xff"}', "body: is not valid JSON"),
        (b"[]", "body: Input should be"),
    ],
)
def test_bad_input_gets_one_clear_message(fleet, body, message):
    response = fleet.http.post("/v1/jobs", content=body, headers=JSON)

    assert (response.status_code, response.json()["error"]["code"]) == (422, "invalid_request")
    assert message in response.json()["error"]["message"]
    assert "Traceback" not in fleet.api.log


@pytest.mark.parametrize(
    ("path", "body", "place"),
    [
        ("jobs", {"task": "{{secret.PIN}} {{ secret.TAN }}", **PIN}, "task"),
        ("jobs", {"task": "a", "instructions": "{{secret.TAN}}"}, "instructions"),
        ("batches", {"template": "{{secret.TAN}}", "rows": [{}], "defaults": PIN}, "template"),
        (
            "batches",
            {"jobs": [{"task": "{{secret.PIN}}"}, {"task": "{{secret.TAN}}"}], "defaults": PIN},
            "job 2: task",
        ),
    ],
)
def test_a_job_that_names_a_secret_it_was_not_given_is_refused(fleet, path, body, place):
    response = fleet.http.post(f"/v1/{path}", json=body)

    assert response.status_code == 422
    assert response.json()["error"]["message"] == f"{place}: {NO_TAN}"


@pytest.mark.parametrize(
    ("arguments", "place"),
    [
        (["{{secret.PIN}} {{secret.TAN}}"], "task"),
        (["a", "--field", 'instructions="{{secret.TAN}}"'], "instructions"),
        (["--file", "jobs.jsonl", "--template", "{{pool}} {{secret.TAN}}"], "template"),
        (["--file", "jobs.jsonl"], "line 2: task"),
    ],
)
def test_a_dry_run_finds_a_secret_that_was_not_given(fleet, arguments, place):
    job = {"task": "{{secret.TAN}}", "pool": "a"}
    lines = map(json.dumps, [job | {"secrets": {"TAN": "7"}, "pool": "b"}, job])
    (fleet.folder / "jobs.jsonl").write_text("\n".join(lines))

    result = fleet.cli("submit", "--dry-run", "--secret", "PIN", *arguments, PIN=2024)

    assert (result.returncode, result.stdout) == (1, "")
    assert f"{place}: {NO_TAN}" in result.stderr


def test_a_form_is_told_to_be_json(fleet):
    response = fleet.http.post("/v1/jobs", data={"task": "a"})

    assert "Content-Type: application/json" in response.json()["error"]["message"]


@pytest.mark.parametrize("method", ["get", "cancel", "retry", "steps", "screenshot"])
@pytest.mark.parametrize("job_id", ["job_nope", "..", ""])
def test_an_unknown_id_is_a_404(fleet, method, job_id):
    with pytest.raises(ApiError, match="There is no job with the id") as refusal:
        getattr(fleet.client, method)(job_id)

    assert (refusal.value.status, refusal.value.code) == (404, "not_found")


@pytest.mark.parametrize("header", [None, "Bearer wrong", "Bearer ", "Basic an-older-key"])
def test_every_route_with_job_data_needs_the_key(fleet, header):
    paths = fleet.http.get("/openapi.json").json()["paths"]
    routes = [(verb, path) for path in paths for verb in paths[path] if path.startswith("/v1/")]
    headers = {"Authorization": header.strip()} if header else {}

    with httpx2.Client(base_url=fleet.url, headers=headers) as stranger:
        statuses = {stranger.request(verb, path).status_code for verb, path in routes}
        assert stranger.get("/healthz").status_code == stranger.get("/readyz").status_code == 200

    assert len(routes) >= 12
    assert statuses == {401}


def test_each_of_several_keys_works(fleet):
    assert fleet.http.get("/v1/jobs", headers={"Authorization": "Bearer an-older-key"}).is_success


def test_a_long_poll_is_held_until_the_job_ends(fleet):
    job = fleet.client.submit("Wait")
    with ThreadPoolExecutor() as pool:
        held = pool.submit(fleet.client.get, job, wait=60)
        assert fleet.client.get(job, wait=0.3).status == "queued"
        assert not held.done()

        fleet.client.cancel(job)

        assert held.result(timeout=20).status == "cancelled"


def test_waiting_can_time_out_and_says_why(fleet):
    with pytest.raises(TimeoutError, match=r"still queued\. No live worker"):
        fleet.client.wait(fleet.client.submit("Wait"), timeout=0.1)


def test_the_list_is_paged_newest_first_and_filtered(fleet):
    ids = [fleet.client.submit(f"Task {n}").id for n in range(5)]
    fleet.client.cancel(ids[2])

    first = fleet.http.get("/v1/jobs?status=queued&limit=2").json()
    second = fleet.http.get(f"/v1/jobs?status=queued&limit=2&cursor={first['next_cursor']}").json()

    assert [job["id"] for job in first["items"] + second["items"]] == [ids[n] for n in (4, 3, 1, 0)]


@pytest.mark.parametrize(
    ("arguments", "settings", "message"),
    [
        (["submit", " "], {}, "task: must not be blank"),
        (["submit", "a\udcff"], {}, "task: holds a lone surrogate"),
        (["submit", "a", "--field", "colour=1"], {}, "colour: unknown field"),
        (["submit", "a", "--field", "model=x"], {}, "--field model needs JSON"),
        (["status", "nope"], {}, "There is no job with the id nope."),
        (["jobs"], {"DESKQ_API_KEY": "wrong"}, "Check DESKQ_API_KEY."),
        (["submit", "Enter {{a}}", "--file", "a.csv"], {}, "task as --template"),
        (["submit", "--file", "gone.csv"], {}, "gone.csv: No such file"),
        (["pause", f"job_{'0' * 20}"], {}, "A job can be cancelled"),
        (["results", "batch_1", "--output", "a.ods"], {}, "not .ods"),
        (["jobs"], {"DESKQ_API_KEY": None}, "There is no API key."),
        (["jobs"], {"DESKQ_URL": "localhost"}, "must start with http://"),
    ],
)
def test_the_command_line_gives_one_line_for_a_mistake(fleet, arguments, settings, message):
    result = fleet.cli(*arguments, **settings)

    assert (result.returncode, result.stdout) == (1, "")
    assert message in result.stderr
    assert len(result.stderr.splitlines()) == 1


def test_the_clients_typed_fields_are_the_apis():
    assert set(JobFields.__annotations__) == set(JobOptions.model_fields)


def test_importing_the_client_loads_none_of_the_heavy_libraries():
    code = "import deskq, json, sys; print(json.dumps(list(sys.modules)))"

    loaded = set(json.loads(subprocess.check_output([sys.executable, "-c", code])))

    assert "deskq.client" in loaded
    assert not loaded & {"celery", "redis", "openai", "fastapi", "pyautogui", "numpy", "PIL"}


def test_the_client_waits_for_as_long_as_it_is_asked_to(monkeypatch):
    pauses, replies = [], iter([("3", 503), ("", 502), ("", 200)])

    async def answer(*_, **__):
        seconds, status = next(replies)
        request = httpx2.Request("GET", "http://127.0.0.1:1")
        return httpx2.Response(
            status, headers={"Retry-After": seconds}, json={"items": []}, request=request
        )

    async def sleep(seconds):
        pauses.append(seconds)

    monkeypatch.setattr(httpx2.AsyncClient, "request", answer)
    monkeypatch.setattr(asyncio, "sleep", sleep)

    assert asyncio.run(AsyncClient("http://127.0.0.1:1", "key").workers()) == []
    assert [int(pause) for pause in pauses] == [3, 0] and pauses[0] > 3
