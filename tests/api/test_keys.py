"""Keys: each piece of work is done once, however often it is submitted."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from deskq import ApiError
from tests.support.model.script import call, click, done

GIVE_UP = call("done", summary="No.", success=False)
ENDINGS = {
    "right": [click(), done("Entered.")],
    "untouched": [GIVE_UP],
    "acted": [click(), GIVE_UP],
}


@pytest.fixture
def sheet(fleet, desk):
    """Submits rows, each of which ends as its name says the first time, and completes later."""
    month = fleet.unique("month")
    for name, replies in ENDINGS.items():
        fleet.model.script(*replies, *ENDINGS["right"], task=f"{month} {name} 1")

    def submit(amount=1, names=ENDINGS, **fields):
        batch = fleet.client.submit_batch(
            template=month + " {{name}} {{amount}}",
            rows=[{"name": name, "amount": amount} for name in names],
            key=month + "-{{name}}",
            pool=desk.name,
            **fields,
        )
        return fleet.client.wait_batch(batch, 60)

    submit.month = month
    return submit


def test_a_second_submission_adds_only_the_rows_whose_keys_are_free(fleet, sheet):
    first, second = sheet(), sheet()

    assert (first.total, second.total, second.already, second.changed_rows) == (3, 1, 2, [])
    before, after = (list(fleet.client.jobs(batch=each)) for each in (first, second))
    assert [a.id == b.id for a, b in zip(before, after, strict=True)] == [True, False, True]
    assert [(job.position, job.already) for job in after] == [(1, True), (2, False), (3, True)]
    assert {job.id for job in fleet.client.results(second)} == {job.id for job in after}


def test_include_acted_frees_a_failure_but_never_a_completed_row(fleet, sheet):
    sheet()

    again = sheet(names=["right", "acted"], include_acted=True)

    assert (again.total, again.already) == (1, 1)
    assert list(fleet.client.jobs(batch=again))[1].acted
    assert len(fleet.model.requests[f"{sheet.month} right 1"]) == 2


def test_a_row_that_has_changed_is_pointed_out(fleet, sheet):
    sheet(names=["right"])

    again = sheet(amount=2, names=["right"], row_numbers=[17])

    assert (again.total, again.changed_rows, again.ended) == (0, [17], True)
    (job,) = fleet.client.results(again)
    assert (job.row_changed, job.row["amount"], job.row_number) == (True, 1, 17)


@pytest.mark.parametrize("field", ["row_files", "files"])
def test_a_row_that_names_another_file_counts_as_changed(fleet, field):
    key = fleet.unique("scan")

    def rows_taken(name):
        upload = fleet.client.upload(b"%PDF")  # under a new id each time
        files = {"row_files": [{name: upload}], "files": {"{{scan}}": upload}}
        fields = {"key": key + "{{a}}", "pool": "nowhere", field: files[field]}
        rows = [{"a": 1, "scan": name}]
        return fleet.client.submit_batch(template="{{a}}", rows=rows, **fields).total

    assert [rows_taken(name) for name in ("a.pdf", "a.pdf", "b.pdf")] == [1, 0, 1]


def test_a_retry_says_what_it_took_and_what_it_left(fleet, sheet):
    first = sheet()

    words = fleet.cli("retry", first.id).stderr

    assert "Took 1 failed rows" in words and "Left 1 that had acted" in words
    assert "Row 3 is failed" in words


def test_an_old_failure_is_not_retried_once_a_later_job_has_its_key(fleet, sheet):
    first = sheet()
    sheet(include_acted=True)

    report = fleet.client.retry_batch(first, include_acted=True).last_retry

    assert (report.taken, report.left_superseded) == (0, 2)
    with pytest.raises(ApiError, match="is held by job_"):
        fleet.client.retry(list(fleet.client.jobs(batch=first))[2])


def test_keys_outlive_their_jobs_for_over_a_year(fleet, sheet):
    fleet.client.delete_batch(sheet())

    again = sheet()

    jobs = list(fleet.client.jobs(batch=again))
    assert [(job.forgotten, job.status) for job in jobs] == [
        (True, "completed"),
        (False, "completed"),
        (True, "failed"),
    ]
    assert jobs[2].error.code == "gave_up"
    assert fleet.redis.client.ttl(f"deskq:key:{sheet.month}-right") > 366 * 24 * 3600
    assert next(fleet.client.jobs(key=f"{sheet.month}-acted")).acted


def test_submissions_at_once_make_one_job_a_key(fleet):
    rows = [{"n": n} for n in range(600)]

    def submit(_):
        return fleet.client.submit_batch(template="{{n}}", rows=rows, key="n-{{n}}", pool="nobody")

    with ThreadPoolExecutor(4) as pool:
        batches = list(pool.map(submit, range(4)))

    assert sum(batch.total for batch in batches) == 600
    assert len({job.id for batch in batches for job in fleet.client.jobs(batch=batch)}) == 600


def test_a_single_job_with_a_held_key_is_refused_by_its_holders_name(fleet):
    holder = fleet.client.submit("a", key="one", pool="nobody")

    refusal = fleet.http.post("/v1/jobs", json={"task": "b", "key": " one "})
    assert (refusal.status_code, holder.id in refusal.text) == (409, True)

    fleet.client.cancel(holder)
    assert fleet.client.submit("b", key="one", pool="nobody").key == "one"


def test_a_key_twice_in_one_batch_names_both_rows(fleet):
    with pytest.raises(ApiError, match="row 9: has the same key as row 4"):
        rows = [{"n": "7"}, {"n": "7 "}]
        fleet.client.submit_batch(template="{{n}}", rows=rows, key="{{n}}", row_numbers=[4, 9])
