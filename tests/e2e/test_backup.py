"""Backups and the secret key, by the commands of docs/how-to/upgrading.md."""

import re
import threading
from pathlib import Path

import pytest

from tests.support.fleet import DESKQ, Fleet
from tests.support.model.script import call, done
from tests.support.processes import Process, free_port, until
from tests.support.receiver import Receiver

PAGE = (Path(__file__).parents[2] / "docs" / "how-to" / "upgrading.md").read_text()
KEY = "secret-key-of-the-tests"
TYPING = call("type_text", text="{{secret.PIN}}"), done("Typed.")


def follow(heading, fleet, folder, **settings):
    section = PAGE.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    commands = "".join(re.findall(r"```sh\n(.*?)```", section, re.DOTALL))
    return fleet.shell(f"cd {folder}; exec 2>&1\n{commands}", **as_its_api(fleet) | settings)


def as_its_api(fleet):
    names = "DESKQ_REDIS_URL", "DESKQ_DATA_DIR", "DESKQ_SECRET_KEY"
    return {name: fleet.api.environment[name] for name in names}


def new_fleet(folder):
    folder.mkdir()
    return Fleet(folder)


@pytest.fixture(scope="module")
def backup(tmp_path_factory):
    """Made while batches are being submitted and cancelled."""
    folder = tmp_path_factory.mktemp("backup")
    with new_fleet(folder / "lost") as lost:
        client, desk, is_over = lost.client, lost.desk(), threading.Event()
        files = {"in.txt": client.upload(b"input")}
        fields = {"secrets": {"PIN": "4711"}, "files": files, "collect": ["*"]}
        ended = desk.run(*TYPING, **fields).job
        queued = client.submit("Later", key="later", pool="none", **fields)
        client.add_schedule("hourly", "0 * * * *", job={"task": "a"})
        client.add_api_key("leaver", role="read")

        def churn():
            while not is_over.is_set():
                client.cancel_batch(client.submit_batch(["a"] * 10, pool="none", again=True))

        (thread := threading.Thread(target=churn)).start()
        follow("Back up", lost, folder)
        is_over.set()
        thread.join()
    return folder, ended, queued


def test_a_backup_of_a_busy_fleet_opens_whole_and_nothing_of_it_runs_unasked(backup, tmp_path):
    folder, ended, queued = backup
    with new_fleet(tmp_path / "new") as new:
        client, told = new.client, follow("Restore", new, folder)

        assert "withdrawn since then is back. Check these: leaver" in told and queued.id in told
        assert (client.get(ended).answer, client.download(ended, "in.txt")) == ("Typed.", b"input")
        assert client.steps(ended)[0].tool == "type_text"
        held = client.get(queued)
        assert (held.status, held.error.code, held.effect) == ("failed", "state_lost", "in_doubt")
        assert [each.paused for each in client.schedules()] == [True]
        for batch in client.batches():
            assert sum(batch.counts.values()) == len(list(client.jobs(batch=batch))) == 10
        desk = new.desk("--pool", "none")
        assert desk.entry.state == "paused"
        new.model.script(*TYPING, task="Later")
        client.resume_worker(desk.name)
        assert client.wait(client.retry(client.resolve(held, done=False)), 60).status == "completed"
        assert desk.window.text == "4711"
        again = new.cli("restore", folder / "deskq.tar", **as_its_api(new))
        assert (again.returncode, "only into an empty" in again.stderr) == (1, True)
    assert KEY.encode() not in (folder / "deskq.tar").read_bytes()


def test_a_damaged_backup_or_a_wrong_key_restores_nothing(backup, tmp_path):
    whole = (backup[0] / "deskq.tar").read_bytes()
    cases = [
        (whole.replace(b"input", b"inpux"), KEY, "does not match its checksum"),
        (whole[: whole.rindex(b"././@PaxHeader")], KEY, "is damaged"),
        (b"not a backup", KEY, "is no backup"),
        (whole, "another key", "another secret key"),
    ]
    with new_fleet(tmp_path / "new") as new:
        new.api.stop()
        for content, key, told in cases:
            (tmp_path / "copy.tar").write_bytes(content)

            result = new.cli(
                "restore", tmp_path / "copy.tar", **as_its_api(new) | {"DESKQ_SECRET_KEY": key}
            )

            assert (result.returncode, told in " ".join(result.stderr.split())) == (1, True), (
                result.stderr
            )
            assert not new.redis.client.exists("deskq:jobs", "deskq:restoring")


@pytest.mark.parametrize("has_ring", [True, False], ids=["today's", "upgraded"])
def test_a_wrong_secret_key_is_refused_and_a_rotation_loses_nothing(tmp_path, has_ring):
    with Fleet(tmp_path) as fleet:
        client, task = fleet.client, fleet.model.script(*TYPING)
        fields = {"secrets": {"PIN": "4711"}, "pool": "later", "idempotency_key": "once"}
        job, receiver = client.submit(task, **fields), Receiver(client, "job.ended")
        fleet.api.stop()
        if not has_ring:
            fleet.redis.client.delete("deskq:keyring")
        for key in ("wrong", ""):
            environment = fleet.api.environment | {"DESKQ_SECRET_KEY": key}
            wrong = Process(
                [*DESKQ, "api", "--port", free_port()], tmp_path / "wrong.log", environment
            )
            assert (wrong.popen.wait(30), "DESKQ_OLD_SECRET_KEY" in wrong.log) == (1, True)

        fleet.start_api(fleet.port, DESKQ_SECRET_KEY="new", DESKQ_OLD_SECRET_KEY=KEY).stop()
        fleet.start_api(fleet.port, DESKQ_SECRET_KEY="new")

        assert client.submit(task, **fields).id == job.id
        desk = fleet.desk("--pool", "later")
        assert (client.wait(job, 60).status, desk.window.text) == ("completed", "4711")
        until(lambda: receiver.of_type("job.ended"))
        receiver.stop()
