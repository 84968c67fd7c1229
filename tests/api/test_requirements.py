"""A job goes only to a worker that has what it requires, and holds up no job behind it."""

import json

import pytest

from deskq_api.jobs.hints import Hints
from deskq_api.metrics.store import measure_queues
from deskq_api.workers.store import Workers
from deskq_schemas.requirements import means, required_by
from deskq_worker.desktop.hosting.apps import available_apps
from tests.support.fleet import Run
from tests.support.model.script import done
from tests.support.processes import until
from tests.support.store import spec

LEDGER = json.dumps({"ledger": "mousepad", "ghost": "no-such-program"})


def drain(store, member):
    return [lease.job for lease in iter(lambda: store.claim(member), None)]


def hint(store, job):
    return store.run(
        Hints(
            store.database, Workers(store.database), store.jobs, store.batches, store.use.blobs
        ).added_to(job)
    ).hint


def test_requirements_come_from_apps_addresses_plugin_tools_and_a_profile():
    job = spec(launch=["ledger", "https://a.test/", "browser"], tools=["*", "ask_user", "lookup"])

    everything = ["app:browser", "app:ledger", "feature:profiles", "tool:lookup"]
    assert required_by(job | {"profile": "shop"}) == everything
    assert required_by(spec(tools=["click", "done"], by_person=True, max_cost=1)) == []
    assert means(["ledger", "browser", "no name"], ["click", "lookup"], True) == everything


def test_only_installed_apps_are_offered(monkeypatch):
    monkeypatch.setenv("PATH", "/nowhere")
    configured = {"shell": "/bin/sh -i", "ghost": "ghost", "blank": "", "odd": "'/bin/sh"}

    assert available_apps(configured) == {"shell"}


@pytest.mark.parametrize("needs", [{"launch": ["editor"]}, {"tools": ["lookup"]}])
def test_a_worker_gets_past_a_backlog_that_it_lacks_the_means_for(store, needs):
    batch = store.submit_batch([spec(**needs)] * 150 + [spec(task="last row")], max_concurrent=200)
    store.submit(task="less urgent", priority=4)
    lacking = store.member("lacking")

    taken = drain(store, lacking)

    assert [job.task for job in taken] == ["last row", "less urgent"]
    figures = store.run(measure_queues(store.database))
    assert {queue: each.depth for queue, each in figures.items()} == {"pool.default": 150}
    having = store.member("having", offers=["app:editor", "tool:lookup"])
    assert [job.id for job in drain(store, having)] == [
        row.id for row in store.rows(batch.id)[:150]
    ]


def test_priority_and_arrival_hold_across_lanes(store):
    kinds = [{"launch": ["ledger"]}, {}, {"tools": ["lookup"]}, {"launch": ["ledger2"]}]
    for priority in (1, 9):
        for n, needs in enumerate(kinds):
            store.submit(task=f"{priority}.{n}", priority=priority, **needs)

    taken = drain(store, store.member(offers=["app:ledger2", "tool:lookup"]))

    assert [job.task for job in taken] == ["9.1", "9.2", "9.3", "1.1", "1.2", "1.3"]


def test_a_hint_names_what_is_missing(store):
    store.member("one", offers=["app:ledger"])
    store.member("two", offers=["tool:lookup"])
    store.run(Workers(store.database).pause("two", "Lunch."))
    nobody = "No live worker that serves the pool default offers"

    assert hint(store, store.submit(launch=["ledger"])) is None
    assert hint(store, store.submit(launch=["ledger", "gimp"])) == f"{nobody} app:gimp."
    both = store.submit(launch=["ledger"], tools=["lookup"])
    assert hint(store, both) == f"{nobody} all of app:ledger, tool:lookup."
    assert hint(store, store.submit(tools=["lookup"])).endswith("two is paused: Lunch.")


def test_a_worker_that_lacks_an_app_leaves_its_jobs_for_one_that_has_it(fleet):
    lacking = fleet.worker("--pool", "books")
    tasks = [fleet.model.script(done()) for _ in range(2)]
    batch = fleet.client.submit_batch(tasks, pool="books", launch=["ledger"])
    behind = fleet.client.submit(fleet.model.script(done()), pool="books")

    assert Run(fleet, behind).job.worker == lacking.name
    waiting = next(fleet.client.jobs(batch=batch))
    assert waiting.requires == ["app:ledger"]
    assert waiting.hint == "No live worker that serves the pool books offers app:ledger."

    having = fleet.worker("--pool", "books", DESKQ_APPS=LEDGER)

    assert fleet.client.wait_batch(batch, 60).counts["completed"] == 2
    assert "app:ledger" in having.entry.offers and "app:ghost" not in having.entry.offers
    assert "'ghost' in DESKQ_APPS is not installed" in having.log
    until(lambda: not fleet.redis.client.keys("deskq:wake:pool.books*"))
