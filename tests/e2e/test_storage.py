"""A Redis that forgets, disks that fill up, and what is left of an old or a deleted job."""

import io

import pytest
from PIL import Image

from deskq import ApiError
from tests.support import disks
from tests.support.fleet import DESKQ, Fleet
from tests.support.model.script import click, done
from tests.support.processes import Process, free_port, until
from tests.support.redis_server import RedisServer
from tests.support.tricky.careless import SAVE, VALUE, fill
from tests.support.tricky.stage import Stage


@pytest.mark.parametrize(
    "options, told",
    [
        (("--appendonly", "no"), "`appendonly yes`"),
        (("--appendfsync", "everysec"), "`appendfsync always`"),
        (("--maxmemory-policy", "allkeys-lru"), "`maxmemory-policy noeviction`"),
        (("--rename-command", "CONFIG", ""), "DESKQ_REDIS_IS_DURABLE=1"),
    ],
)
def test_the_api_does_not_start_on_a_redis_that_can_forget(fleet, tmp_path, options, told):
    redis = fleet.own(RedisServer(tmp_path, *options))
    environment = fleet.api.environment | {"DESKQ_REDIS_URL": redis.url}

    api = Process([*DESKQ, "api", "--port", free_port()], tmp_path / "api.log", environment)

    assert (api.popen.wait(30), told in " ".join(api.log.split())) == (1, True)
    if "CONFIG" in options:
        own = {"DESKQ_REDIS_URL": redis.url, "DESKQ_DATA_DIR": tmp_path}
        fleet.start_api(free_port(), DESKQ_REDIS_IS_DURABLE=1, **own).stop()


@pytest.mark.parametrize("is_api_restarted", [False, True])
def test_rows_that_redis_has_forgotten_are_in_doubt_and_not_entered_again(
    tmp_path, is_api_restarted
):
    with Fleet(tmp_path) as fleet:
        client, tasks = fleet.client, {n: f"Enter {n}" for n in (100, 200, 300)}
        for number, task in tasks.items():
            fleet.model.script(lambda r, n=number: done() if r.results else click(n, n), task=task)

        def submit(*numbers):
            return client.submit_batch(
                template="Enter {{n}}", rows=[{"n": n} for n in numbers], key="{{n}}"
            )

        known, state = submit(100), fleet.redis.save_state()
        desk = fleet.desk("--pool", "default")
        for batch in (known, submit(200)):
            assert client.wait_batch(batch, 60).counts["completed"] == 1

        if is_api_restarted:
            fleet.api.kill()
        fleet.redis.go_back_to(state)
        if is_api_restarted:
            fleet.restart_api()

        rows = list(client.results(client.wait_batch(submit(100, 200, 300), 60)))
        found = {job.key: (job.error and job.error.code, job.effect) for job in rows}
        held = "state_lost", "in_doubt"
        assert found == {"100": held, "200": held, "300": (None, "claimed")}
        assert len(desk.window.clicks) == len(set(desk.window.clicks)) == 3
        assert "deskq_redis_losses_total 1.0" in fleet.http.get("/metrics").text


def test_a_file_waits_on_its_worker_for_room_and_nothing_starts_meanwhile(fleet, desk):
    client, files = fleet.client, {"in.txt": fleet.client.upload(b"input")}
    full = disks.refusing_writes(fleet.api)

    def fill_the_disk(_):
        full.__enter__()
        return done()

    task = fleet.model.script(click(), fill_the_disk)
    fields = {
        "pool": desk.name,
        "files": files,
        "collect": ["in.txt"],
        "expect": [{"file": "in.txt"}],
    }
    try:
        batch = client.wait_batch(client.submit_batch([task], **fields), 60)
        (job,), waiting = (
            client.jobs(batch=batch),
            client.submit(fleet.model.script(done()), pool=desk.name),
        )

        assert (batch.files_missing, job.artifacts[0].is_due, job.verified) == (1, True, False)
        assert [fleet.cli("watch", each.id).returncode for each in (job, batch)] == [1, 1]
        assert fleet.http.get("/readyz").status_code == 503
        assert job.id in until(lambda: desk.entry.reason)
        assert client.get(waiting).status == "queued"
    finally:
        full.__exit__(None, None, None)

    assert client.wait(waiting, 60).status == "completed"
    job = client.get(job)
    assert (client.download(job, "in.txt"), job.missing_files, job.verified) == (b"input", [], True)
    assert client.get_batch(batch).files_missing == 0


def test_a_worker_whose_disk_is_full_steps_out_and_says_why(fleet):
    folder = fleet.folder / "small-disk"
    worker = fleet.desk(prefix=disks.with_own_disk(folder, 120), DESKQ_DATA_DIR=folder)

    with disks.filled(worker, folder):
        assert "MiB free" in until(lambda: worker.entry.reason)
        job = fleet.client.submit(fleet.model.script(done()), pool=worker.name)
        assert "MiB free" in until(lambda: fleet.client.get(job).hint)

    assert fleet.client.wait(job, 60).status == "completed"
    worker.stop()


def test_deleting_a_job_removes_what_it_left_on_its_worker(fleet, desk):
    def leave_a_file(request):
        folder = next(word for word in request.words.split() if "deskq-job-" in word)
        (fleet.folder / folder.rstrip(".,") / "download.pdf").write_text("private")
        return done()

    deleted, kept = (desk.run(leave_a_file).job for _ in range(2))
    leftovers = fleet.folder / f"{desk.name}-data" / "leftovers"
    until(lambda: list(leftovers.glob(f"{kept.id}.*")))

    fleet.client.delete(deleted)

    until(lambda: not list(leftovers.glob(f"{deleted.id}.*")))
    assert list(leftovers.glob(f"{kept.id}.*/download.pdf"))


def test_an_old_job_keeps_its_steps_and_its_evidence_but_no_other_picture(tmp_path):
    with Fleet(tmp_path, api_settings={"DESKQ_KEEP_PICTURES_SECONDS": 1}) as fleet:
        client, redis = fleet.client, fleet.redis.client
        unread = fleet.desk().run(click(), done()).job
        job = (
            Stage(fleet).show("<input id=v name=v>").run(fill(VALUE, "7"), click(*SAVE), done()).job
        )
        evidence, steps = client.screenshot(job, 2), client.steps(job)

        until(lambda: not redis.exists("deskq:unarchived", "deskq:unthinned"))

        assert not redis.exists(f"deskq:steps:{job.id}")
        assert (client.get(job), client.steps(job)) == (job, steps)
        assert client.steps(job, after=2) == steps[2:]
        then, now = (Image.open(io.BytesIO(each)) for each in (evidence, client.screenshot(job, 2)))
        assert (now.format, now.convert("RGB").tobytes()) == ("WEBP", then.convert("RGB").tobytes())
        with pytest.raises(ApiError, match="no such screenshot"):
            client.screenshot(job, 1)
        assert client.screenshot(unread, 1)  # any step of that job may have sent something
