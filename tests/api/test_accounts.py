"""Every row is accounted for. The API is real, and its workers are played by hand."""

import csv
import hashlib
import json
import zipfile

import pytest

from deskq import ApiError
from tests.support.books import Books
from tests.support.processes import until

LOOKUP = {"lookup": "Find {{n}}", "lookup_after_seconds": 0}


@pytest.fixture
def books(fleet):
    return Books(fleet)


def effects(batch):
    return {effect: rows for effect, rows in batch.effects.items() if rows}


def test_each_ending_has_its_effect_by_which_rows_are_counted_listed_and_held(fleet, books):
    batch = books.submit(6)
    books.end(acts=False, error="gave_up")
    books.end(acts=False)
    books.end()
    books.end(checks=[{"screen": "Saved", "passed": True, "detail": ""}])
    books.end(checks=[{"text": "Saved", "passed": True, "detail": ""}])
    books.end(error="stuck")

    assert books.effects(batch) == ["none", "none", "claimed", "claimed", "confirmed", "in_doubt"]
    counted = {"none": 2, "claimed": 2, "confirmed": 1, "in_doubt": 1}
    assert effects(fleet.client.get_batch(batch)) == counted
    assert [job.position for job in fleet.client.jobs(batch=batch, effect="claimed")] == [3, 4]
    assert next(fleet.client.jobs(effect="in_doubt")).position == 6
    assert fleet.http.get("/v1/summary").json()["effects"]["confirmed"] >= 1
    assert [row.position for row in books.preview(6).rows] == [3, 4, 5, 6]


def test_a_person_settles_a_row_and_every_batch_that_holds_it_follows(fleet, books):
    first = books.submit(2, output_schema={"properties": {"total": {"type": "number"}}})
    jobs = [books.end(error="worker_lost"), books.end(error="rejected")]
    second = books.submit(2)
    assert (second.total, effects(second)) == (0, {"in_doubt": 2})
    assert "in_doubt 2" in fleet.cli("status", second.id).stdout

    output = "--output", "total=12.5", "--output", "number=007"
    fleet.cli("resolve", jobs[0].id, "--done", *output, "--note", "Seen in the ledger")
    fleet.cli("resolve", second.id, "--not-done", "--error", "rejected")

    found = fleet.client.get(jobs[0])
    assert (found.status, found.output) == ("failed", {"total": 12.5, "number": "007"})
    assert [(s.by, s.note) for s in found.settlements] == [("DESKQ_API_KEY", "Seen in the ledger")]
    for batch in (first, second):
        assert effects(fleet.client.get_batch(batch)) == {"confirmed": 1, "none": 1}
    assert {"job.resolve", "batch.resolve", "batch.submit"} <= books.audited()

    assert fleet.client.retry_batch(first, include_acted=True).last_retry.taken == 1
    assert effects(fleet.client.get_batch(second)) == {"confirmed": 1}
    assert not books.end(acts=False, error="gave_up").acted


def test_only_what_is_in_doubt_outlasts_retention(fleet, books):
    batch, alone = books.submit(1), fleet.client.submit("a", pool=books.pool)
    row, _ = books.end(error="stuck"), books.end(error="stuck")

    def are_due_to_go():
        places = {"deskq:ended_batches": batch.id, "deskq:ended": alone.id}
        return [fleet.redis.client.zscore(*each) is not None for each in places.items()]

    assert are_due_to_go() == [False, False]
    for job in (row, alone):
        fleet.client.resolve(job, done=True)
    assert are_due_to_go() == [True, True]


