"""Batches: accepted whole, braked, retried and reported."""

import asyncio
import csv
import io
import itertools
import json
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from deskq import ApiError, AsyncClient, BatchPaused, DeskqError
from tests.support.fleet import API_KEY
from tests.support.model.script import HANG, call, click, done
from tests.support.processes import until

GIVE_UP = call("done", summary="The login has expired.", success=False)


@pytest.fixture(scope="module")
def _desk(fleet):
    return fleet.desk("--pool", "shared")


@pytest.fixture(scope="module")
def other(fleet):
    return fleet.desk("--pool", "shared")


def nonzero(batch):
    return {status: jobs for status, jobs in batch.counts.items() if jobs}


def test_row_values_go_in_as_plain_text_and_once(fleet):
    rows = [{"First name": "{{town}} \\1 $0", "town": "Oslo"}, {"first_name": 7, "Town": True}]

    batch = fleet.client.submit_batch(
        template="Enter {{ first name }} of {{town}} with {{secret.PIN}}",
        rows=rows,
        expect=[{"file": "{{town}}.txt", "contains": "{{first name}}"}],
        secrets={"PIN": "2024"},
        priority=8,
    )

    first, second = fleet.client.jobs(batch=batch)
    assert first.task == "Enter {{town}} \\1 $0 of Oslo with {{secret.PIN}}"
    assert second.task == "Enter 7 of true with {{secret.PIN}}"
    assert second.expect == [{"file": "true.txt", "contains": "7"}]
    assert (first.row, first.position, first.batch, first.priority) == (rows[0], 1, batch.id, 8)
    assert len(batch.counts) == 6 and nonzero(batch) == {"queued": 2}


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({"jobs": [{"task": "a"}, {"task": " "}]}, "job 2: task: must not be blank"),
        ({"jobs": [{"task": "a"}, {"task": "a", "colour": 1}]}, "job 2: colour: unknown field"),
        ({"jobs": [{"task": "a"}, "b"]}, "job 2: must be an object"),
        ({"jobs": []}, "jobs: List should have at least 1 item"),
        ({"template": "a"}, "needs either jobs, or a template and rows"),
        ({"jobs": [{"task": "a"}], "defaults": {"task": "b"}}, "defaults.task: unknown field"),
        ({"template": "{{a}}", "rows": [{"a": 1}, {"b": 1}]}, "row 2: there is no column 'a'"),
        ({"template": "{{a}}", "rows": [{"a": " "}]}, "row 1: 'a' is empty"),
        ({"template": "{{a}}", "rows": [{"a": "\ud800"}]}, "row 1: holds a lone surrogate"),
        ({"template": "{{a}}!", "rows": [{"a": "a" * 20_000}]}, "row 1: its task is longer"),
        ({"template": "{{a}}", "rows": [{"a": "{{secret.PIN}}"}]}, "row 1: a value must not"),
        ({"template": "{{a}}{{b}}", "rows": [{"a": "{{sec", "b": "ret.P}}"}]}, "a value must not"),
        (
            {"template": "a", "rows": [{"a": "../x"}], "defaults": {"expect": [{"file": "{{a}}"}]}},
            "row 1: expect.0.file: must be a relative path",
        ),
        (
            {"jobs": [{"task": "a"}, {"task": "a", "files": {"a": "file_" + "0" * 20}}]},
            "there is no file with the id",
        ),
    ],
)
def test_one_bad_row_refuses_the_whole_batch_and_is_named(fleet, body, message):
    jobs_before = fleet.redis.client.zcard("deskq:jobs")

    response = fleet.http.post(
        "/v1/batches", content=json.dumps(body), headers={"Content-Type": "application/json"}
    )

    assert response.status_code == 422
    assert message in response.json()["error"]["message"]
    assert fleet.redis.client.zcard("deskq:jobs") == jobs_before


def test_a_large_batch_is_idempotent_listed_in_order_and_cancelled_whole(fleet):
    def submit(template):
        rows = ({"n": n} for n in range(2_600))
        return fleet.client.submit_batch(template=template, rows=rows, idempotency_key="large")

    with ThreadPoolExecutor(4) as pool:
        (batch_id,) = {batch.id for batch in pool.map(submit, ["Row {{n}}"] * 4)}

    assert [job.task for job in fleet.client.jobs(batch=batch_id)] == [
        f"Row {n}" for n in range(2_600)
    ]
    until(lambda: not fleet.redis.client.keys("deskq:batch:*:staged"))
    with pytest.raises(ApiError, match="used before"):
        submit("Line {{n}}")
    batch = fleet.client.cancel_batch(batch_id)
    assert batch.ended and nonzero(batch) == {"cancelled": 2_600}


