"""`deskq up`, installed as a user would install it."""

import json
import shutil
import sys
from contextlib import ExitStack
from pathlib import Path

import httpx2
import psutil
import pytest
import redis

from tests.support.installing import ROOT, UV, installed, sh
from tests.support.processes import Process, clean_environment, free_port, is_alive, until


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as a repository, so that uncommitted changes are tested too."""
    copy = tmp_path_factory.mktemp("repository")
    ignored = shutil.ignore_patterns(".*", "__pycache__", "tests", "demo-output", "preact")
    shutil.copytree(ROOT, copy, ignore=ignored, dirs_exist_ok=True)
    git = ("git", "-C", copy, "-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Copy"]):
        sh(*git, *arguments)
    return copy


def install(source, repository, folder):
    requirement = f"git+file://{repository}"
    if source == "wheel":
        sh(*UV, "build", "--wheel", "-o", folder / "dist", repository)
        (requirement,) = (folder / "dist").glob("*.whl")
    return installed(requirement, folder)


class Up(Process):
    def __init__(self, deskq, folder, desktops, port=None):
        self.deskq, self.data, self.port = deskq, folder / "my data", port or free_port()
        command = [deskq, "up", "--port", self.port, "--desktops", desktops]
        environment = clean_environment(DESKQ_DATA_DIR=self.data)
        (log := folder / "up.log").write_text("")
        super().__init__(command, log, environment)
        until(lambda: "deskq is up" in self.log or not self.is_running, 120)
        assert self.is_running, self.log

    def cli(self, *arguments):
        options = {"env": self.environment, "cwd": self.log_path.parent}
        return json.loads(sh(self.deskq, *arguments, "--json", **options))

    def stop_cleanly(self):
        family = psutil.Process(self.popen.pid).children(recursive=True)
        self.popen.terminate()
        assert self.popen.wait(60) == 0
        until(lambda: not any(is_alive(process.pid) for process in family))


@pytest.mark.timeout(400)
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_runs_a_job_beside_the_users_own_modules(source, repository, tmp_path):
    deskq = install(source, repository, tmp_path)
    for name in ("schemas", "api", "worker", "store", "numpy"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('the wrong module')")
    up = Up(deskq, tmp_path, desktops=1)

    job = up.cli("submit", 'type "It works", read the screen', "--launch", "editor", "--wait")

    assert "It works" in job["answer"]
    assert "It is no AI" in up.log
    assert httpx2.get(f"http://127.0.0.1:{up.port}/dashboard/preact/preact.js").is_success
    up.stop_cleanly()


def test_jobs_survive_a_restart_in_a_private_and_durable_redis(tmp_path):
    deskq = Path(sys.executable).with_name("deskq")
    first = Up(deskq, tmp_path, desktops=0)
    job = first.cli("submit", "wait 1")
    state = first.data / "up.json"
    url = json.loads(state.read_text())["redis_url"]
    config = redis.Redis.from_url(url, decode_responses=True).config_get("*")
    first.stop_cleanly()

    second = Up(deskq, tmp_path, desktops=1)

    until(lambda: second.cli("status", job["id"])["status"] == "completed")
    assert (config["bind"], config["appendfsync"]) == ("127.0.0.1", "always")
    assert len(config["requirepass"]) >= 32
    assert state.stat().st_mode & 0o077 == 0
    second.stop_cleanly()


def test_a_worker_on_the_same_machine_joins_and_finds_it_again_after_a_restart(tmp_path):
    deskq = Path(sys.executable).with_name("deskq")
    with ExitStack() as stack:
        first = Up(deskq, tmp_path, desktops=0)
        stack.callback(first.stop)
        environment = first.environment | {"DESKQ_DIALECT": "offline"}
        command = [deskq, "worker", "--virtual", "800x600"]
        stack.callback(Process(command, tmp_path / "worker.log", environment).kill)
        until(lambda: first.cli("workers")["items"], 60)
        first.stop_cleanly()

        second = Up(deskq, tmp_path, desktops=0, port=first.port)
        stack.callback(second.stop)

        assert second.cli("submit", "wait 1", "--wait")["status"] == "completed"