@pytest.mark.parametrize(
    ("error", "lookup", "effect", "runs_again"),
    [
        ("worker_lost", {"output": {"found": 1, "id": "D-7"}}, "confirmed", False),
        ("worker_lost", {"output": {"found": 0}}, "none", True),
        ("wrong_value", {"output": {"found": 1}}, "in_doubt", False),
        ("rejected", {"output": {"found": 0}}, "none", False),
        ("worker_lost", {"output": {"found": 2}}, "in_doubt", False),
        ("worker_lost", {"output": {"found": 0}, "error": "gave_up"}, "in_doubt", False),
    ],
)
def test_a_look_up_settles_a_row_by_its_count(fleet, books, error, lookup, effect, runs_again):
    shared = {"instructions": "Enter it", "secrets": {"PIN": "7741"}, "profile": "ledger"}
    batch = books.submit(1, **LOOKUP, **shared)
    row = books.end(error=error)
    assert (row.lookup_due, fleet.client.get_batch(batch).ended) == (True, False)

    attempt = books.claim()
    assert json.loads(attempt.request("GET", "secrets").content) == shared["secrets"]
    made = books.end(attempt, **lookup)

    assert (made.task, made.looks_up, made.instructions) == ("Find 1", row.id, None)
    assert (made.profile, made.keeps_to_sites, made.effect) == ("ledger", True, "none")
    row = fleet.client.get(row)
    assert (row.status, row.effect, bool(row.retried_by)) == ("failed", effect, runs_again)
    assert row.output == ({"id": "D-7"} if effect == "confirmed" else None)
    batch = fleet.client.get_batch(batch)
    assert (batch.ended, sum(batch.counts.values())) == (not runs_again, 1)
    if not runs_again:
        assert [job.effect for job in fleet.client.results(batch)] == [effect]
        fleet.client.delete_batch(batch)
        assert not list(fleet.redis.client.scan_iter(f"*{batch.id.removeprefix('batch_')}*"))


def test_look_ups_and_reruns_are_bounded(fleet, books):
    batch = books.submit(1, **LOOKUP)
    for _ in range(3):
        books.end(error="worker_lost")
        books.end(output={"found": 0})
    assert effects(fleet.client.wait_batch(batch, 10)) == {"none": 1}

    fleet.client.retry_batch(batch)
    for _ in range(1 + 3):
        books.end(error="desktop_error")
    assert effects(fleet.client.wait_batch(batch, 10)) == {"in_doubt": 1}


def test_a_look_up_waits_for_a_slow_save_and_keeps_to_its_batchs_brakes(fleet, books):
    waiting = books.submit(1, lookup="Find {{n}}")
    row = books.end(error="worker_lost")
    due_at = fleet.redis.client.zscore("deskq:lookups", row.id)
    assert due_at == pytest.approx(row.finished_at.timestamp() * 1000 + 60_000, abs=1)
    assert fleet.client.cancel_batch(waiting).ended

    batch = books.submit(range(2, 4), max_concurrent=1, **LOOKUP)
    row = books.end(error="worker_lost")
    until(lambda: fleet.client.get(row).lookup_job)
    lookup = books.claim()
    assert (fleet.client.get(lookup.job_id).looks_up, books.try_claim()) == (row.id, None)
    books.end(lookup, output={"found": 1})
    books.end()
    assert effects(fleet.client.wait_batch(batch, 10)) == {"confirmed": 1, "claimed": 1}


def test_reconciling_sets_effects_and_frees_no_key_unasked(fleet, books):
    amounts = ["1,200.50", "7", "8", "9", "10"]
    batch = books.submit([{"n": n, "sum": each} for n, each in enumerate(amounts, 1)])
    for error in (None, None, None, None, "worker_lost"):
        books.end(error=error)
    export = fleet.folder / "ledger.csv"
    export.write_text("No;Total\n1;1200,5\n2;7\n2;7\n3;8,01\n5;10\n99;1\n")

    def reconcile(*more):
        options = "--against", export, "--match", "n=No", "--compare", "sum=Total"
        return fleet.cli("reconcile", batch.id, *options, *more)

    result = reconcile("--json")

    found = json.loads(result.stdout)
    kinds = {k: [each["row"] for each in found[k]] for k in found if k != "others"}
    assert kinds == {"confirmed": [1, 5], "doubled": [2], "different": [3], "missing": [4]}
    assert (result.returncode, found["others"]) == (1, 1)
    assert books.effects(batch) == ["confirmed", *["in_doubt"] * 3, "confirmed"]
    assert fleet.client.retry_batch(batch, include_acted=True).last_retry.taken == 0

    assert "sum is '8', and there '8,01'" in reconcile("--release-missing").stdout
    assert fleet.client.retry_batch(batch).last_retry.taken == 1
    assert books.end().position == 4
    export.write_text("No;Total\n1;1200,5\n2;7\n3;8\n4;9\n5;10\n")
    assert (reconcile().returncode, set(books.effects(batch))) == (0, {"confirmed"})


