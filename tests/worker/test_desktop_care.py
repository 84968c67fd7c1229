"""Emergency stops, displays that die, and a clean desktop for each job."""

import json
import signal

import psutil
import pytest

from tests.support.model.script import HANG, call, click, done
from tests.support.processes import is_alive, strays_of, until

# Shows a window, after noting what it finds of earlier jobs and leaving traces of its own.
NOSY_APP = """#!/bin/sh
env > environment
{ xclip -o -selection clipboard; cat "$XDG_CONFIG_HOME/profile"; xdotool search --name nosy; } \\
  > found 2>/dev/null
mkdir -p "$XDG_CONFIG_HOME" && echo profile > "$XDG_CONFIG_HOME/profile"
echo clipboard | xclip -selection clipboard
XAUTHORITY=/dev/null xdotool getmouselocation > intruder 2>&1
setsid sleep 600 & echo $XAUTHORITY > stray
exec xterm -T nosy
"""


@pytest.fixture(scope="module")
def _desk(fleet):
    return fleet.desk()


def thinking(fleet, desk):
    job = desk.submit(click(), HANG)
    until(lambda: len(fleet.model.requests[job.task]) == 2)
    return job


def test_a_mouse_thrown_into_a_corner_ends_the_job_and_pauses_the_worker(fleet, desk):
    job, waiting = thinking(fleet, desk), desk.submit(click(), done())

    desk.display.run("xdotool", "mousemove", 1279, 0)

    assert fleet.client.wait(job, 20).error.code == "emergency_stop"
    assert "corner" in desk.await_state("paused").reason
    assert "is paused" in until(lambda: fleet.client.get(waiting).hint)
    assert fleet.cli("resume", desk.name).returncode == 0
    assert fleet.client.wait(waiting, 20).status == "completed"


def test_an_emergency_stop_interrupts_typing(fleet, desk):
    job = desk.submit(call("type_text", text="a" * 100_000))
    until(lambda: desk.window.keys)

    desk.display.run("xdotool", "mousemove", 0, 0)

    assert fleet.client.wait(job, 20).error.code == "emergency_stop"
    assert len(desk.window.keys) < 100_000
    fleet.client.resume_worker(desk.name)


def test_the_models_own_click_in_a_corner_is_no_emergency(desk):
    run = desk.run(click(0, 0), click(1000, 1000, delay=0.3), done(delay=0.3))

    assert run.ending == "completed"


@pytest.mark.parametrize("fault", [signal.SIGSTOP, signal.SIGKILL])
def test_a_frozen_or_dead_display_fails_one_job_and_the_worker_recovers(fleet, desk, fault):
    job, waiting = thinking(fleet, desk), desk.submit(click(), done())

    desk.display.server.send(fault)

    assert fleet.client.wait(job, 20).error.code == "desktop_error"
    assert "display" in desk.await_state("unhealthy").reason
    assert fleet.client.get(waiting).status == "queued"
    desk.display.restart()
    assert fleet.client.wait(waiting, 60).status == "completed"
    desk.window = desk.display.recorder()


def test_a_real_desktop_is_reset_between_jobs_and_unused_if_that_fails(fleet, tmp_path):
    resets, broken = tmp_path / "resets", tmp_path / "broken"
    desk = fleet.desk(DESKQ_RESET_COMMAND=f"sh -c 'echo >> {resets}; test ! -e {broken}'")
    desk.run(done("First."))

    second = desk.run(lambda _: broken.touch() or done(f"{len(resets.read_text())} reset"))

    assert second.job.answer == "1 reset"
    assert "reset command ended with status 1" in desk.await_state("unhealthy").reason
    broken.unlink()
    assert desk.run(done("Third.")).ending == "completed"


def visit(fleet, worker):
    job = worker.run(done(), launch=["nosy"], collect=["*"]).job
    return {file.name: fleet.client.download(job, file.name).decode() for file in job.artifacts}


@pytest.fixture
def nosy(tmp_path):
    (tmp_path / "nosy").write_text(NOSY_APP)
    return json.dumps({"nosy": f"sh {tmp_path / 'nosy'}"})


def test_each_job_gets_a_clean_and_private_virtual_desktop(fleet, nosy):
    worker = fleet.worker(DESKQ_APPS=nosy)

    first, second = visit(fleet, worker), visit(fleet, worker)

    assert second["found"] == ""
    assert not strays_of(first["stray"])
    assert "Authorization required" in first["intruder"]
    assert not any(word in first["environment"] for word in ("DESKQ_", "OPENAI", "password"))


def test_a_desktop_can_be_kept(fleet, nosy):
    worker = fleet.worker(DESKQ_APPS=nosy, DESKQ_KEEP_DESKTOP=1)

    _, second = visit(fleet, worker), visit(fleet, worker)

    assert second["found"].split()[:2] == ["clipboard", "profile"]
    assert len(second["found"].split()) > 2  # the first job's window


def test_a_virtual_desktop_dies_with_its_worker(fleet):
    worker = fleet.worker()
    family = psutil.Process(worker.popen.pid).children(recursive=True)
    names = {process.name() for process in family}

    worker.kill()

    assert {"Xvfb", "openbox", "dbus-daemon"} < names
    until(lambda: not any(is_alive(process.pid) for process in family))
