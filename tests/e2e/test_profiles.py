"""Kept sign-ins and one-time codes in real Chromium, judged by what the site received."""

import json
import tempfile
from datetime import timedelta
from pathlib import Path

import pyotp
import pytest
from playwright.sync_api import expect

from tests.support import browser
from tests.support.browser import press
from tests.support.fleet import API_KEY, DESKQ
from tests.support.model.script import call, done
from tests.support.processes import Process, clean_environment, until
from tests.support.web import Site

SEED = "JBSWY3DPEHPK3PXPJBSWY3DPEHPK3PXP"
# It tells what it has found, and then keeps whatever its address gives it.
VISIT = """<h1>Welcome</h1><script>
const found = [document.cookie, localStorage.token ?? ""], given = location.hash.slice(1);
if (given) { document.cookie = `session=${given}`; localStorage.token = given; }
fetch("/found", {method: "POST", body: JSON.stringify(found)});
</script>"""
SIGN_IN = (
    """<form method=post action=/code><h1>Sign in</h1><input name=password autofocus></form>"""
)
CODE = """<form method=post action=/in><h1>Your code</h1><input name=code autofocus></form>"""
SIGNED_IN = """<h1>Hello</h1><script>document.cookie = "session=by-hand"</script>"""
GIVE_UP = call("done", summary="No.", success=False)


@pytest.fixture(scope="module")
def site(fleet):
    return fleet.own(Site({"/": VISIT, "/sign-in": SIGN_IN, "/code": CODE, "/in": SIGNED_IN}))


@pytest.fixture(scope="module")
def temporary():
    with tempfile.TemporaryDirectory() as folder:  # short enough for Chromium's socket
        yield Path(folder)


@pytest.fixture(scope="module")
def worker(fleet, temporary):
    worker = fleet.worker(TMPDIR=temporary)
    yield worker
    worker.stop()


def visit(site, worker, leave="", ending=None, **fields):
    """What the page found, and the run."""
    site.posts.clear()

    def once_seen(request):
        until(lambda: site.posts)
        return ending or done("Seen.")

    run = worker.run(once_seen, launch=[f"{site.url}/#{leave}"], **fields)
    return json.loads(site.posts[0]), run


def test_a_sign_in_reaches_the_next_job_that_names_it_and_no_other(fleet, site, worker, temporary):
    assert visit(site, worker, "token-8841", profile="shop")[0] == ["", ""]
    assert visit(site, worker)[0] == ["", ""]
    found, failed = visit(site, worker, "spoilt", GIVE_UP, profile="shop")
    assert (found, failed.ending) == (["session=token-8841", "token-8841"], "gave_up")

    other = fleet.worker()
    assert visit(site, other, profile="shop")[0] == ["session=token-8841", "token-8841"]
    other.stop()
    until(lambda: not list(temporary.glob("deskq-desktop-*/chromium/Default/Cookies")))
    stored = [blob.read_bytes() for blob in fleet.folder.glob("api-data/blobs/blob_*/content")]
    assert stored and all(content.startswith(b"gAAAA") for content in stored)  # Fernet's
    assert "shop" in fleet.cli("profiles").stdout


def test_a_profile_that_cannot_be_loaded_fails_the_job_before_it_acts(fleet, site, worker):
    visit(site, worker, "a", profile="broken")
    blob = fleet.redis.client.hget("deskq:profile:broken", "blob")
    (fleet.folder / "api-data" / "blobs" / blob / "content").write_bytes(b"damaged")

    run = worker.run(done("Seen."), launch=[site.url], profile="broken")

    assert (run.ending, run.job.acted, run.requests) == ("desktop_error", False, [])
    assert "deskq profiles remove broken" in run.job.error.message
    assert fleet.cli("profiles", "remove", "broken").returncode == 0
    assert "no profile broken" in fleet.cli("profiles", "remove", "broken").stderr


def test_a_password_and_a_one_time_code_are_passed_unattended(site, worker):
    site.posts.clear()
    as_shown = " ".join(SEED.lower()[start : start + 4] for start in range(0, len(SEED), 4))

    run = worker.run(
        call("type_text", text="{{secret.PASSWORD}}\n"),
        call("type_text", text="{{secret.SEED}}"),
        call("type_text", text="{{totp.SEED}}\n"),
        done("Signed in."),
        launch=[f"{site.url}/sign-in"],
        instructions="The code is {{totp.SEED}}.",
        secrets={"PASSWORD": "hunter22", "SEED": as_shown},
    )

    typed = run.steps[2].created_at
    codes = [pyotp.TOTP(SEED).at(typed + timedelta(seconds=waited)) for waited in (0, 15)]
    assert site.posts in [["password=hunter22", f"code={code}"] for code in codes]
    assert run.outcomes == ["done", "failed", "done"]
    assert as_shown not in json.dumps([request.body for request in run.requests])


def test_a_person_signs_in_from_the_command_line_with_no_model(fleet, site, worker):
    site.posts.clear()
    asked_before = sum(map(len, fleet.model.requests.values()))
    command = [*DESKQ, "profiles", "sign-in", "bank", f"{site.url}/code", "--pool", worker.name]
    environment = clean_environment(DESKQ_API_KEY=API_KEY, **fleet.settings)
    cli = fleet.own(Process(command, fleet.folder / "sign-in.log", environment))
    link = until(lambda: next((word for word in cli.log.split() if "#link=" in word), None))

    with browser.chromium() as chromium:
        page = chromium.new_page()
        page.goto(link)
        expect(page.get_by_text("The desktop is left to a person")).to_be_visible(timeout=60_000)
        press(page, "Take over")
        expect(page.get_by_text("You have the desktop")).to_be_visible()
        page.get_by_label("The desktop's keyboard").focus()
        page.keyboard.type("4711")
        page.keyboard.press("Enter")
        until(lambda: page.wait_for_timeout(20) or site.posts)
        canvas = "document.querySelector('canvas')"
        page.wait_for_function(f"() => {canvas}.width === 1280")
        press(page, "Hand back")
        expect(page.locator(".heading .badge")).to_have_text("completed")

    assert (cli.popen.wait(60), site.posts) == (0, ["code=4711"]), cli.log
    assert sum(map(len, fleet.model.requests.values())) == asked_before
    assert visit(site, worker, profile="bank")[0] == ["session=by-hand", ""]