def test_reconciling_goes_by_a_corrected_row_and_refuses_what_is_ambiguous(fleet, books):
    books.submit([{"n": 1, "sum": "9999", "day": "03/04/2026"}])
    books.end()
    corrected = books.submit([{"n": 1, "sum": "99", "day": "03/04/2026"}])
    ledger = [{"n": 1, "sum": "9999", "day": "2026-04-03"}]

    with pytest.raises(ApiError, match="'day' holds '03/04/2026', which can be read in two ways"):
        fleet.client.reconcile(corrected, ledger, match=["n"], compare=["day"])
    assert books.effects(corrected) == ["claimed"]

    compared = {"match": ["n"], "compare": ["sum", "day"], "date_order": "dmy"}
    (finding,) = fleet.client.reconcile(corrected, ledger, **compared).different
    assert [(each.place, each.ours, each.theirs) for each in finding.differences] == [
        ("sum", "99", "9999")
    ]


def test_an_export_opens_without_deskq_and_keeps_text_as_text(fleet, books):
    batch = books.submit([{"n": 1, "sum": "<script>=1"}, {"n": 2, "sum": "5"}])
    books.end()
    lost = books.end(error="worker_lost")
    fleet.client.resolve(lost, done=True, note="Seen")

    assert fleet.cli("export", batch.id, "--output", "evidence.zip").returncode == 0

    with zipfile.ZipFile(fleet.folder / "evidence.zip") as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    sums = [line.split("  ") for line in files.pop("SHA256SUMS").decode().splitlines()]
    assert {name: each for each, name in sums} == {
        name: hashlib.sha256(content).hexdigest() for name, content in files.items()
    }
    assert {"index.html", "results.xlsx"} < files.keys()
    assert b"&lt;script&gt;=1" in files["rows/1/index.html"]
    assert not any(b"<script" in content for content in files.values())
    page = files["rows/2/index.html"].decode()
    assert all(each in page for each in ("Seen", "DESKQ_API_KEY", "by-hand", "worker_lost"))
    pictures = [files[f"rows/2/{lost.id}-{name}.png"] for name in ("1-before", "1-after", "last")]
    assert pictures == [b"before", b"after", b"after"]
    assert fleet.client.screenshot(lost) == b"after"
    results = csv.DictReader(fleet.cli("results", batch.id).stdout.splitlines())
    assert [line["effect"] for line in results] == ["claimed", "confirmed"]


def _with_lines(fleet, *counts):
    books = Books(fleet)
    rows = [
        {"n": n, "lines": [{"item": f"i{k}", "qty": "2"} for k in range(count)]}
        for n, count in enumerate(counts, 1)
    ]
    batch = books.submit(rows, template="{{n}}{{#lines}} {{qty}} {{item}}{{/lines}}")
    for _ in counts:
        books.end()
    return batch, [[{"n": row["n"]} | line for line in row["lines"]] for row in rows]


def test_a_record_is_reconciled_line_for_line(fleet):
    batch, (right, twice, short, wrong) = _with_lines(fleet, 3, 2, 2, 2)
    export = [*right[::-1], *twice, *twice, short[0], wrong[0], wrong[1] | {"qty": "20"}]

    found = fleet.client.reconcile(batch, export, match=["n"], compare=["item", "qty"])

    assert ([each.row for each in found.confirmed], [each.row for each in found.doubled]) == (
        [1],
        [2],
    )
    told = [(d.place, d.ours, d.theirs) for each in found.different for d in each.differences]
    assert told == [("lines", "2", "1"), ("qty of line 2", "2", "20")]


def test_an_export_of_lines_is_told_from_a_doubled_record_or_refused(fleet):
    batch, (one, two, three) = _with_lines(fleet, 1, 2, 3)

    assert fleet.client.reconcile(batch, [*one, *two, *three], match=["n"]).agrees
    assert fleet.client.reconcile(batch, [*one, *two, three[0]], match=["n"]).doubled[0].row == 2
    with pytest.raises(ApiError, match="as often as it has lines"):
        fleet.client.reconcile(batch, [*one, *two], match=["n"])
