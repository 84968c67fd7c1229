"""An archived job takes little room, and is in every other way what it was."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deskq_api.accounts.lookups import start_due_lookups
from deskq_api.jobs.endings import ending_of, pack
from deskq_api.jobs.search import Search
from deskq_api.upkeep.archiving import archive_steps
from deskq_schemas.entry import Entry
from deskq_schemas.job import Ending
from deskq_schemas.protocol import Finish, StepReport
from deskq_schemas.usage import Usage
from tests.support.store import spec, step

ENTRIES = [
    Entry(step=1, field="Town", typed="Malmö", found="Malmö", state="same"),
    Entry(step=1, field="Sum", typed="1200.5", found="1,200.50", state="reformatted"),
    Entry(step=1, typed="unseen", state="unread"),
]
DONE = Ending(status="completed", answer="Saved\nit.", output={"id": 2**70}, entries=ENTRIES)
REFUSED = Ending.failure("rejected", "The period is closed.")
_TEXTS = st.text(max_size=8)
_ENTRIES = st.fixed_dictionaries({"typed": _TEXTS}, optional={"found": _TEXTS})


def row(town, **fields):
    return spec(task=f"Visit {town}", **fields) | {"row": {"Town": town, "Land": "Sverige"}}


def run_and_archive(store, ending):
    """Gives the job as it was before."""
    lease = store.claim(store.member(store.run(store.jobs.page(1)).items[0].id))
    store.run(lease.record(StepReport(step=step(), acts=True)))
    store.run(lease.finish(Finish(ending=ending, usage=Usage(requests=3, cost=0.125))))
    job = store.run(store.jobs.get(lease.job.id))
    store.run(archive_steps(store.use, after_seconds=0))
    assert not store.redis.hexists(f"deskq:job:{job.id}", "ending")
    return job


@pytest.mark.quick
@given(st.lists(_ENTRIES), st.text(), st.text())
def test_any_ending_is_unpacked_as_it_was(entries, message, own_spec):
    ending = {"error": {"code": "stuck", "message": message}, "entries": entries}

    packed = pack(ending, own_spec)

    assert "\n" not in packed
    assert ending_of({"packed_ending": packed, "spec": own_spec}) == ending


@pytest.mark.quick
def test_an_ending_that_was_packed_in_format_2_still_opens():
    stored = {
        "spec": '{"task":"Visit Malmö"}',
        "packed_ending": "54 ePlh8QlUq8YeKzAfQpWh+LM2thYAAl4TJg==",
    }

    assert ending_of(stored) == {"entries": [{"step": 1, "typed": "Malmö", "found": "Malmö"}]}


@pytest.mark.parametrize("ending", [DONE, REFUSED])
def test_it_reads_as_before(store, ending):
    batch = store.submit_batch([row("Malmö")], columns=["Town", "Land"])

    job = run_and_archive(store, ending)

    assert (job.row, job.usage.cost) == ({"Town": "Malmö", "Land": "Sverige"}, 0.125)
    assert (job.entries, job.output, job.error) == (ending.entries, ending.output, ending.error)
    assert store.rows(batch.id) == [job]


def test_a_row_that_it_holds_shows_its_own_values_and_this_ending(store):
    store.submit_batch([row("Malmö", key="k")], columns=["Town", "Land"])
    run_and_archive(store, DONE)

    later = store.submit_batch([row("Lund", key="k")], columns=["Town", "Land"])

    (held,) = store.run(store.jobs.page(1, batch=later.id, as_submitted=True)).items
    assert (held.already, held.row["Town"], held.entries) == (True, "Lund", ENTRIES)


def test_its_retry_has_its_task_and_nothing_of_its_ending(store):
    batch = store.submit_batch([row("Malmö")], columns=["Town", "Land"])
    job = run_and_archive(store, REFUSED)

    store.run(store.batches.steer(batch.id, "retry", include_acted=True, once="1"))

    retry = store.claim(store.member()).job
    assert (retry.retry_of, retry.task, retry.row) == (job.id, job.task, job.row)
    assert (retry.error, retry.usage) == (None, Usage())


def test_its_look_up_still_goes_before_later_jobs(store):
    store.submit(lookup="Find it", lookup_after_seconds=0)
    job = run_and_archive(store, REFUSED)
    store.submit()

    store.run(start_due_lookups(store.use))

    assert store.claim(store.member()).job.looks_up == job.id


@pytest.mark.parametrize("text", ["malmö", "sverige", "period is", "rejected"])
@pytest.mark.parametrize("in_batch", [True, False])
def test_a_search_finds_it(store, text, in_batch):
    batch = store.submit_batch([row("Malmö")], columns=["Town", "Land"])
    job = run_and_archive(store, REFUSED)

    found = store.jobs.page(5, batch=batch.id if in_batch else None, search=Search(text))

    assert store.run(found).items == [job]


def test_a_row_with_other_columns_than_its_batch_keeps_them(store):
    rows = [{"Town": "Lund", "Land": "SE"}, {"Land": "DK", "Town": "Køge"}, {"key": 1}, {}]

    batch = store.submit_batch([spec() | {"row": each} for each in rows], columns=["Town", "Land"])

    assert [list(job.row.items()) for job in store.rows(batch.id)] == [
        list(each.items()) for each in rows
    ]
