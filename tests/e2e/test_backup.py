"""The commands of docs/how-to/upgrading.md, run as they are written there."""

import re
import subprocess
import sys
from pathlib import Path

from tests.support.fleet import Fleet
from tests.support.model.script import call, done

PAGE = (Path(__file__).parents[2] / "docs" / "how-to" / "upgrading.md").read_text()


def commands_under(heading):
    section = PAGE.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    return re.findall(r"```sh\n(.*?)```", section, re.DOTALL)


def test_a_backup_restores_jobs_blobs_and_secrets_on_another_machine(tmp_path):
    def follow(commands, fleet):
        environment = fleet.api.environment | {
            "PATH": f"{Path(sys.executable).parent}:{fleet.api.environment['PATH']}",
            "BLOBS": str(fleet.folder / "api-data" / "blobs"),
            "REDIS_DIR": str(fleet.folder / "redis"),
        }
        shell = ["bash", "-euc", commands]
        return subprocess.check_output(shell, cwd=tmp_path, env=environment, text=True)

    def new_fleet(name, **settings):
        (redis_dir := tmp_path / name / "redis").mkdir(parents=True)
        return Fleet(tmp_path / name, redis_options=["--dir", redis_dir], api_settings=settings)

    (back_up,), (restore, list_candidates) = commands_under("Back up"), commands_under("Restore")
    with new_fleet("lost") as lost, new_fleet("new", DESKQ_SECRET_KEY="another key") as new:
        task = new.model.script(call("type_text", text="{{secret.PIN}}"), done("Typed."))
        files = {"in.txt": lost.client.upload(b"input")}
        job = lost.client.submit(task, secrets={"PIN": "4711"}, files=files, collect=["*"])
        follow(back_up, lost)

        new.api.stop()
        new.redis.stop()
        secret_key = follow(f"{restore}\nprintenv DESKQ_SECRET_KEY", new).strip()
        new.redis.start()
        new.api = new.start_api(new.port, DESKQ_SECRET_KEY=secret_key)

        assert job.id in follow(list_candidates, new)
        desk = new.desk("--pool", "default")
        assert new.client.wait(job, 60).status == "completed"
        assert desk.window.text == "4711"
        assert new.client.download(job, "in.txt") == b"input"