@pytest.mark.parametrize("suffix", [":queued", ":tallies", "\x00", "\n", ">"])
def test_an_id_that_is_no_batchs_is_not_found(fleet, suffix):
    batch = fleet.client.submit_batch(["a"])

    with pytest.raises(ApiError, match="There is no batch"):
        list(fleet.client.jobs(batch=batch.id + suffix))


def test_any_iterable_will_do_but_not_one_without_an_end(fleet):
    cursor = sqlite3.connect(":memory:").execute("select 'a' union select 'b'")

    assert fleet.client.submit_batch(task for (task,) in cursor).total == 2
    with pytest.raises(DeskqError, match="at most 100,000"):
        fleet.client.submit_batch(itertools.repeat("again"))


def test_max_concurrent_holds_with_workers_to_spare(fleet, desk, other):
    tasks = [fleet.model.script(done(delay=0.2)) for _ in range(5)]

    jobs = list(
        fleet.client.results(fleet.client.submit_batch(tasks, pool="shared", max_concurrent=1))
    )

    assert [job.position for job in jobs] == [1, 2, 3, 4, 5]
    assert all(a.finished_at <= b.started_at for a, b in itertools.pairwise(jobs))


def test_results_come_as_they_finish_and_a_dead_pool_holds_back_no_other(fleet, desk, other):
    slow = fleet.model.script(HANG)
    jobs = [*[{"task": "Never", "pool": "dead"}] * 40, {"task": slow}, {"task": "Quick"}]
    batch = fleet.client.submit_batch(jobs, pool="shared")

    results = fleet.client.results(batch)

    assert next(results).task == "Quick"
    fleet.client.cancel_batch(batch)
    assert [job.status for job in results] == ["cancelled"] * 41


def test_failures_in_a_row_pause_a_batch_and_nobody_hangs_on_it(fleet, desk):
    fine, bad = done(), GIVE_UP
    tasks = [fleet.model.script(reply) for reply in (bad, fine, bad, bad, fine, fine)]
    batch, seen = fleet.client.submit_batch(tasks, pool=desk.name, pause_after_failures=2), []

    with pytest.raises(BatchPaused, match="2 jobs failed in a row, the last as gave_up") as pause:
        seen.extend(job.position for job in fleet.client.results(batch))

    assert seen == [1, 2, 3, 4]
    assert nonzero(pause.value.batch) == {"queued": 2, "completed": 1, "failed": 3}
    assert pause.value.batch.errors == {"gave_up": 3}
    waiting = next(fleet.client.jobs(batch=batch, status="queued"))
    assert "batch is paused" in until(lambda: fleet.client.get(waiting).hint)
    assert desk.run(done("Other work goes on.")).ending == "completed"
    assert fleet.cli("resume", batch.id).returncode == 0
    batch = fleet.client.wait_batch(batch, 30)
    assert (batch.counts["completed"], batch.usage.requests, batch.paused) == (3, 6, False)


def test_a_retry_leaves_out_jobs_that_acted_unless_asked(fleet, desk):
    scripts = [[done()], [GIVE_UP, done("Now.")], [click(), GIVE_UP, GIVE_UP, done("Late.")]]
    tasks = [fleet.model.script(*replies) for replies in scripts]
    batch = fleet.client.wait_batch(fleet.client.submit_batch(tasks, pool=desk.name))

    batch = fleet.client.wait_batch(fleet.client.retry_batch(batch))

    jobs = list(fleet.client.jobs(batch=batch))
    assert [job.status for job in jobs] == ["completed", "completed", "failed"]
    assert [bool(job.retry_of) for job in jobs] == [False, True, False]
    assert (nonzero(batch), batch.errors) == ({"completed": 2, "failed": 1}, {"gave_up": 1})
    for _ in range(2):  # the repeat of a request must not retry the retry
        fleet.http.post(
            f"/v1/batches/{batch.id}/retry",
            json={"include_acted": True},
            headers={"Idempotency-Key": "once"},
        )
        fleet.client.wait_batch(batch)
    assert len(fleet.model.requests[tasks[2]]) == 3
    assert sorted(job.position for job in fleet.client.results(batch)) == [1, 2, 3]


