"""No row is entered twice by default. The API is real, and its workers are played by hand."""

import pytest

from deskq import ApiError
from tests.support.books import Books


@pytest.fixture
def books(fleet):
    return Books(fleet)


@pytest.mark.parametrize("effect", ["claimed", "in_doubt"])
def test_a_done_row_is_retried_only_by_force_and_is_not_lost_by_cancelling(fleet, books, effect):
    first = books.submit(1)
    job = books.end(output={"id": "D-7"})
    if effect == "in_doubt":
        fleet.client.reconcile(first, [{"n": 1}] * 2, match=["n"])
    second = books.submit(1)
    with pytest.raises(ApiError, match="--force"):
        fleet.client.retry(job)

    retry = fleet.client.cancel(fleet.client.retry(job, force=True))

    assert (retry.withdrawn, "job.force" in books.audited()) == (True, True)
    for batch in (first, second):
        for rows in (fleet.client.jobs(batch=batch), fleet.client.results(batch)):
            assert [(each.id, each.output) for each in rows] == [(job.id, {"id": "D-7"})]
        assert fleet.client.get_batch(batch).effects[effect] == 1
    assert fleet.client.get_batch(first).counts["cancelled"] == 0
    assert books.submit(1).total == 0
    fleet.client.delete_batch(first)
    assert fleet.http.get(f"/v1/jobs/{retry.id}").status_code == 404


def test_a_file_without_keys_is_refused_once_its_rows_have_acted(fleet, books):
    first = books.submit(2, key=None)
    books.end()
    books.end(acts=False, error="gave_up")

    with pytest.raises(ApiError, match=f"Row 1 has been run before, in {first.id}.*--key.*--again"):
        books.submit(3, key=None)
    assert fleet.client.cancel_batch(books.submit(range(2, 4), key=None)).total == 2
    assert fleet.client.cancel_batch(books.submit(3, key=None, again=True)).total == 3
    assert "batch.again" in books.audited()

    with_keys = books.submit(3)
    assert (with_keys.total, with_keys.already, with_keys.changed_rows) == (2, 1, [])
    fleet.client.cancel_batch(with_keys)
    fleet.client.delete_batch(first)
    assert books.submit(1, key=None).total == 1


def test_a_file_without_keys_is_refused_while_its_rows_wait_in_another_batch(fleet, books):
    first = books.submit(2, key=None)

    with pytest.raises(ApiError, match=f"Row 1 has been submitted before, in {first.id}"):
        books.submit(2, key=None)

    fleet.client.cancel_batch(first)
    assert fleet.client.cancel_batch(books.submit(2, key=None)).total == 2


def test_adding_keys_to_a_file_that_is_under_way_runs_no_row_twice(fleet, books):
    bare = books.submit(3, key=None)
    books.end()
    books.end(acts=False, error="gave_up")
    fleet.client.pause_batch(bare)

    books.submit(3)

    assert fleet.client.retry_batch(fleet.client.resume_batch(bare)).last_retry.taken == 0
    assert [books.end().row["n"], books.end().row["n"], books.try_claim()] == ["2", "3", None]


def test_a_row_without_a_key_that_a_later_batch_has_taken_over_is_not_run_again(fleet, books):
    first = books.submit(2, key=None, lookup="Find {{n}}")
    lost, _ = books.end(error="worker_lost"), books.end(acts=False, error="gave_up")

    books.submit(2, key=None, include_acted=True)

    assert not fleet.client.get(lost).lookup_due
    assert [books.end(acts=False).retry_of, books.end().retry_of] == [lost.id, None]
    assert fleet.client.retry_batch(first, include_acted=True).last_retry.left_superseded == 2


def test_a_row_that_is_found_takes_its_key_back_from_one_that_waits(fleet, books):
    first = books.submit(1)
    job = fleet.client.resolve(books.end(error="stuck"), done=False)
    second = books.submit(1)

    fleet.client.reconcile(first, [{"n": 1}], match=["n"])

    assert (books.try_claim(), books.submit(1).total) == (None, 0)
    assert [(row.id, row.effect) for row in fleet.client.results(second)] == [(job.id, "confirmed")]


def test_a_schedule_runs_the_same_rows_every_time(fleet, books):
    batch = {"template": f"{books.pool} {{{{n}}}}", "rows": [{"n": 1}]}
    fleet.client.add_schedule(
        books.pool, "0 0 1 1 *", batch=batch | {"defaults": {"pool": books.pool}}
    )
    for _ in range(2):
        assert fleet.client.run_schedule(books.pool).problem is None
        books.end()


@pytest.mark.parametrize("is_paused", [True, False])
def test_a_row_that_has_not_started_is_replaced_by_its_correction(fleet, books, is_paused):
    rows = [{"n": 1, "sum": "1"}, {"n": 2, "sum": "9999"}, {"n": 3, "sum": "3"}]
    old = books.submit(rows)
    books.end()
    if is_paused:
        fleet.client.pause_batch(old)
    rows[1] = {"n": 2, "sum": "99"}
    assert [row.verdict for row in books.preview(rows).rows] == ["held", "correct", "move"]

    new = books.submit(rows)

    assert (new.total, new.already, new.changed_rows) == (2, 1, [])
    assert fleet.client.resume_batch(old).ended
    assert [books.end().row["sum"], books.end().row["sum"], books.try_claim()] == ["99", "3", None]
    for batch in (old, new):
        assert [job.row["sum"] for job in fleet.client.jobs(batch=batch)] == ["1", "99", "3"]
        assert fleet.client.get_batch(batch).effects["claimed"] == 3
        assert len(list(fleet.client.results(batch))) == 3


def test_the_same_file_again_disturbs_no_batch_that_is_under_way(books):
    books.submit(2)

    assert books.submit(2).total == 0


def test_an_edited_copy_takes_its_rows_place(fleet, books):
    batch = books.submit(1, key=None, instructions="Old")
    original = books.end(acts=False, error="gave_up")

    copy = fleet.client.submit("Edited", pool=books.pool, replaces=original)

    assert (copy.batch, copy.row, copy.instructions) == (batch.id, original.row, None)
    assert fleet.client.retry_batch(batch).last_retry.taken == 0
    assert (books.end().task, books.try_claim()) == ("Edited", None)
    assert [job.id for job in fleet.client.results(batch)] == [copy.id]


def test_a_dry_run_says_which_rows_would_run_and_why_others_would_not(fleet, books):
    books.submit(2)
    jobs = books.end(), books.end(error="stuck")
    (fleet.folder / "rows.csv").write_text("n,sum\n1,10\n2,21\n3,30\n")

    def dry_run(*more):
        return fleet.cli(
            "submit", "--file", "rows.csv", "--template", books.template, "--dry-run", *more
        )

    keyed, bare = dry_run("--key", books.key), dry_run()

    assert keyed.stdout == f"{books.pool} 3 for 30\n"
    assert keyed.stderr.splitlines() == [
        f"Row 2 is held by {jobs[0].id}, which is completed and claimed.",
        f"Row 3 is held by {jobs[1].id}, which is failed and in doubt. "
        "It has changed since, and the change would not be entered.",
        "1 of 3 rows would run.",
    ]
    assert (bare.returncode, "Row 2 has been run before" in bare.stderr) == (1, True)
