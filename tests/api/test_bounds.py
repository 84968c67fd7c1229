"""Nothing small can stop the API or a worker. The API's peak of memory is checked throughout."""

import asyncio
import shutil
import socket
from contextlib import ExitStack

import httpx2
import openpyxl
import pytest
from openpyxl.styles import PatternFill

from deskq import ApiError
from deskq_api.http.bounds import Crowding
from deskq_api.redis.database import Database
from deskq_api.settings import ApiSettings
from deskq_schemas import limits
from tests.support import abuse
from tests.support.bucket import broken_blobs
from tests.support.fleet import DESKQ, Run
from tests.support.model.script import Message, Raw, ToolCall, call, click, done, say
from tests.support.processes import Process, free_port, is_listening, until
from tests.support.store import Store, step

MIB = 2**20
PEAK = "import resource; print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"


@pytest.fixture(scope="module")
def silent(fleet):
    """Opened first, as they take a while to be closed."""
    sockets = [socket.create_connection((fleet.host, fleet.port), timeout=60) for _ in range(3)]
    sockets[1].sendall(b"GET /healthz HTTP/1.1\r\nHost:")
    sockets[2].sendall(b"POST /session HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\n1")
    return sockets


@pytest.fixture(autouse=True)
def _capped(fleet, silent):
    yield
    assert fleet.api.peak_bytes < 400 * MIB


@pytest.mark.timeout(60)
@pytest.mark.parametrize("case", abuse.REFUSED)
def test_a_request_that_would_stall_the_api_is_refused(fleet, case):
    assert abuse.send(fleet, *abuse.REFUSED[case]).status_code == 422


def test_large_defaults_are_stored_once_and_listed_in_bounded_pages(fleet, desk):
    used = fleet.redis.client.info("memory")["used_memory"]
    task = fleet.model.script(call("type_text", text="{{secret.S7}}!"), done())
    own = {"task": task, "pool": desk.name, "secrets": {"S7": "own"}, "instructions": None}
    jobs = [own, *[{"task": "a"}] * 999]

    batch = fleet.client.submit_batch(jobs, pool="nowhere", **abuse.LARGE_DEFAULTS)

    assert fleet.redis.client.info("memory")["used_memory"] - used < 10 * MIB
    page = fleet.http.get(f"/v1/jobs?batch={batch.id}&limit=1000")
    assert len(page.content) < 3 * MIB and page.json()["next_cursor"]
    first, *rest = fleet.client.jobs(batch=batch)
    assert (Run(fleet, first).job.instructions, desk.window.text) == (None, "own!")
    assert [job.instructions for job in rest] == [abuse.LARGE_DEFAULTS["instructions"]] * 999
    fleet.client.cancel_batch(batch)
    assert len(list(fleet.client.results(batch))) == 1000
    assert fleet.client.retry(rest[0]).metadata == abuse.LARGE_DEFAULTS["metadata"]


def test_a_job_with_the_longest_steps_is_listed_whole_without_being_held(fleet):
    with Store(fleet.redis) as store:
        job = store.submit(pool="wordy")
        wordy = [step(n + 1, note="x" * limits.REPLY_CHARACTERS) for n in range(400)]
        store.fail(store.claim(store.member("wordy", pools=["wordy"])), *wordy)
    peak = fleet.api.peak_bytes

    numbers = [each.number for each in fleet.client.steps(job, after=1)]

    assert numbers == list(range(2, 401))
    assert fleet.api.peak_bytes - peak < 50 * MIB
    fleet.client.delete(job)


def test_a_job_gets_the_secrets_that_its_batch_shares(fleet, desk):
    task = fleet.model.script(call("type_text", text="{{secret.A}}"), done())
    jobs = [{"task": task, "pool": desk.name}, *[{"task": "a"}] * 199]
    secrets = abuse.LARGE_DEFAULTS["secrets"] | {"A": "shared"}

    batch = fleet.client.submit_batch(jobs, pool="nowhere", secrets=secrets)

    run = Run(fleet, next(fleet.client.jobs(batch=batch)))
    assert (run.ending, desk.window.text) == ("completed", "shared")


