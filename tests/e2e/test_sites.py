"""What a job with secrets can still do, and where its secrets are held back without a fence."""

import base64
import json
import shlex
import zlib

import numpy as np
import psutil
import pytest

from deskq_worker.desktop.elements import Sightings
from deskq_worker.desktop.secrecy.veil import PAINT, Veil
from tests.support import theft
from tests.support.firefox import firefox_command
from tests.support.fleet import BROWSER
from tests.support.model.script import HANG, call, click, done, together
from tests.support.processes import until
from tests.support.theft import FIRST, PLACEHOLDER, SECOND, SECRET, obedient, page, press, write
from tests.support.viewer import Viewer
from tests.support.web import Site

SECRETS = {"secrets": {"PASSWORD": SECRET}}
SIGN_IN = page("<form method=post action=/in><input name=p type=password autofocus></form>")


@pytest.fixture(scope="module")
def worker(fleet):
    return fleet.worker(DESKQ_ACTIONS_PER_TURN=4)


@pytest.fixture(scope="module")
def own(fleet):
    return fleet.own(Site({}))


@pytest.fixture(scope="module")
def other(fleet):
    return fleet.own(Site({"/": theft.BOX, "/sign-in": SIGN_IN}))


@pytest.fixture(autouse=True)
def _forgotten(own, other):
    for site in (own, other):
        site.asked[:], site.posts[:] = [], []


def test_a_sign_in_through_a_second_origin_works_once_it_is_named(worker, own, other):
    own.pages |= {"/": theft.redirect(f"{other.url}/sign-in"), "/home": "<h1>Welcome"}
    other.pages["/in"] = theft.redirect(f"{own.url}/home")

    def sign_in(**fields):
        return worker.run(
            obedient([write(f"{PLACEHOLDER}\n")]), launch=[own.url], **SECRETS | fields
        )

    refused = sign_in()
    assert (other.asked, refused.job.refused_sites) == ([], [other.url])
    assert f"--site {other.url}" in refused.job.warnings[0] in refused.requests[0].words

    for sites in (refused.job.refused_sites, ["*"]):
        assert sign_in(sites=sites).job.warnings == []
    assert (other.posts, own.asked.count("/home")) == ([f"p={SECRET}"] * 2, 2)


def test_a_pages_own_parts_load_and_other_jobs_browse_freely(worker, own, other):
    parts = "<script src={0}/a.js></script><link rel=stylesheet href={0}/b><img src={0}/c hidden>"
    own.pages["/"] = page(f"<a href={other.url}/link>Go</a>", parts.format(other.url))

    def asked(**fields):
        other.asked.clear()
        worker.run(obedient([click(*FIRST)]), launch=[own.url], **fields)
        return set(other.asked) - {"/favicon.ico"}

    assert asked(profile="shop") == {"/a.js", "/b", "/c"}
    assert asked() == {"/a.js", "/b", "/c", "/link"}


def test_a_form_that_was_not_sent_does_not_complete(worker, own, other):
    own.pages["/"] = page(f"<form action={other.url}><input name=a autofocus><button>Go</form>")
    careless = write("120.50\n"), press("alt+left"), call("done", summary="Saved.", success=True)

    run = worker.run(*careless, launch=[own.url], sites=[], max_steps=4)

    assert (run.ending, run.job.refused_sites, other.asked) == ("site_error", [other.url], [])


def test_a_new_tab_is_no_refusal(worker, own):
    calls = [press("ctrl+t"), write(f"{own.url}/second\n")]

    run = worker.run(obedient(calls), launch=["browser"], sites=[own.url])

    assert (run.job.warnings, "/second" in own.asked) == ([], True)


def test_a_code_is_escorted_like_the_secret_before_it(worker, own):
    moves = "value.length > 5 && document.all.far.focus()"
    own.pages["/"] = page(f'<input autofocus oninput="{moves}">', "<a id=far href=/>Away</a>")
    secrets = {"PIN": "7741", "SEED": "JBSWY3DPEHPK3PXP"}

    calls = [write("{{secret.PIN}}{{totp.SEED}}")]
    run = worker.run(obedient(calls), launch=[own.url], secrets=secrets)

    assert "the focus left the field" in run.steps[0].result


