"""What a virtual desktop's programs are shown, and what happens where they cannot be confined."""

import json
import os

import psutil
import pytest

from tests.support import users
from tests.support.fleet import SANDBOXED_BROWSER
from tests.support.model.script import HANG, done
from tests.support.processes import until
from tests.support.web import Site

NOSY_APP = """#!/bin/sh
cd "{0}"
for file in reference/a books/a named private/a installed/data/key /etc/shadow /etc/passwd; do
  cat $file > /dev/null && echo "read $file"
  touch -c $file && test -e $file && echo "write $file"
done > "$HOME/found" 2> /dev/null
cat /proc/[0-9]*/comm > "$HOME/processes"
exec xterm
"""


def test_an_app_is_shown_the_system_its_own_and_what_the_operator_names(fleet, tmp_path):
    for name in ("reference/a", "books/a", "named", "private/a", "installed/data/key"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("a")
    (app := tmp_path / "app" / "bin" / "nosy").parent.mkdir(parents=True)
    app.write_text(NOSY_APP.format(tmp_path))
    app.chmod(0o755)
    folders = {"reference": "read", "books": "write", "installed": "read"}
    worker = fleet.worker(
        DESKQ_APPS=json.dumps({"nosy": f"{app} --open={tmp_path}/named"}),
        DESKQ_DESKTOP_FOLDERS=json.dumps({str(tmp_path / n): how for n, how in folders.items()}),
        DESKQ_DATA_DIR=tmp_path / "installed" / "data",
    )

    job = worker.run(done(), launch=["nosy"], collect=["*"]).job

    assert fleet.client.download(job, "found").decode().splitlines() == [
        *("read reference/a", "read books/a", "write books/a", "read named", "write named"),
        "read /etc/passwd",
    ]
    assert set(fleet.client.download(job, "processes").split()) <= {b"bwrap", b"nosy", b"cat"}


@pytest.fixture
def forbidding(fleet):
    """A PATH on which bubblewrap fails, as it does where the kernel forbids it."""
    folder = users.own_folder(fleet, users.ORDINARY)
    (folder / "bwrap").write_text("#!/bin/sh\necho 'bwrap: No permissions' >&2; exit 1")
    (folder / "bwrap").chmod(0o755)
    return f"{folder}:{os.environ['PATH']}"


def test_a_worker_that_cannot_confine_says_so_and_runs_only_if_told_to(fleet, forbidding):
    refusal = fleet.cli(
        "worker", "--virtual", "640x480", **fleet.worker_settings(), PATH=forbidding
    )

    assert refusal.returncode == 1
    assert all(words in refusal.stderr for words in ("No permissions", "apt", "DESKQ_CONFINE=0"))
    assert fleet.worker(PATH=forbidding, DESKQ_CONFINE=0).run(done()).ending == "completed"


def test_with_another_user_it_only_warns(fleet, forbidding):
    users.require_root()

    worker = fleet.worker(PATH=forbidding, DESKQ_DESKTOP_USER=users.ORDINARY)

    assert "not confined, and see all that nobody can" in worker.log


def test_chromium_keeps_its_sandbox_for_another_user(fleet):
    users.require_root()
    site, apps = fleet.own(Site({"/": "Hello"})), json.dumps({"browser": SANDBOXED_BROWSER})
    worker = fleet.worker(DESKQ_DESKTOP_USER=users.ORDINARY, DESKQ_APPS=apps)

    job = worker.submit(HANG, launch=[site.url], profile="shop")

    until(lambda: fleet.model.requests[job.task], 60, lambda: fleet.client.get(job))
    family = psutil.Process(worker.popen.pid).children(recursive=True)
    commands = [" ".join(each.as_dict(["cmdline"], ad_value=[])["cmdline"]) for each in family]
    assert any("--type=renderer" in each for each in commands) and "/" in site.asked
    assert not any("--no-sandbox" in each for each in commands)
    fleet.client.cancel(job)
