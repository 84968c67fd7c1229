"""Finding jobs, limiting what they cost, and deleting them."""

from datetime import timedelta

import pytest

from deskq import ApiError, BatchPaused
from deskq_api.jobs.search import Search
from tests.support.books import Books
from tests.support.model.script import click, done

PRICES = '{"scripted": {"input": 1000, "output": 1000}}'


@pytest.fixture(scope="module")
def priced(fleet):
    return fleet.desk(DESKQ_PRICES=PRICES)


@pytest.fixture(scope="module")
def customers(fleet):
    names = ["Zoë Ångström", 'The "A\\B" Co', "100% [cotton]", *map(str, range(3_500)), "ZOË"]
    names += ["İZMİR", "Diyarbakır", "ΟΔΟΣ Άλφα", "Пётр\N{NARROW NO-BREAK SPACE}Ильич", "a/b (c)"]
    rows = [{"name": name, "unused": f"ref-{n}"} for n, name in enumerate(names, 1)]
    return fleet.client.submit_batch(template="Call {{name}}", rows=rows, pool="nobody")


@pytest.mark.parametrize(
    ("search", "positions"),
    [
        ("zoË", [1, 3_504]),
        ("åNGSTRÖM", [1]),
        ('"a\\b"', [2]),
        ("% [c", [3]),
        ("REF-3400", [3_400]),
        ("izmir", [3_505]),
        ("DIYARBAKIR", [3_506]),
        ("οδοσ άΛΦΑ", [3_507]),
        ("ПЁТР  ильич", [3_508]),
        ("A/B (", [3_509]),
        ("nobody", []),
        ("unused", []),
    ],
)
def test_search_finds_text_in_the_task_or_the_row(fleet, customers, search, positions):
    def found(**filters):
        return [job.position for job in fleet.client.jobs(search=search, **filters)]

    assert found() == positions[::-1]
    assert found(batch=customers) == found(batch=customers, status="queued") == positions


def test_redis_itself_passes_over_jobs_that_have_a_phrases_words_apart(store):
    wanted, _ = (store.submit(task=task) for task in ("Customer\n 0 of 9", "Customer 10 of 9"))

    found = store.run(store.database.run("search_jobs", **Search("customer 0 of").arguments))

    assert [job["id"] for job in found["jobs"]] == [wanted.id]


def test_a_search_is_paged_without_loss(fleet, customers):
    found = [job.row["name"] for job in fleet.client.jobs(batch=customers, search="call 2")]

    assert found == [str(n) for n in range(3_500) if str(n).startswith("2")]


def test_jobs_are_filtered_by_time_and_by_key(fleet, customers):
    job = fleet.client.submit("Late", key="late", pool="nobody")
    moment = timedelta(milliseconds=1)

    assert [each.id for each in fleet.client.jobs(since=job.created_at)] == [job.id]
    assert next(fleet.client.jobs(before=job.created_at)).batch == customers.id
    assert not list(fleet.client.jobs(key="late", since=job.created_at + moment))
    assert job.id in fleet.cli("jobs", "--key", "late", "--search", "LATE", "--json").stdout


def test_search_finds_a_job_by_its_id_its_key_or_its_latest_error(fleet):
    books = Books(fleet)
    batch = books.submit(2, key="Bill-{{n}}")
    first, second = books.end(acts=False, error="stuck"), books.end()
    fleet.client.retry(first)
    again = books.end(error="site_error")

    def found(text, **filters):
        return [job.id for job in fleet.client.jobs(search=text, **filters)]

    assert found(second.id) == found("bill-2") == [second.id]
    assert found("site_error") == found("site_error", batch=batch) == [again.id]
    assert found("no.", status="failed") == [again.id, first.id]


def test_an_unknown_parameter_is_refused_and_named(fleet):
    reply = fleet.http.get("/v1/jobs?serach=a&limit=1")

    assert (reply.status_code, reply.json()["error"]["message"]) == (
        422,
        "serach: unknown parameter",
    )


def test_a_job_ends_at_its_max_cost(priced):
    run = priced.run(click(), click(), done("Clicked."), max_cost=0.01)

    assert (run.ending, len(run.requests)) == ("token_limit", 1)
    assert priced.run(click(), done("Clicked."), max_cost=1_000).ending == "completed"


def test_without_prices_a_job_with_a_max_cost_does_nothing_and_says_why(desk):
    run = desk.run(click(), max_cost=5)

    assert (run.ending, run.requests) == ("model_error", [])
    assert "DESKQ_PRICES" in run.job.error.message


def test_a_batch_pauses_at_its_max_cost_until_it_gets_a_higher_one(fleet, priced):
    batch = fleet.client.submit_batch(["One", "Two", "Three"], pool=priced.name, max_cost=0.01)

    with pytest.raises(BatchPaused, match="max_cost"):
        fleet.client.wait_batch(batch, 60)
    assert fleet.client.get_batch(batch).counts["completed"] == 1
    with pytest.raises(ApiError, match="a higher one"):
        fleet.client.resume_batch(batch)

    assert fleet.cli("resume", batch.id, "--max-cost", 1_000).returncode == 0
    assert fleet.client.wait_batch(batch, 60).counts["completed"] == 3


@pytest.mark.parametrize("is_batch", [False, True])
def test_what_is_deleted_takes_its_screenshots_and_files_along(fleet, desk, is_batch):
    def stored():
        folders = (fleet.folder / "api-data/blobs" / owner for owner in (job.id, upload))
        return [path for folder in folders for path in folder.rglob("*") if path.is_file()]

    client, task = fleet.client, fleet.model.script(click(), done("Clicked."))
    upload = client.upload(task.encode())
    fields = {"files": {"a.txt": upload}, "collect": ["*"], "pool": desk.name}
    made = client.submit_batch([task], **fields) if is_batch else client.submit(task, **fields)
    job = client.wait(next(client.jobs()), 60)
    assert len(stored()) >= 3

    assert fleet.cli("delete", made.id).returncode == 0

    assert not stored()
    assert fleet.http.get(f"/v1/jobs/{job.id}").status_code == 404
    assert not fleet.redis.client.keys(f"*{made.id}*")


def test_only_what_has_ended_is_deleted(fleet, customers):
    queued = fleet.client.submit("a", pool="nobody")

    for each in (queued, customers):
        refused = fleet.cli("delete", each.id)
        assert (refused.returncode, "Cancel it first" in refused.stderr) == (1, True)


def test_a_rows_value_changes_neither_an_addresses_host_nor_its_parameters(fleet):
    def launched(pattern, value):
        fields = {"launch": [pattern], "pool": "nobody"}
        batch = fleet.client.submit_batch(template="a", rows=[{"n": value}], **fields)
        return next(fleet.client.jobs(batch=batch)).launch

    assert launched("http://a.test/?n={{n}}", "1&b=@c/#") == ["http://a.test/?n=1%26b%3D%40c%2F%23"]
    for pattern, value in (("http://a.test{{n}}", ".b.test"), ("http://a.test/b/{{n}}/c", "..")):
        with pytest.raises(ApiError, match="row 1: "):
            launched(pattern, value)


@pytest.mark.parametrize("command", [["submit"], ["retry"], ["recipes", "show"], []])
def test_help_shows_no_type_beside_a_flag(fleet, command):
    shown = fleet.cli(*command, "--help").stdout

    assert "--help" in shown and "<bool>" not in shown