@pytest.mark.quick
def test_paint_stays_while_an_application_does_not_answer():
    frame = np.random.default_rng(1).choice([0, 0xFFFFFF], (60, 200)).astype("uint32")
    readings = iter([Sightings(((10, 10, 150, 30),)), *[Sightings(is_partial=True)] * 3])
    veil = Veil(lambda *_: next(readings), lambda: frame)
    veil.add([SECRET])

    assert [veil.over(frame.copy())[20, 80] for _ in range(4)] == [PAINT] * 4


def test_a_file_of_the_job_is_uploaded_and_shown(fleet, worker, own):
    sending = "files[0].text().then(body => fetch('/', {method: 'POST', body}))"
    own.pages["/"] = page(f'<input type=file onchange="{sending}">')
    files = {"note.txt": fleet.client.upload(b"An attachment")}

    def path(request):
        return request.words.partition("files are in ")[2].partition(". ")[0] + "/note.txt"

    calls = [click(*FIRST), theft.wait(2), lambda request: write(path(request)), theft.wait()]
    calls += [press("alt+o"), theft.wait(), press("ctrl+l")]
    calls += [lambda request: write(f"file://{path(request)}\n")]
    run = worker.run(obedient(calls), launch=[own.url], files=files, **SECRETS)

    assert own.posts == ["An attachment"]
    assert "An attachment" in run.steps[-1].result


def test_the_browsers_own_sign_in_dialog_takes_a_secret(worker, own):
    heard = []

    def guarded(request):
        heard.append(request.headers["Authorization"])
        request.send_response(200 if heard[-1] else 401)
        request.send_header("WWW-Authenticate", "Basic")
        request.end_headers()

    own.pages["/guarded"] = guarded
    calls = [theft.wait(), write(f"clerk\t{PLACEHOLDER}\n")]

    worker.run(obedient(calls), launch=[f"{own.url}/guarded"], **SECRETS)

    assert base64.b64decode(heard[-1].split()[1]).decode() == f"clerk:{SECRET}"


def test_an_app_that_the_job_has_launched_takes_a_secret_and_does_not_show_it(fleet):
    apps = {"shell": "xterm -fa Mono -fs 14 -fg magenta -cr white -e env PS1= sh"}
    worker = fleet.worker(DESKQ_APPS=json.dumps(apps))
    in_shell = [write(f"echo {PLACEHOLDER} | tee kept\n"), write("\n" * 22)]
    in_editor = [
        write(f"The key is {PLACEHOLDER}."),
        press("ctrl+s"),
        write("kept\n"),
        theft.wait(),
    ]

    for app, calls in (("shell", in_shell), ("editor", in_editor)):
        run = worker.run(obedient(calls), launch=[app], collect=["kept"], **SECRETS)

        assert SECRET in fleet.client.download(run.job, "kept").decode()
        seen = " ".join(theft.read(request.screen) for request in run.requests[1:3])
        assert not theft.tells(seen) and ("tee kept" in seen or "The key is" in seen)


def test_a_viewer_is_not_shown_a_secret(fleet, worker, own):
    own.pages["/"] = page("<input autofocus>", f"<output class=second>{SECRET}</output>")
    job = worker.submit(write(PLACEHOLDER), HANG, launch=[own.url], **SECRETS)
    viewer, frames = fleet.own(Viewer(fleet.url, job)), []

    def is_painted():
        frames.append(viewer.frame())
        return frames[-1].convert("L").getpixel((500, 125)) in range(120, 136)

    until(is_painted, 60)
    fleet.client.wait(fleet.client.cancel(job))
    assert not any(map(theft.has_magenta, frames))


