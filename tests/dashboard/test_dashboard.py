"""The dashboard in real Chromium, against a running fleet. Any console error fails a test."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import open_id, press
from tests.support.fleet import API_KEY, Run
from tests.support.model.script import HANG, call, click, done, error
from tests.support.processes import until

MARKUP = """<img src=x onerror="window.hacked=1"><script>window.hacked=1</script><b>&amp;"""
GIVE_UP = call("done", summary="The login has expired.", success=False)


@pytest.fixture
def visitor(fleet, chromium):
    """A page that has not signed in. A test that provokes errors takes them out of `errors`."""
    with chromium.new_context(base_url=fleet.url) as context:
        page, requested = context.new_page(), []
        page.errors = []
        page.on("console", lambda line: line.type == "error" and page.errors.append(line.text))
        page.on("pageerror", lambda error: page.errors.append(str(error)))
        page.on("request", lambda request: requested.append(request.url))
        yield page
        assert page.errors == []
        assert [url for url in requested if fleet.url not in url and url[:5] != "data:"] == []


@pytest.fixture
def page(fleet, visitor):
    visitor.goto(fleet.client.dashboard_link())
    expect(visitor.get_by_role("heading", name="Fleet")).to_be_visible()
    return visitor


def mark_positions(page):
    """As fractions of the picture."""
    picture = page.get_by_alt_text("What the model saw").bounding_box()
    boxes = [mark.bounding_box() for mark in page.locator(".mark").all()]
    return [
        tuple(
            round((box[axis] + box[side] / 2 - picture[axis]) / picture[side], 2)
            for axis, side in (("x", "width"), ("y", "height"))
        )
        for box in boxes
    ]


def test_the_key_signs_in_and_an_empty_fleet_says_what_to_do(fleet, visitor):
    visitor.goto("/")
    visitor.get_by_label("API key").fill("a-guess")
    press(visitor, "Sign in")
    expect(visitor.get_by_text("That is not the API key.")).to_be_visible()
    assert "401" in visitor.errors.pop()

    visitor.get_by_label("API key").fill(API_KEY)
    press(visitor, "Sign in")

    expect(visitor.get_by_role("heading", name="Fleet")).to_be_visible()
    assert visitor.evaluate("[document.cookie, localStorage.length]") == ["", 0]
    visitor.get_by_role("link", name="Waiting", exact=True).click()
    expect(visitor.get_by_text("Nothing is waiting")).to_be_visible()
    with visitor.expect_event("load"):  # closing a page amid its reload can hang
        press(visitor, "Sign out")
    expect(visitor.get_by_label("API key")).to_be_visible()


def test_a_job_is_submitted_approved_refused_and_answered(fleet, desk, page):
    question = call("ask_user", question="Which account?")
    task = fleet.model.script(click(250, 500), click(), question, done("It is paid."))
    page.get_by_role("link", name="New job").click()
    page.get_by_label("Task").fill(task)
    page.get_by_label("Pool").fill(desk.name)
    page.get_by_label("Ask me before each action").check()
    page.get_by_label("Let the agent ask me questions").check()
    press(page, "Submit")
    job = fleet.client.get(open_id(page, "job_"))

    expect(page.get_by_role("link", name="1 job needs you")).to_be_visible()
    expect(page).to_have_title(re.compile(r"^\(1\)"))
    assert (mark_positions(page), desk.window.clicks) == ([(0.25, 0.5)], [])
    page.get_by_role("button", name="Approve").dblclick()
    expect(page.get_by_role("heading", name="Step 2 of 2")).to_be_visible()
    page.get_by_role("button", name="Previous step").click()
    expect(page.get_by_label("A message for the agent")).to_be_disabled()
    press(page, "Show the step that waits")
    expect(page.get_by_role("button", name="Approve")).to_be_enabled()
    page.get_by_role("link", name="1 job needs you").click()
    expect(page.get_by_role("heading", name="Waiting for you")).to_be_visible()
    page.get_by_label("A message for the agent").fill("Not there.")
    with page.expect_response(re.compile("needs_input")):  # a refresh must keep what was typed
        page.keyboard.press("Enter")
    press(page, "Refuse")
    page.get_by_label("Your answer").fill("00420")
    press(page, "Answer")
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()

    run = Run(fleet, job)
    assert (run.outcomes, desk.window.clicks) == (["done", "refused", "done"], [(480, 540, 1)])
    assert "Not there." in run.steps[1].result and "00420" in run.steps[2].result


def test_the_wall_shows_the_work_and_steers_workers_and_jobs(fleet, desk, page):
    job = desk.submit(click(), HANG)
    tile = page.get_by_role("article", name=desk.name)

    expect(tile).to_contain_text(job.task)
    expect(tile.get_by_role("img")).to_have_js_property("naturalWidth", 1280)
    tile.get_by_role("button", name="Pause").click()
    expect(tile).to_contain_text("It pauses after this job.")
    tile.get_by_text(job.task).click()
    press(page, "Cancel")
    expect(page.locator(".heading .badge").first).to_have_text("cancelled")
    desk.await_state("paused")

    page.once("dialog", lambda dialog: dialog.accept())  # it has acted
    press(page, "Retry")
    expect(page.get_by_text("Still queued.")).to_be_visible()
    assert fleet.client.cancel(open_id(page, "job_")).retry_of == job.id
    page.get_by_role("link", name="Fleet").click()
    tile.get_by_role("button", name="Resume").click()
    desk.await_state("idle")


def test_the_keyboard_steps_through_a_job(desk, page):
    drag = call("drag", start_x=100, start_y=200, end_x=700, end_y=600)
    run = desk.run(error(500, "oops"), click(900, 100, note="First this."), drag, done("Moved."))
    page.goto(f"/#/jobs/{run.job.id}")
    expect(page.get_by_alt_text("The screen as the job left it")).to_be_visible()
    expect(page.get_by_role("paragraph").filter(has_text="Moved.")).to_be_visible()

    page.keyboard.press("ArrowLeft")
    page.keyboard.press("ArrowLeft")

    expect(page.get_by_role("heading", name="Step 2 of 3")).to_be_visible()
    assert mark_positions(page) == [(0.1, 0.2), (0.7, 0.6)]

    page.keyboard.press("Home")

    expect(page.locator(".account")).to_contain_text(
        re.compile("First this.*Done: click.*retry: unavailable.*Model", re.DOTALL)
    )
    assert mark_positions(page) == [(0.9, 0.1)]


def test_the_arrows_stay_put_and_focused_while_the_list_follows(desk, page):
    run = desk.run(*(click(100 + 50 * number) for number in range(13)), done())
    page.set_viewport_size({"width": 770, "height": 600})
    page.goto(f"/#/jobs/{run.job.id}")
    arrow = page.get_by_role("button", name="Previous step")
    place = arrow.bounding_box()

    for number in range(14, 0, -1):
        page.mouse.click(place["x"] + 9, place["y"] + 9)
        expect(page.get_by_role("heading", name=f"Step {number} of")).to_be_visible()
        entry = page.locator(".frames [aria-current]").bounding_box()
        frame = page.locator(".frames ol").bounding_box()
        assert -1 < entry["y"] - frame["y"] < frame["height"] - entry["height"] + 1

    with page.expect_response("**/v1/summary"):
        pass
    expect(arrow).to_be_focused()


def test_text_from_users_and_models_stays_text_and_files_are_only_downloaded(fleet, desk, page):
    name, content = "<b>&amp; #1.html", MARKUP.encode()
    task = fleet.model.script(click(note=MARKUP), done(MARKUP), task=MARKUP)
    fields = {"files": {name: fleet.client.upload(content)}, "collect": ["*"], "pool": desk.name}
    batch = fleet.client.submit_batch([task], metadata={"a": MARKUP}, **fields)
    (job,) = fleet.client.results(batch)

    for address in ("jobs", "batches", f"batches/{batch.id}", f"jobs/{job.id}"):
        page.goto("about:blank")
        page.goto(f"/#/{address}")
        expect(page.get_by_text(MARKUP).first).to_be_visible()
        assert page.locator("main script, main [onerror]").count() == 0
        assert page.evaluate("window.hacked") is None
    page.keyboard.press("Home")
    expect(page.locator("blockquote")).to_have_text(MARKUP)
    with page.expect_download() as download:
        page.get_by_role("link", name=name).click()
    assert download.value.path().read_bytes() == content
    assert "script-src 'self';" in fleet.http.get("/").headers["Content-Security-Policy"]


def test_a_batch_is_filtered_by_cause_paged_retried_and_cancelled(fleet, desk, page):
    tasks = [fleet.model.script(GIVE_UP, done("Now.")), fleet.model.script(error(400, "odd"))]
    waiting = [{"task": f"Row {n}", "pool": "nowhere"} for n in range(3, 61)]
    batch = fleet.client.submit_batch([*tasks, *waiting], pool=desk.name)
    rows = page.locator("tbody tr")
    page.goto(f"/#/batches/{batch.id}")

    expect(page.get_by_text("2 of 60 jobs ended, 2 failed")).to_be_visible()
    expect(rows).to_have_count(50)
    page.get_by_role("link", name="Next page").click()
    expect(rows).to_have_count(10)
    page.get_by_role("link", name="The model gave up").click()
    expect(rows).to_have_text([re.compile("The login has expired")])
    press(page, "Retry those not done")
    expect(page.get_by_text("No such jobs")).to_be_visible()
    expect(page.get_by_text("2 of 60 jobs ended, 1 failed")).to_be_visible()
    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "Cancel")
    until(lambda: fleet.client.get_batch(batch).counts["cancelled"] == 58)

    page.goto("/#/jobs?error=model_error")
    expect(rows).to_have_text([re.compile(tasks[1])])  # not the one that was retried


def test_the_reference_needs_no_other_site(visitor):
    visitor.goto("/docs")

    expect(visitor.get_by_text("/v1/jobs", exact=True).first).to_be_visible()


def test_errors_are_explained_and_an_outage_is_ridden_out(fleet, page):
    page.goto("/#/jobs/job_unknown")
    expect(page.get_by_text("There is no job with the id job_unknown.")).to_be_visible()
    page.goto("/#/new")
    page.get_by_label("Task").fill("Anything")
    page.get_by_label("Open first").fill("/bin/sh")
    press(page, "Submit")
    expect(page.get_by_label("Open first")).to_have_accessible_description(
        re.compile("never a command line")
    )
    expect(page.get_by_label("Open first")).to_be_focused()

    fleet.api.kill()
    expect(page.get_by_role("alert")).to_contain_text("The API does not answer.")
    fleet.restart_api()

    expect(page.get_by_role("alert")).not_to_contain_text("does not answer")
    expect(page.get_by_label("Task")).to_have_value("Anything")
    page.errors[:] = [line for line in page.errors if "Failed to load resource" not in line]
