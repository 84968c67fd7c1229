"""Several actions a turn in Chromium, and requests that are spent only on finished screens."""

import json
import time

import pytest

from tests.support.fleet import BROWSER
from tests.support.model.script import call, click, done, together
from tests.support.web import Site

GREEN = (0, 128, 0)
FORM = """<body style="margin: 0; font: 16px sans-serif"><style>
input { display: block; margin: 0 0 30px 200px; width: 400px; height: 30px; box-sizing: border-box }
</style><h1 style="margin: 0; height: 100px">%s</h1>
<input id=first><p id=error hidden style="margin: 0 200px; height: 60px">That is too short.</p>
<input id=second><input id=third>
<ul id=names hidden style="position: absolute; left: 200px; top: 115px; width: 360px; height: 120px;
  background: white; border: 1px solid grey"><li>Globex A<li>Globex B<li>Globex C</ul>
<dialog id=notice style="width: 400px; height: 200px">Overwrite? <input autofocus></dialog>
<script>const tell = (word) => fetch("/", {method: "POST", body: word})
onmousedown = (event) => tell(`click ${event.target.id}`)
onkeyup = (event) => event.key == "!" && tell(`text ${event.target.id} ${event.target.value}`)
%s</script>"""
TRAPS = {
    "a dialog": "first.oninput = () => first.value == 'Globex' && notice.showModal()",
    "a new page": "first.oninput = () => first.value == 'Globex' && (location = '/next')",
    "an error message": "first.oninput = () => error.hidden = false",
    "a suggestion list": "first.oninput = () => names.hidden = false",
    "lost focus": "second.onmouseup = () => third.focus()",
}
FILL = together(
    click(300, 144),
    call("type_text", text="Globex"),
    click(300, 219),
    call("type_text", text="Berlin!"),
)
FINISH = "document.body.style.background = 'green'"
UNFINISHED = {
    "a page that loads": "location = '/slow'",
    "words": f"note.innerText = 'Saving…'; setTimeout(() => {FINISH}, 1500)",
    "a spinner": f"note.className = 'spinner'; setTimeout(() => {FINISH}, 2500)",
}
BUTTON = """<style>@keyframes turn { to { rotate: 1turn } } .spinner { width: 24px; height: 24px;
border: 4px solid; border-color: navy white; animation: turn 1s linear infinite }</style>
<body style="font: 16px sans-serif"><button onclick="%s" style="width: 300px; height: 200px">Save
</button><p id=note></p>"""


@pytest.fixture(scope="module")
def worker(fleet):
    apps = json.dumps({"browser": f"{BROWSER} --kiosk"})
    return fleet.worker(DESKQ_ACTIONS_PER_TURN=8, DESKQ_APPS=apps)


def fill_in(fleet, worker, trap):
    site = fleet.own(Site({"/": FORM % ("Customer", trap), "/next": FORM % ("Payment", "")}))
    return worker.run(FILL, done("Stopped."), launch=[site.url]), site.posts


def test_a_form_is_filled_in_one_turn(fleet, worker):
    run, received = fill_in(fleet, worker, "")

    assert received == ["click first", "click second", "text second Berlin!"]
    assert (run.outcomes, len(run.requests)) == (["done"] * 4, 2)
    assert (len(run.requests[1].results), len(run.requests[1].images)) == (4, 2)


@pytest.mark.parametrize("trap", TRAPS)
def test_no_action_lands_on_what_came_up_in_the_middle_of_a_turn(fleet, worker, trap):
    run, received = fill_in(fleet, worker, TRAPS[trap])

    performed = 3 if trap == "lost focus" else 2
    assert received == ["click first", "click second"][: performed - 1]
    assert run.outcomes[:4] == ["done"] * performed + ["skipped"] * (4 - performed)


def slowly(request):
    time.sleep(1.5)
    request.send_response(200)
    request.end_headers()
    request.wfile.write(b"<!doctype html><body style='background: green'><h1>Saved</h1>")


@pytest.fixture(scope="module")
def with_toolbars(fleet):
    return fleet.worker()


@pytest.mark.parametrize("sign", UNFINISHED)
def test_no_request_is_spent_on_an_unfinished_screen(fleet, with_toolbars, sign):
    site = fleet.own(Site({"/": BUTTON % UNFINISHED[sign], "/slow": slowly}))

    run = with_toolbars.run(click(100, 300), done("Saved."), launch=[site.url])

    assert [request.screen.getpixel((900, 600)) == GREEN for request in run.requests] == [0, 1]


def test_nothing_of_a_job_reaches_the_desktop_that_was_made_ready_meanwhile(fleet, worker):
    page = """Hello<script>fetch("/", {method: "POST", body: `${document.cookie}${localStorage.a}`})
    document.cookie = localStorage.a = "a=1; max-age=999"</script>"""
    site = fleet.own(Site({"/": page}))

    for _ in range(3):
        worker.run(done("Seen."), launch=[site.url])

    assert site.posts == ["undefined"] * 3
