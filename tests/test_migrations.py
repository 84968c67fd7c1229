"""What the last release stored is brought up to date, and a newer format is left alone."""

import pytest

from deskq_store.migrations import MIGRATIONS, migrate
from tests.support.fleet import Fleet
from tests.support.model.script import call, click
from tests.support.processes import until
from tests.support.release import build_release
from tests.support.store import Store

GIVE_UP = call("done", summary="No.", success=False)
ROWS = 450  # three chunks


@pytest.fixture(scope="module")
def left_behind(tmp_path_factory):
    """Every key that the release wrote, and the ids of its work."""
    release = build_release(tmp_path_factory).settings
    with Fleet(tmp_path_factory.mktemp("release"), api_settings=release) as fleet:
        client, worker = fleet.client, fleet.worker(**release)
        task = fleet.model.script(click(), *[GIVE_UP] * 3)
        acted = client.wait_batch(client.submit_batch([task], pool=worker.name))
        for _ in range(2):
            client.wait_batch(client.retry_batch(acted, include_acted=True))
        assert not next(client.jobs(batch=acted)).acted
        ids = {
            "acted": acted.id,
            "failed": worker.run(GIVE_UP, tools=["lookup"]).job.id,
            "rows": client.submit_batch(["Row"] * ROWS, launch=["ledger"]).id,
            "editor": client.submit("Editor", launch=["editor"]).id,
            "plain": client.submit("Plain").id,
        }
        worker.stop()
        fleet.api.stop()
        redis = fleet.redis.client
        return {key: redis.dump(key) for key in redis.scan_iter()}, ids


def restore(redis, dump):
    for key, value in dump.items():
        redis.restore(key, 0, value, replace=True)


def assert_migrated(store, ids):
    assert store.redis.get("deskq:format") == "1"
    assert store.redis.hgetall("deskq:migrations") == {"done": str(len(MIGRATIONS))}
    assert store.rows(ids["acted"])[0].acted
    assert store.run(store.jobs.retry(ids["failed"])).requires == ["tool:lookup"]
    assert [row.requires for row in store.rows(ids["rows"])] == [["app:ledger"]] * ROWS
    assert store.redis.zrange("deskq:ready:pool.default", 0, -1) == [ids["editor"], ids["plain"]]
    assert store.claim(store.member("lacking")).job.id == ids["plain"]
    having = store.member("having", offers=["app:editor", "app:ledger"])
    taken = [lease.job.position for lease in iter(lambda: store.claim(having), None)]
    assert taken == [*range(1, ROWS + 1), None]


def test_the_api_migrates_before_it_listens(tmp_path, left_behind):
    dump, ids = left_behind
    with Fleet(tmp_path, redis_options=("--appendonly", "no")) as fleet:
        fleet.api.stop()
        fleet.redis.client.flushall()
        restore(fleet.redis.client, dump)

        fleet.restart_api()

        with Store(fleet.redis) as store:
            assert_migrated(store, ids)


@pytest.mark.parametrize("calls", [2, 3, 6])
def test_a_migration_can_be_interrupted_and_repeated(store, left_behind, monkeypatch, calls):
    dump, ids = left_behind
    restore(store.redis, dump)
    run, allowed = store.database.run, iter(range(calls))

    async def dying(script, **arguments):
        if next(allowed, None) is None:
            raise InterruptedError
        return await run(script, **arguments)

    with monkeypatch.context() as patch, pytest.raises(InterruptedError):
        patch.setattr(store.database, "run", dying)
        store.run(migrate(store.database))
    store.run(migrate(store.database))
    store.redis.delete("deskq:migrations")
    store.run(migrate(store.database))

    assert_migrated(store, ids)


def test_programs_that_meet_a_newer_format_say_so_and_stop(tmp_path):
    with Fleet(tmp_path, DESKQ_LEASE_SECONDS=2) as fleet:
        redis = fleet.redis.client
        redis.hset("deskq:migrations", "done", 99)
        worker = fleet.worker()  # workers are upgraded after the API, so they go on
        assert "with migration 99, which is newer" in fleet.cli("api", "--port", fleet.port).stderr

        redis.set("deskq:format", "2")

        for program in (fleet.api, worker):
            until(lambda program=program: not program.is_running)
            assert program.popen.returncode == 1
            assert "format 2, which is newer than this program. Upgrade deskq." in program.log
        assert "format 2, which is newer" in fleet.cli("api", "--port", fleet.port).stderr