def test_a_pattern_that_never_ends_is_told_to_the_model(desk):
    schema = {"type": "string", "pattern": r"^(\w+\s?)*$"}
    slow = call(
        "done", summary="", output='"Seventeen extraordinarily complicated invoices remain."'
    )

    run = desk.run(slow, call("done", summary="", output='"Fine"'), output_schema=schema)

    assert (run.ending, run.job.output) == ("completed", "Fine")
    assert "could not be checked" in run.retries[0].message


@pytest.mark.parametrize(
    ("reply", "kind", "words"),
    [
        (Raw(200, "x" * 30 * MIB), "unavailable", "more than 8 MiB"),
        (Raw(500, "x" * 30 * MIB), "unavailable", "more than 8 MiB"),
        (Raw(200, "[" * 100_000 + "]" * 100_000), "unavailable", "answered 200"),
        (say("x" * 300_000), "invalid_tool_call", "longer than"),
        (Message(calls=[ToolCall("click", "[" * 90_000 + "]" * 90_000)]), "invalid_tool_call", ""),
    ],
    ids=["endless", "an endless error", "nested", "a long answer", "nested arguments"],
)
def test_a_reply_past_the_limits_is_a_fault_that_the_job_gets_over(desk, reply, kind, words):
    run = desk.run(reply, done("Short."))

    assert (run.job.answer, [each.kind for each in run.retries]) == ("Short.", [kind])
    assert words in run.retries[0].message
    assert desk.peak_bytes < 400 * MIB


@pytest.mark.parametrize(("path", "count"), [("/events", 1000), ("?wait=60", 3000)])
def test_a_crowd_is_served_to_the_end(fleet, path, count):
    job = fleet.client.submit("a", pool="nowhere")

    replies = abuse.crowd(
        fleet.port, f"/v1/jobs/{job.id}{path}", count, lambda: fleet.client.cancel(job)
    )

    assert sum('"status":"cancelled"' in reply for reply in replies) == count


@pytest.mark.parametrize(("path", "query"), [("/a/events", b""), ("/a", b"wait=0.5")])
def test_a_request_overtakes_a_crowd_that_came_to_wait(fleet, path, query):
    database, answered = Database(ApiSettings(redis_url=fleet.redis.url)), []

    async def answer(scope, *_):
        await database.redis.ping()
        answered.append(scope)

    async def arrive(*requests):
        crowding = Crowding(answer, room=1000)
        await asyncio.gather(*(crowding(request, None, None) for request in requests))
        await database.close()

    waiter = {"type": "http", "path": path, "query_string": query}
    other = {"type": "http", "path": "/a", "query_string": b"wait=0.0"}
    asyncio.run(arrive(*[waiter] * 500, other, *[waiter] * 100))

    assert answered.index(other) < 250


def test_a_crowd_past_the_limit_on_files_is_told_so(fleet):
    command = ["prlimit", "--nofile=64:400", *DESKQ, "api", "--port", port := free_port()]
    api = fleet.own(Process(command, fleet.folder / "few-files.log", fleet.api.environment))
    until(lambda: is_listening(port), what=lambda: api.log)
    job = fleet.client.submit("a", pool="nowhere")

    def once_it_is_full():
        until(lambda: "ulimit" in httpx2.get(f"http://127.0.0.1:{port}/healthz").text)
        fleet.client.cancel(job)

    replies = abuse.crowd(port, f"/v1/jobs/{job.id}?wait=60", 300, once_it_is_full)

    served = sum(reply.startswith("HTTP/1.1 200") for reply in replies)
    assert (served >= 200, sum("ulimit" in reply for reply in replies)) == (True, 300 - served)
    api.stop()


