"""Compose, separate hosts, TLS, and `deskq doctor`."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from deskq import Client
from deskq.doctor.trial import TASK
from tests.support.certificates import self_signed
from tests.support.fleet import Fleet
from tests.support.marksman import click_the_mark
from tests.support.model.script import done
from tests.support.model.server import KEY, ModelServer
from tests.support.processes import (
    Process,
    clean_environment,
    free_port,
    require,
    until,
)

ROOT = Path(__file__).parents[2]
SNOOP = """sh -c 'id -un > user; cat /proc/[0-9]*/environ > stolen; ls "$0" >> stolen; xterm' """


def test_workers_on_separate_hosts_ride_out_a_partition(tmp_path):
    require(os.geteuid() == 0, "root, for network namespaces")

    command = ["unshare", "--net", sys.executable, "-m", "tests.e2e.partition", tmp_path]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)

    assert result.returncode == 0, result.stderr


def test_the_compose_file_is_valid_and_its_commands_run_a_job(tmp_path):
    require(shutil.which("docker-compose"), "Docker Compose")
    require(os.geteuid() == 0, "root, to run the desktop as another user")
    with ExitStack() as stack:
        stack.callback((model := ModelServer()).stop)
        given = {"REDIS_PASSWORD": "password", "DESKQ_API_KEY": "key", "DESKQ_MODEL": "scripted"}
        given |= {"OPENAI_BASE_URL": f"{model.url}/v1", "OPENAI_API_KEY": KEY}
        config = subprocess.check_output(
            ["docker-compose", "--env-file", os.devnull, "config", "--format", "json"],
            cwd=ROOT,
            env=clean_environment(**given),
            text=True,
        )
        services = json.loads(config)["services"]
        assert [name for name in services if "ports" in services[name]] == ["api"]
        assert not re.search("DESKQ_API_KEY|SECRET|REDIS", json.dumps(services["worker"]))

        # Outside Docker, only the addresses and the desktop's user differ.
        redis_port, api_port = free_port(), free_port()
        for theirs, ours in {
            "redis:6379": f"127.0.0.1:{redis_port}",
            "api:8000": "127.0.0.1:8000",
            "0.0.0.0": "127.0.0.1",
            ":8000": f":{api_port}",
            '"8000"': f'"{api_port}"',
            '"desktop"': '"nobody"',
            '"redis-server",': f'"redis-server", "--bind", "127.0.0.1", "--port", "{redis_port}",',
            "redis-cli": f"redis-cli -p {redis_port}",
            "$$": "$",
            "/keys/": f"{tmp_path}/key-of-",
        }.items():
            config = config.replace(theirs, str(ours))
        for name in ("redis", "api", "worker"):
            service, data = json.loads(config)["services"][name], tmp_path / name
            path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
            apps = json.dumps({"snoop": SNOOP + str(data / "spool" / "*")})
            own = {"PATH": path, "DESKQ_DATA_DIR": data, "DESKQ_APPS": apps}
            environment = clean_environment(**service["environment"] | own)
            process = Process(
                [*(service.get("entrypoint") or ()), *service["command"]],
                tmp_path / f"{name}.log",
                environment,
            )
            stack.callback(process.stop)
            kind, *check = service["healthcheck"]["test"]
            options = {"shell": kind == "CMD-SHELL", "env": environment, "capture_output": True}
            until(
                lambda check=check, options=options: (
                    not subprocess.run(check, **options).returncode
                ),
                60,
                lambda process=process: process.log,
            )

        client = stack.enter_context(Client(f"http://127.0.0.1:{api_port}", "key"))
        job = client.wait(client.submit("Look", launch=["snoop"], collect=["*"]), 60)

        assert job.status == "completed", job.error
        assert client.download(job, "user") == b"nobody\n"
        assert b"_KEY=" not in client.download(job, "stolen")


def test_redis_over_tls_is_verified(tmp_path):
    (certificate, key), port = self_signed(tmp_path), free_port()
    tls = ["--tls-port", port, "--tls-cert-file", certificate, "--tls-key-file", key]
    with Fleet(tmp_path, redis_options=[*tls, "--tls-auth-clients", "no"]) as fleet:
        url = fleet.redis.url.replace("redis:", "rediss:").replace(str(fleet.redis.port), str(port))
        assert "certificate verify failed" in fleet.cli("api", DESKQ_REDIS_URL=url).stderr
        fleet.api.environment["DESKQ_REDIS_URL"] = f"{url}?ssl_ca_certs={certificate}"
        fleet.restart_api()
        assert fleet.desk().run(done()).ending == "completed"

        fleet.api.environment["DESKQ_WORKER_REDIS_URL"] = f"rediss://127.0.0.1:{port}"
        fleet.restart_api()
        doubter = fleet.worker(wait=False)

        assert doubter.popen.wait(60) == 1
        assert "certificate verify failed" in doubter.log


def test_the_doctor_passes_a_sound_set_up(fleet):
    fleet.model.script(click_the_mark, task=TASK)

    result = fleet.cli("doctor", **fleet.worker_settings())

    assert result.returncode == 0, result.stdout + result.stderr
    assert "It hits the mark: 3 of 3 times." in result.stdout
    for finding in (
        "It accepts the key",
        "the worker's key",
        "The mouse obeys",
        "scripted answers",
        "see only their job",
    ):
        assert finding in result.stdout


def test_the_doctor_says_how_to_mend_each_fault(fleet):
    risky = {"appendonly": "no", "appendfsync": "everysec", "maxmemory-policy": "allkeys-lru"}
    for name, value in risky.items():
        fleet.redis.client.config_set(name, value)
    nowhere = free_port()
    fleet.redis.client.config_set("requirepass", "")
    wrong = {"DESKQ_REDIS_URL": f"redis://127.0.0.1:{fleet.redis.port}"}
    wrong |= {"DESKQ_URL": f"http://127.0.0.1:{nowhere}", "DISPLAY": f":{nowhere}"}

    result = fleet.cli("doctor", **fleet.worker_settings() | wrong | {"OPENAI_API_KEY": "wrong"})

    assert result.returncode == 1
    for advice in (
        "`appendonly yes`",
        "`appendfsync always`",
        "`maxmemory-policy noeviction`",
        "`requirepass`",
        "set DESKQ_URL",
        "The display cannot be used",
        "Check DESKQ_MODEL",
    ):
        assert advice in result.stdout