def test_a_retrys_model_is_told_what_the_first_try_did(fleet, desk):
    task = fleet.model.script(call("type_text", text="Globex"), GIVE_UP, GIVE_UP, done())
    batch = fleet.client.wait_batch(fleet.client.submit_batch([task], pool=desk.name))

    for _ in range(2):
        batch = fleet.client.wait_batch(fleet.client.retry_batch(batch, include_acted=True))

    first, *_, last = ("\n".join(request.texts) for request in fleet.model.requests[task])
    assert nonzero(batch) == {"completed": 1}
    assert "Globex" in last and "Globex" not in first


def test_results_include_a_retry_that_was_made_on_reading_the_last_one(fleet, desk):
    batch = fleet.client.submit_batch([fleet.model.script(GIVE_UP, done("Now."))], pool=desk.name)
    statuses = []

    for job in fleet.client.results(batch):
        statuses.append(job.status)
        if job.error:
            fleet.client.wait(fleet.client.retry(job))

    assert statuses == ["failed", "completed"]


def test_the_clients_ride_out_a_restart_of_the_api(fleet, desk):
    async def submit_and_collect():
        async with AsyncClient(fleet.url, API_KEY) as client:
            batch = await client.submit_batch(["One", "Two"], pool=desk.name)
            return [job.status async for job in client.results(batch)]

    is_back = threading.Event()
    with ThreadPoolExecutor() as pool:
        fleet.api.kill()
        statuses = pool.submit(asyncio.run, submit_and_collect())
        fleet.api.start()
        assert statuses.result() == ["completed"] * 2

        job = desk.submit(lambda _: is_back.wait() and done())
        waiting = pool.submit(fleet.client.wait, job)
        until(lambda: fleet.model.requests[job.task])
        fleet.restart_api()
        is_back.set()
        assert waiting.result().status == "completed"


def test_the_command_line_goes_from_a_file_to_results_that_hold_no_formula(fleet, desk):
    (fleet.folder / "in.csv").write_text("id;status;@note\n00420;=1+1;-5\n2;ok;\t+x\n")
    ending = call("done", summary="=HYPERLINK()", success=True, output='{"total": -1.5, "n": "@a"}')
    fleet.model.script(ending, task="Enter 00420")
    fleet.model.script(GIVE_UP, task="Enter 2")
    options = "--template", "Enter {{ID}}", "--pool", desk.name, "--field", "output_schema={}"

    result = fleet.cli("submit", "--file", "in.csv", *options, "--wait", "--json")

    batch_id = json.loads(result.stdout)["id"]
    assert result.returncode == 1 and "1 failed" in result.stderr
    first, second = csv.DictReader(io.StringIO(fleet.cli("results", batch_id).stdout))
    assert list(first.items())[:8] == [
        *[("id", "00420"), ("row.status", "'=1+1"), ("'@note", "-5"), ("task", "Enter 00420")],
        *[("status", "completed"), ("answer", "'=HYPERLINK()")],
        *[("output.total", "-1.5"), ("output.n", "'@a")],
    ]
    assert (second["'@note"], second["error_code"], second["requests"]) == ("'\t+x", "gave_up", "1")
    lines = fleet.cli("results", batch_id, "--format", "jsonl").stdout.splitlines()
    fleet.cli("results", batch_id, "--output", "out.jsonl")
    assert (fleet.folder / "out.jsonl").read_text().splitlines() == lines
    assert [json.loads(line)["row"]["status"] for line in lines] == ["=1+1", "ok"]


def test_the_command_line_reports_a_pause_instead_of_waiting_for_ever(fleet, desk):
    (fleet.folder / "tasks.txt").write_text(f"{fleet.model.script(GIVE_UP)}\n" * 7)

    result = fleet.cli(
        "submit", "--file", "tasks.txt", "--keep", "duplicates", "--pool", desk.name, "--wait"
    )

    assert result.returncode == 1
    assert "5 jobs failed in a row" in result.stdout and "deskq resume batch_" in result.stdout


def test_a_refusal_names_the_files_own_line(fleet):
    (fleet.folder / "jobs.jsonl").write_text('{"task": "a"}\n\n{"task": "b", "priority": 11}\n')

    assert "line 3: priority" in fleet.cli("submit", "--file", "jobs.jsonl").stderr
