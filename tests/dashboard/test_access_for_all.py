"""Every page, filled with awkward data: at a phone's width, by keyboard alone, and to axe-core."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support.books import Books, picture
from tests.support.browser import button, fill
from tests.support.processes import until

LONG = "a" * 60
CUT_OFF = """[...document.querySelectorAll("html, table, form, .card, button, input, select")]
    .filter((each) => each.getBoundingClientRect().right > innerWidth ||
      (each.tagName === "HTML" && each.scrollWidth > innerWidth))
    .map((each) => each.outerHTML.slice(0, 100))"""
NOTE_FOCUS = """window.reached = new Set();
    addEventListener("focusin", ({ target }) => {
      if (getComputedStyle(target).outlineStyle !== "none") reached.add(target);
    })"""
UNREACHED = """[...document.querySelectorAll("a[href], button, input, select, textarea")]
    .filter((each) => each.checkVisibility() && !each.matches(":disabled") && !reached.has(each))
    .map((each) => each.outerHTML.slice(0, 100))"""


@pytest.fixture(scope="module")
def addresses(fleet):
    client, books = fleet.client, Books(fleet)
    row = {"sum": LONG, LONG: LONG, "lines": [{"item": LONG, "count": "2", "price": "1,200.50"}]}
    ended = books.submit([row | {"n": "1"}], metadata={LONG: LONG * 3})
    entry = {"step": 1, "field": LONG, "typed": LONG, "found": LONG, "state": "reformatted"}
    more = {"entries": [entry], "refused_sites": [f"https://{LONG}.example"]}
    doubted = books.end(error="site_error", pictures=[picture()] * 2, **more)
    running = books.submit([row | {"n": "2"}])
    books.ask(attempt := books.claim(), 1)
    client.add_api_key(LONG, "worker", pools=[LONG])
    client.add_webhook(f"{fleet.url}/{LONG}", ["worker.unhealthy"])
    client.add_schedule(LONG, "0 7 1 1 *", job={"task": LONG * 3})
    return [
        *("", "jobs", f"jobs/{doubted.id}", f"jobs/{attempt.job_id}", "waiting", "doubts"),
        *("batches", f"batches/{ended.id}", f"batches/{running.id}", f"stage?batch={ended.id}"),
        *(f"reconcile?batch={ended.id}", "sheet", f"new?from={doubted.id}"),
        *("profiles", "keys", "webhooks", "schedules", "recipes", "storage"),
    ]


def put_to_use(page, address, file):
    if address == "sheet":
        page.get_by_label("File", exact=True).set_input_files(file)
        page.get_by_label("One job for").select_option("n")
        fill(page, {"Template": "{{n}} {{#lines}}{{sum}}{{/lines}}", "Next stage": "{{n}}"})
        expect(button(page, "Start 1 record")).to_be_enabled()
    elif address.startswith("reconcile"):
        page.get_by_label("The application's export").set_input_files(file)
        button(page, "Reconcile").click()
        expect(page.get_by_role("heading", name="Different")).to_be_visible()


def serious_faults(page):
    found = Axe().run(page).response["violations"]
    serious = [each for each in found if each["impact"] in ("serious", "critical")]
    return [(each["id"], each["nodes"][0]["html"]) for each in serious]


@pytest.mark.timeout(360)
def test_every_page_fits_a_phone_is_reached_by_tab_and_has_no_serious_barrier(
    addresses, open_as, tmp_path
):
    (file := tmp_path / f"{LONG}.csv").write_text(f"n,sum,{LONG}\n1,b{LONG},c\n")
    page, faults = open_as(), {}

    for address in addresses:
        page.goto("about:blank")
        page.goto(f"/#/{address}")
        expect(page.get_by_role("heading", level=1)).to_be_visible()
        put_to_use(page, address, file)
        for width, scheme in ((1280, "dark"), (375, "light")):
            page.set_viewport_size({"width": width, "height": 700})
            page.emulate_media(color_scheme=scheme)
            page.evaluate("new Promise(requestAnimationFrame)")  # by which it has been laid out
            expect(page.locator("[data-acts][aria-disabled]")).to_have_count(0)
            faults[address, width] = page.evaluate(CUT_OFF) + serious_faults(page)
        page.evaluate(NOTE_FOCUS)
        for _ in range(len(page.evaluate(UNREACHED)) + 5):
            page.keyboard.press("Tab")
        faults[address, "Tab"] = page.evaluate(UNREACHED)

    assert {place: found for place, found in faults.items() if found} == {}


def test_a_sheet_is_started_and_steered_by_keyboard_alone(fleet, open_as, tmp_path):
    (tmp_path / "a.csv").write_text("Town\nUlm\n")
    page = open_as("submit")
    # Early, since Playwright does not wait until the browser knows that it is to be told.
    page.on("filechooser", lambda chooser: chooser.set_files(tmp_path / "a.csv"))

    def go_to(control):
        expect(control).to_be_enabled()
        is_focused = "(control) => control === document.activeElement"
        until(lambda: control.evaluate(is_focused) or page.keyboard.press("Tab"))

    def use(role, name):
        go_to(control := page.get_by_role(role, name=name, exact=True))
        expect(control).to_be_enabled()  # it may have moved meanwhile
        page.keyboard.press("Enter")

    use("link", "Batches")
    use("link", "Run a spreadsheet")
    go_to(page.get_by_label("File", exact=True))
    page.keyboard.press("Space")
    use("button", "Town")
    use("button", "Start 1 row")
    expect(page.get_by_role("heading", name="{{Town}}")).to_be_focused()
    use("button", "Pause")

    expect(page.get_by_text("Paused.", exact=True)).to_be_visible()
    assert next(fleet.client.jobs()).task == "Ulm"
