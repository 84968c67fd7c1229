"""A migration can die at any point and be run again, and a newer format is left alone."""

import itertools
import json
import shutil
from contextlib import suppress

import pytest

from deskq_api.errors import Conflict
from deskq_api.repeats.marks import Marks
from deskq_api.upkeep.migrations import MIGRATIONS, migrate
from deskq_schemas.expectation import Check
from deskq_schemas.job import Ending
from deskq_schemas.protocol import Finish, StepReport
from tests.release.make_dump import MANY
from tests.support import dumps
from tests.support.fleet import Fleet
from tests.support.processes import until
from tests.support.release import FIRST, LAST, release_at
from tests.support.store import spec, step


def migrate_dying_after(store, monkeypatch, calls):
    """Counts the scripts, and the blobs that are stored or removed. Says whether it finished."""
    allowed = iter(range(calls))

    def mortal(call):
        async def counted(*arguments, **options):
            if next(allowed, None) is None:
                raise InterruptedError
            return await call(*arguments, **options)

        return counted

    with monkeypatch.context() as patch, suppress(InterruptedError):
        for owner, name in (
            (store.database, "run"),
            (store.use.blobs, "put"),
            (store.use.blobs, "remove"),
        ):
            patch.setattr(owner, name, mortal(getattr(owner, name)))
        store.run(migrate(store.use))
        return True
    return False


@pytest.mark.parametrize("release", [FIRST, LAST])
def test_a_migration_can_be_interrupted_and_repeated(store, monkeypatch, release):
    data = store.use.settings.data_dir
    shutil.rmtree(data / "blobs")
    left = dumps.load(release, store.redis, data)
    stored = sorted(path.read_bytes() for path in (data / "blobs").rglob("*") if path.is_file())

    deaths = next(n for n in itertools.count() if migrate_dying_after(store, monkeypatch, n))
    store.redis.delete("deskq:migrations")
    store.run(migrate(store.use))

    assert deaths > 5 and store.redis.get("deskq:format") == "2"
    assert store.redis.hgetall("deskq:migrations") == {"done": str(len(MIGRATIONS))}
    assert sorted(path.read_bytes() for path in data.glob("blobs/**/*") if path.is_file()) == stored
    assert not list(data.glob("blobs/*/screenshots/*"))
    fields = {
        name for key in store.redis.scan_iter("deskq:job:*") for name in store.redis.hkeys(key)
    }
    assert not fields & {"upload_token:1", "shares", "submitted_queue", "submitted_expires_ms"}
    assert store.redis.hget(f"deskq:job:{left['lost']}", "token") == "void"
    assert store.rows(left["acted"])[0].acted
    assert [row.requires for row in store.rows(left["many"])] == [["app:ledger"]] * MANY
    assert store.claim(store.member("lacking")).job.id == left["plain"]
    having = store.member("having", offers=["app:editor", "app:ledger"])
    taken = [lease.job.position for lease in iter(lambda: store.claim(having), None)]
    assert taken == [*range(1, MANY + 1), None]


def test_older_jobs_get_the_sites_that_their_submitters_wrote(store):
    batch = store.submit_batch([spec()])
    row = {
        "task": "At https://a.example, note https://evil.example",
        "row": {"a": "https://evil.example"},
    }
    store.redis.hset(f"deskq:batch:{batch.id}", "title", "At https://a.example, note {{a}}")
    store.redis.set(
        f"deskq:spec:{store.rows(batch.id)[0].id}",
        json.dumps(row | {"pool": "default", "profile": "a"}),
    )
    job = store.submit(launch=["https://b.example/x"])

    store.run(migrate(store.use))

    jobs = store.rows(batch.id)[0], store.run(store.jobs.get(job.id))
    assert [(each.sites, each.keeps_to_sites) for each in jobs] == [
        (["https://a.example"], True),
        (["https://b.example"], False),
    ]


def test_older_jobs_get_their_effects_and_their_keys_go_by_them(store):
    rows = [spec(task=name, key=name) | {"row": {}} for name in ("idle", "done", "lost", "read")]
    rows.append(spec(task="bare") | {"row": {}})
    batch, member = store.submit_batch(rows), store.member()
    checked = Check(text="Saved", passed=True, detail="")
    for lease in iter(lambda: store.claim(member), None):
        if (name := lease.job.task) != "idle":
            store.run(lease.record(StepReport(step=step(), acts=True)))
        done = Ending(status="completed", checks=[checked] * (name == "read"))
        store.run(
            lease.finish(Finish(ending=Ending.failure("stuck", "") if name == "lost" else done))
        )
    later = store.submit_batch(rows[1:3])
    # As a release left them.
    store.redis.delete(*store.redis.keys("deskq:*effect:*"), *store.redis.keys("deskq:held:*"))
    for name in store.redis.keys("deskq:job:*"):
        store.redis.hdel(name, "effect", "checked")
    store.redis.zadd("deskq:ended_batches", {batch.id: 1})

    store.run(migrate(store.use))

    effects = [row.effect for row in store.rows(batch.id)]
    assert effects == ["none", "claimed", "in_doubt", "confirmed", "claimed"]
    assert store.run(store.batches.get(later.id)).effects["in_doubt"] == 1
    assert store.redis.zscore("deskq:ended_batches", batch.id) is None
    assert store.submit_batch(rows[:4]).total == 1
    with pytest.raises(Conflict, match="has been run before"):
        store.submit_batch([rows[4] | Marks().next_for(rows[4])])


def test_a_program_that_meets_a_newer_format_says_so_and_stops(tmp_path):
    with Fleet(tmp_path) as fleet:
        redis, api = fleet.redis.client, ("api", "--port", fleet.port)
        settings = fleet.worker_settings() | {"DESKQ_REDIS_URL": fleet.redis.url}
        released = release_at(LAST, tmp_path / "code").settings
        old_worker = fleet.cli("worker", "--virtual", "800x600", **settings | released)
        assert "format 2, which is newer than this program. Upgrade deskq." in old_worker.stderr
        redis.hset("deskq:migrations", "done", 99)
        assert "with migration 99, which is newer" in fleet.cli(*api, **settings).stderr

        redis.set("deskq:format", "3")

        until(lambda: not fleet.api.is_running)
        assert fleet.api.popen.returncode == 1 and "format 3, which is newer" in fleet.api.log
        assert "format 3, which is newer" in fleet.cli(*api, **settings).stderr
