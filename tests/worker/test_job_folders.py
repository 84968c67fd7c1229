"""What becomes of a job's folder and its desktop's, when workers die and desktops are kept."""

import errno
import json
import os
import shutil
import tempfile
from pathlib import Path

import pytest

from deskq_worker.attempt.folder import JobFolder
from deskq_worker.attempt.leftovers import tidy_up
from deskq_worker.desktop.hosting.scratch import Scratch
from tests.support.model.script import HANG, call, click, done
from tests.support.processes import strays_of, until
from tests.support.web import Site

SIGNED_IN_APP = """#!/bin/sh
mkdir -p "$XDG_CONFIG_HOME" && echo session > "$XDG_CONFIG_HOME/Cookies"
setsid sleep 600 & echo $XAUTHORITY > stray
exec xterm
"""
DOWNLOAD_PAGE = """<a download="{0}.txt" href="data:text/plain,{0}"
style="position: fixed; inset: 0">{0}</a>"""


@pytest.fixture
def temporary(monkeypatch):
    """In place of the machine's, where any other test's worker may tidy up."""
    with tempfile.TemporaryDirectory() as folder:  # short, as Chromium puts a socket in it
        monkeypatch.setattr(tempfile, "tempdir", folder)
        yield Path(folder)


def test_the_next_worker_clears_away_what_a_dead_one_left_and_no_more(fleet, temporary, tmp_path):
    (tmp_path / "app").write_text(SIGNED_IN_APP)
    settings = {"TMPDIR": temporary, "DESKQ_APPS": json.dumps({"app": f"sh {tmp_path / 'app'}"})}

    def at_work(**more):
        worker = fleet.worker(**settings, **more)
        job = worker.submit(HANG, launch=["app"])
        until(lambda: fleet.model.requests[job.task])
        return worker, job

    living, _ = at_work(DESKQ_SPARE_DESKTOP=0)  # or its folders could be taken for the other's
    of_the_living = set(temporary.iterdir())
    dead, job = at_work()
    of_the_dead = set(temporary.iterdir()) - of_the_living
    dead.kill()
    assert len(list(temporary.rglob("Cookies"))) == 2

    successor = fleet.worker(**settings)

    until(lambda: not of_the_dead & set(temporary.iterdir()))
    assert of_the_living < set(temporary.iterdir())
    assert len(list(temporary.rglob("Cookies"))) == 1
    kept = fleet.folder / f"{successor.name}-data" / "leftovers" / f"{job.id}.1"
    until(lambda: not strays_of((kept / "stray").read_text()))
    assert [len(strays_of(stray.read_text())) for stray in temporary.rglob("stray")] == [1]
    for worker in (living, successor):
        worker.stop()
    assert list(temporary.iterdir()) == []


def test_leftovers_that_cannot_be_moved_are_moved_later(temporary, tmp_path, monkeypatch):
    def fails(number):
        def fail(*_, **__):
            raise OSError(number, os.strerror(number))

        return fail

    folder = JobFolder(Scratch.create("job"))
    (folder.path / "report.txt").write_text("An hour's work")
    os.mkfifo(folder.path / "pipe")
    monkeypatch.setattr(os, "rename", fails(errno.EXDEV))  # the data folder is on another disk

    with monkeypatch.context() as full_disk:
        full_disk.setattr(shutil, "copyfile", fails(errno.ENOSPC))
        folder.put_away(tmp_path)
        tidy_up(tmp_path, keep_seconds=60)
    assert (folder.path / "report.txt").exists()
    tidy_up(tmp_path, keep_seconds=60)

    assert [file.read_text() for file in tmp_path.glob("*/*")] == ["An hour's work"]
    assert list(temporary.iterdir()) == []


def test_a_data_folder_that_takes_no_leftovers_costs_no_file(temporary, tmp_path):
    folder = JobFolder(Scratch.create("job"))
    (folder.path / "report.txt").touch()
    (tmp_path / "leftovers").touch()

    folder.put_away(tmp_path / "leftovers")

    assert (folder.path / "report.txt").exists()


def test_on_a_kept_desktop_each_job_gets_its_own_downloads(fleet):
    site = fleet.own(Site({f"/{name}": DOWNLOAD_PAGE.format(name) for name in ("one", "two")}))
    worker = fleet.worker(DESKQ_KEEP_DESKTOP=1)

    def downloads(name, **fields):
        def policy(request):
            clicked = sum(result.startswith("Done: click") for result in request.results)
            if not clicked or "the task is not finished" in request.results[-1]:
                return call("wait", seconds=1) if clicked else click(300, 700)
            return done()

        expect = [{"file": f"Downloads/{name}.txt"}]
        job = worker.run(policy, collect=["**/*.txt"], expect=expect, **fields).job
        return [artifact.name for artifact in job.artifacts]

    assert downloads("one", launch=[f"{site.url}/one"]) == ["Downloads/one.txt"]
    assert downloads("two", launch=[f"{site.url}/two"]) == ["Downloads/two.txt"]
    assert downloads("two") == ["Downloads/two.txt"]  # from the window that was left open
