"""A fleet of the last release, whose API is replaced by today's while work is under way."""

from types import SimpleNamespace

import pytest

from tests.support.fleet import Fleet
from tests.support.model.script import call, click, done
from tests.support.processes import until
from tests.support.release import build_release

PIN = "4711-pin"
TYPES_THE_PIN = call("type_text", text="{{secret.PIN}}"), done("Typed.")
ORDER = {"task": "Type {{secret.FORGOTTEN}}", "pool": "nobody"}  # which the release accepted
ONCE = {"json": {"task": "Once", "pool": "nobody"}, "headers": {"Idempotency-Key": "order-1"}}
PROGRAM = """
from deskq import ApiError, Client

client, task, pool = Client(), {task!r}, {pool!r}
files = {{"in.txt": client.upload(b"input")}}
job = client.wait(client.submit(task, pool=pool, approval="each", files=files, collect=["*"]), 60)
client.decide(job, job.pending.step, "approve")
job = client.wait(job, 60)
print(job.status, client.steps(job)[0].decision, client.download(job, "in.txt"))
print(client.screenshot(job, 1)[:4], client.cancel(client.submit("a", pool="nobody")).status)

batch = client.submit_batch(template="Row {{{{n}}}}", rows=[{{"n": 1}}, {{"n": 2}}], pool=pool)
print(*(row.status for row in client.results(batch)), client.wait_batch(batch, 60).total)
print(client.pause_worker(pool).paused, client.resume_worker(pool).paused)
print(all(map(list, (client.jobs(), client.batches(), client.workers()))))
try:
    client.get("job_nope")
except ApiError as refusal:
    print(refusal.code)
"""


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    return build_release(tmp_path_factory)


@pytest.fixture(scope="module")
def fleet(tmp_path_factory, release):
    with Fleet(tmp_path_factory.mktemp("fleet"), api_settings=release.settings) as fleet:
        yield fleet


@pytest.fixture(scope="module", autouse=True)
def before(fleet, release):
    """What the release left behind, and what its API said of that. Today's API then takes over."""
    leaving, staying = (fleet.desk(**release.settings) for _ in range(2))
    client, script = fleet.client, fleet.model.script
    inputs = {"secrets": {"PIN": PIN}, "files": {"in.txt": client.upload(b"in")}, "collect": ["*"]}
    waiting = staying.waiting(click(), done("Clicked."), approval="each")
    ended = leaving.run(*TYPES_THE_PIN, **inputs).job

    def pause_the_batch(_):
        client.pause_batch(next(client.batches()))
        return done("First.")

    script(pause_the_batch, task="Enter 1")
    rows = [{"n": n} for n in (1, 2, 3)]
    batch = client.submit_batch(template="Enter {{n}}", rows=rows, pool=leaving.name)
    assert client.get_batch(batch, wait=60).counts["completed"] == 1
    leaving.stop()
    queued = client.submit(script(*TYPES_THE_PIN), pool="later", **inputs)
    forgetful = fleet.http.post("/v1/jobs", json=ORDER).json()["id"]
    once = fleet.http.post("/v1/jobs", **ONCE).json()["id"]

    job = f"/v1/jobs/{ended.id}"
    records = [job, f"{job}/steps", f"/v1/jobs/{waiting.id}", f"/v1/jobs/{forgetful}"]
    blobs = [f"{job}/{blob}" for blob in ("steps/1/screenshot", "screenshot", "files/in.txt")]
    blobs.append(waiting.pending.screenshot)
    until(lambda: all(fleet.http.get(path).is_success for path in blobs))
    left = SimpleNamespace(
        worker=staying,
        batch_pool=leaving.name,
        waiting=waiting,
        queued=queued,
        once=once,
        batch=batch,
        records={path: fleet.http.get(path).raise_for_status().json() for path in records},
        blobs={path: fleet.http.get(path).content for path in blobs},
        batch_record=fleet.http.get(f"/v1/batches/{batch.id}").json(),
    )
    fleet.upgrade_api()
    left.reread = {path: fleet.http.get(path).json() for path in records}  # before tests go on
    return left


@pytest.fixture(scope="module")
def todays(fleet, before):
    return fleet.desk("--pool", "later", "--pool", before.batch_pool)


def cut_down(new, old):
    """`new` without the fields that have been added since `old`."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {name: cut_down(new[name], old[name]) for name in old if name in new}
    if isinstance(old, list) and isinstance(new, list):
        return [cut_down(*pair) for pair in zip(new, old, strict=True)]
    return new


def test_stored_jobs_steps_and_blobs_read_as_they_did(fleet, before):
    assert cut_down(before.reread, before.records) == before.records
    assert {path: fleet.http.get(path).content for path in before.blobs} == before.blobs


def test_an_idempotency_key_still_names_its_job(fleet, before):
    assert fleet.http.post("/v1/jobs", **ONCE).json()["id"] == before.once


def test_a_queued_job_runs_with_its_secret_and_its_file(fleet, before, todays):
    job = fleet.client.wait(before.queued, 60)

    assert (job.status, job.worker) == ("completed", todays.name)
    assert todays.window.text == PIN
    assert fleet.client.download(job, "in.txt") == b"in"


def test_a_paused_batch_stays_paused_and_goes_on_where_it_was(fleet, before, todays):
    assert todays.run(done("A job that was queued after the rows.")).ending == "completed"
    record = fleet.http.get(f"/v1/batches/{before.batch.id}").json()
    assert cut_down(record, before.batch_record) == before.batch_record

    fleet.client.resume_batch(before.batch)

    assert fleet.client.wait_batch(before.batch, 60).counts["completed"] == 3
    assert [len(fleet.model.requests[f"Enter {n}"]) for n in (1, 2, 3)] == [1, 1, 1]


def test_a_released_worker_finishes_its_job_and_runs_more_beside_todays_api(fleet, before):
    worker, file_id = before.worker, fleet.client.upload(b"in")

    fleet.client.decide(before.waiting, before.waiting.pending.step, "approve")
    run = worker.run(*TYPES_THE_PIN, secrets={"PIN": PIN}, files={"a": file_id}, collect=["*"])

    assert (fleet.client.get(before.waiting).status, run.ending) == ("completed", "completed")
    assert (len(worker.window.clicks), worker.window.text) == (1, PIN)
    assert fleet.client.download(run.job, "a") == b"in"
    for screenshot in ("steps/1/screenshot", "screenshot"):
        until(lambda at=screenshot: fleet.http.get(f"/v1/jobs/{run.job.id}/{at}").is_success)


def test_a_released_worker_keeps_keys_true_and_leaves_jobs_with_a_max_cost(fleet, before):
    limited = before.worker.submit(done(), max_cost=1)

    assert before.worker.run(done(), key="once").ending == "completed"

    assert fleet.http.post("/v1/jobs", json={"task": "a", "key": "once"}).status_code == 409
    assert fleet.client.get(limited).status == "queued"


def test_the_released_client_works_with_todays_api_and_worker(fleet, release, todays):
    task = fleet.model.script(click(), done("Clicked."))

    printed = fleet.python(PROGRAM.format(task=task, pool=todays.name), **release.settings)
    watched = fleet.cli("submit", "Say OK", "--pool", todays.name, "--wait", **release.settings)

    assert printed.splitlines() == [
        "completed approve b'input'",
        r"b'\x89PNG' cancelled",
        "completed completed 2",
        "True False",
        "True",
        "not_found",
    ]
    assert watched.returncode == 0, watched.stderr
