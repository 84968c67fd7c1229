"""A fresh desktop is fit for work: nothing of its own is in the way, and its apps can be opened."""

import io
import json
import shutil
import sys

import numpy as np
import openpyxl
import pytest

from deskq_worker.desktop.hosting import apps, programs
from tests.support.fake_desk import FakeDesk
from tests.support.fakes import ScriptedReviewer
from tests.support.model.script import call, done
from tests.support.web import Site

SIGN_IN = """<html lang=fr><form method=post action=/home>Identifiant et mot de passe
<input name=user autofocus autocomplete=username><input name=password type=password><button>OK
</button></form><script>const {timeZone} = Intl.DateTimeFormat().resolvedOptions()
fetch("/", {method: "POST", body: timeZone})</script>"""
HOME = """<html lang=fr><body style="background: #008000; color: #008000">Bienvenue chez vous.
Vos factures et vos commandes de la semaine sont toutes dans ce dossier."""


@pytest.fixture(scope="module")
def worker(fleet):
    return fleet.worker(TZ="Pacific/Auckland")


def until_done(*replies):
    """As a model would, it makes a call again if that was skipped."""

    def reply(request):
        return replies[sum(result.startswith("Done") for result in request.results)]

    return reply


def write(text):
    return call("type_text", text=text)


def test_a_browser_has_the_workers_time_zone_and_shows_no_bubble(fleet, worker):
    site = fleet.own(Site({"/": SIGN_IN, "/home": HOME}))
    model = until_done(write("clerk\t{{secret.PIN}}\n"), call("wait", seconds=2), done("In."))

    run = worker.run(model, launch=[site.url], secrets={"PIN": "quay-7741"})

    assert site.posts == ["Pacific/Auckland", "user=clerk&password=quay-7741"]
    assert (np.asarray(run.requests[-1].screen)[130:-10, 10:-10] == (0, 128, 0)).all()


def test_an_app_has_the_workers_locale(fleet):
    app = json.dumps({"app": "sh -c 'echo $LANG $LC_TIME $LC_ALL > seen; exec xterm'"})
    worker = fleet.worker(DESKQ_APPS=app, LANG="de_DE.UTF-8", LC_TIME="en_GB.UTF-8", LC_ALL="C")

    job = worker.run(done(), launch=["app"], collect=["seen"]).job

    assert fleet.client.download(job, "seen") == b"de_DE.UTF-8 en_GB.UTF-8\n"


def saved(fleet, worker, app, name, content, text):
    model = until_done(
        write(text), call("press_keys", keys=["ctrl", "s"]), call("wait", seconds=2), done("Saved.")
    )
    files = {name: fleet.client.upload(content)}
    run = worker.run(model, launch=[app], files=files, collect=[name])
    return io.BytesIO(fleet.client.download(run.job, name))


def test_a_spreadsheet_opens_on_its_file_and_keeps_what_is_typed(fleet, worker):
    book, typed = openpyxl.Workbook(), ["Coffee beans", "Coffee", "teh (c) TWo -- 1st", "1000"]
    book.active["C9"] = "kept"
    book.save(file := io.BytesIO())

    file = saved(fleet, worker, "spreadsheet", "a b.xlsx", file.getvalue(), "\n".join([*typed, ""]))

    sheet = openpyxl.load_workbook(file).active
    assert ([str(cell.value) for cell in sheet["A"][:4]], sheet["C9"].value) == (typed, "kept")


def test_a_document_opens_on_its_file_and_keeps_what_is_typed(fleet, worker):
    typed = 'teh "quoted" (c) 1/2 -- end. next *word* '

    file = saved(fleet, worker, "document", "letter.txt", b"kept\n", typed)

    assert file.getvalue().decode("utf-8-sig") == f"{typed}kept\n"


def test_the_model_opens_an_app_by_name(worker):
    run = worker.run(call("open_app", name="editor"), done("Open."))

    before, after = (np.asarray(request.screen).mean() for request in run.requests)
    assert (run.outcomes, run.job.acted, before < 5, after > 20) == (["done"], True, True, True)


@pytest.mark.quick
def test_opening_takes_no_command_and_obeys_tools_and_approval(model_server):
    def opened(name, verdict="approve", **fields):
        desk = FakeDesk(model_server, apps=["editor", "browser"])
        desk.reviewer = ScriptedReviewer(verdict)
        desk.run(call("open_app", name=name), done(), approval="each", **fields)
        return desk.window.opened

    assert opened("editor") == ["editor"]
    assert opened("editor", "refuse") == opened("editor", tools=["click"]) == []
    assert opened("editor --new") == opened("https://example.invalid") == []


def test_a_clipboard_that_cannot_be_read_is_not_offered(fleet, tmp_path):
    for program in ("Xvfb", "openbox", "setpriv", "dbus-daemon", "bwrap", "echo"):
        (tmp_path / program).symlink_to(shutil.which(program))

    run = fleet.worker(PATH=tmp_path).run(done(), tools=["click", "read_clipboard"])

    assert (run.ending, set(run.requests[0].tools)) == ("completed", {"click", "done"})


@pytest.mark.quick
def test_on_windows_commands_addresses_and_variables_arrive_whole(monkeypatch):
    address, ledger = "https://a.invalid/?b=1&c=2", r"C:\Program Files\Ledger\ledger.exe"
    monkeypatch.setattr(sys, "platform", "win32")
    monkeypatch.setattr(shutil, "which", str)
    monkeypatch.setattr(apps, "_office_apps", dict)
    monkeypatch.setenv("ProgramFiles(x86)", "C:")

    assert apps.launch_for(address, {}).command[::2] == ["rundll32", address]
    own = apps.launch_for("ledger", {"ledger": rf'"{ledger}" D:\books'})
    assert own.command == [ledger, r"D:\books"]
    assert programs.session_environment()["ProgramFiles(x86)"] == "C:"