def test_a_full_redis_drains_and_says_why_it_takes_no_more(fleet, desk):
    fleet.client.pause_worker(desk.name)
    tasks = [fleet.model.script(click(), done()) for _ in range(3)]
    batch = fleet.client.submit_batch(tasks, pool=desk.name, max_concurrent=1)
    fleet.redis.client.config_set("maxmemory", 1)
    try:
        ready = fleet.http.get("/readyz")
        assert (ready.status_code, "maxmemory" in ready.text) == (503, True)
        until(lambda: "maxmemory" in fleet.api.log)
        fleet.client.resume_worker(desk.name)
        until(lambda: "maxmemory" in str([job.hint for job in fleet.client.jobs(batch=batch)]))
        assert fleet.client.wait_batch(batch, 60).counts["completed"] == 3
    finally:
        fleet.redis.client.config_set("maxmemory", 0)


def test_a_batch_that_would_not_fit_once_unpacked_leaves_nothing(fleet):
    redis = fleet.redis.client
    redis.config_set("maxmemory", int(redis.info("memory")["used_memory"] / 0.9) + 5 * MIB)
    batches = set(redis.scan_iter("deskq:batch:*", 5000))
    try:
        with pytest.raises(ApiError, match="The batch needs about"):
            fleet.client.submit_batch(template="{{a}}", rows=[{"a": 1}] * 8000)
        assert set(redis.scan_iter("deskq:batch:*", 5000)) == batches
    finally:
        redis.config_set("maxmemory", 0)


def test_a_blob_store_that_cannot_be_written_is_named_and_holds_no_job(fleet, desk):
    files = {"a.txt": fleet.client.upload(b"a")}

    with ExitStack() as mending:
        run = desk.run(
            lambda _: mending.enter_context(broken_blobs(fleet)) or done(),
            files=files,
            collect=["*"],
        )
        ready = fleet.http.get("/readyz")

    assert ready.status_code == 503
    for text in (run.job.artifacts[0].problem, ready.text, fleet.api.log):
        assert "The blob store is unavailable" in text
    assert fleet.http.get("/readyz").status_code == 200


def test_a_removed_data_folder_costs_no_screenshot_and_the_format_marker_comes_back(fleet, desk):
    shutil.rmtree(fleet.folder / f"{desk.name}-data")
    fleet.redis.client.delete("deskq:format")

    run = desk.run(click(), done())

    until(lambda: fleet.http.get(f"/v1/jobs/{run.job.id}/steps/1/screenshot").is_success)
    until(lambda: fleet.redis.client.get("deskq:format") == "2")


def peak_of_command(fleet, *arguments):
    """What it printed, and the most memory that it took."""
    code = f"import subprocess; subprocess.run({[*DESKQ, *arguments]}, check=True); {PEAK}"
    *lines, kibibytes = fleet.python(code).splitlines()
    return lines, int(kibibytes) * 1024


def test_a_formatted_cell_in_the_last_column_changes_nothing(fleet):
    book = openpyxl.Workbook()
    book.active.append(["name"])
    for row in range(2, 5002):
        book.active.cell(row, 1, f"Row {row}")
        book.active.cell(row, 16_384).fill = PatternFill("solid", fgColor="FFFF00")
    book.save(fleet.folder / "wide.xlsx")

    arguments = "submit", "--file", "wide.xlsx", "--template", "{{name}}", "--dry-run"
    tasks, peak = peak_of_command(fleet, *arguments)

    assert (tasks, peak < 150 * MIB) == ([f"Row {row}" for row in range(2, 5002)], True)


def test_results_are_exported_without_being_held(fleet):
    rows = [{"a": n, "b": "x" * 20_000} for n in range(1_500)]
    batch = fleet.client.submit_batch(template="{{a}}", rows=[{"a": "few"}], pool="nowhere")
    _, baseline = peak_of_command(fleet, "results", batch.id, "--output", "few.csv")
    batch = fleet.client.submit_batch(template="{{a}}", rows=rows, pool="nowhere")

    _, peak = peak_of_command(fleet, "results", batch.id, "--output", "many.csv")

    size = (fleet.folder / "many.csv").stat().st_size
    assert peak - baseline < 25 * MIB < size


def test_connections_that_fall_silent_are_closed(silent):
    for connection in silent:
        while connection.recv(4096):
            pass
        assert connection.recv(1) == b""