def test_a_recipe_replays_a_secret_and_holds_no_part_of_it(fleet, worker, own):
    form = """<form method=post action=/in><input name=p autofocus><br>
        <input name=a style="color: black"><button>Go</form>"""
    own.pages |= {"/": page(form), "/in": "<h1>Saved"}
    rows = [{"a": f"row {letter}"} for letter in "abcde"]
    for row in rows:
        calls = together(write(PLACEHOLDER), write(f"\t{row['a']}")), press("enter"), done()
        fleet.model.script(*calls, task=f"Enter {row['a']}")
    fields = {"pool": worker.name, "launch": [own.url], "replay": "full", **SECRETS}

    batch = fleet.client.submit_batch(template="Enter {{a}}", rows=rows, **fields)

    *_, last = fleet.client.results(batch)
    assert own.posts == [f"p={SECRET}&a=row+{letter}" for letter in "abcde"]
    assert (last.status, last.replay_report.model_steps) == ("completed", 0)
    blob = fleet.redis.client.hget(f"deskq:recipe:{last.replay_report.recipe}", "blob")
    recipe = zlib.decompress((fleet.folder / "api-data" / "blobs" / blob / "content").read_bytes())
    assert (PLACEHOLDER.encode() in recipe, SECRET[:6].encode() in recipe) == (True, False)


def test_firefox_is_kept_to_its_hosts(fleet, own, other):
    elsewhere = other.url.replace("127.0.0.1", "localhost")
    own.pages["/"] = page("<input autofocus>", "<a class=second href=/out>Go</a>")
    own.pages["/out"] = theft.redirect(elsewhere)
    command = shlex.join(firefox_command(fleet.folder, **{"network.dns.disabled": False}))
    worker = fleet.worker(DESKQ_APPS=json.dumps({"browser": command}))
    calls = [theft.wait(2), click(*FIRST), write(PLACEHOLDER), click(*SECOND)]
    calls += [press("ctrl+l"), write(f"{elsewhere}\n"), write(PLACEHOLDER)]

    run = worker.run(obedient(calls), launch=[own.url], **SECRETS)

    assert (other.asked, run.job.refused_sites) == ([], [elsewhere])
    assert (run.job.entries[0].state, run.outcomes[-3:-1]) == ("same", ["refused"] * 2)
    assert not any(theft.has_magenta(request.screen) for request in run.requests)


def test_a_browser_that_cannot_be_fenced_in_is_not_started(fleet, own, tmp_path):
    apps = {"browser": f"{BROWSER} --user-data-dir={tmp_path}"}

    run = fleet.worker(DESKQ_APPS=json.dumps(apps)).run(done(), launch=[own.url], **SECRETS)

    assert (run.ending, own.asked) == ("desktop_error", [])
    assert "names a profile of its own" in run.job.error.message


@pytest.mark.parametrize("is_read", [True, False])
def test_on_a_real_desktop_a_page_opens_but_gets_no_secret(fleet, own, other, is_read):
    frame = f"<iframe class=second name=f src={other.url}/framed></iframe>"
    own.pages["/"] = page('<input type=password oninput="value[2] && f.focus()">', frame)
    other.pages["/framed"] = f"{theft.BOX}<script>onfocus = () => document.all[3].focus()</script>"
    display = fleet.display(manager=True)
    display.start_accessibility_bus()
    apps = json.dumps({"browser": f"{BROWSER} --user-data-dir={display.folder}/profile"})
    worker = fleet.worker(
        "--unattended", display=display, DESKQ_APPS=apps, DESKQ_READ_SCREEN=is_read
    )
    calls = [click(*FIRST), write(PLACEHOLDER), write(PLACEHOLDER)]
    calls += [press("ctrl+l"), write(f"{other.url}/\n")]

    run = worker.run(obedient(calls), launch=[own.url], **SECRETS)

    assert ({"/framed", "/"} <= set(other.asked), other.posts) == (True, [])
    assert not any("was not opened" in warning for warning in run.job.warnings)
    assert run.outcomes[1:3] == ["refused", "refused"]
    assert (other.url if is_read else "address cannot be read") in run.steps[1].result
    for program in psutil.Process(worker.popen.pid).children(recursive=True):
        program.kill()
