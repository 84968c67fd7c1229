"""A reviewer's click lands only on what they have seen, and the dashboard says what is so."""

import json
import re
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.support.browser import press
from tests.support.fleet import Fleet, Run
from tests.support.model.script import call, click, done, error

GIVE_UP = call("done", summary="No.", success=False)


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    with Fleet(tmp_path_factory.mktemp("fleet"), DESKQ_LEASE_SECONDS=5) as fleet:
        yield fleet


def test_a_card_that_another_has_decided_stays_and_a_late_click_approves_nothing(
    fleet, desk, open_as
):
    other_desk = fleet.desk()
    first = desk.waiting(click(), done(), approval="each")
    second = other_desk.waiting(click(), done(), approval="each")
    quick, slow = (open_as("review", "waiting") for _ in range(2))
    buttons = slow.get_by_role("button", name="Approve")
    expect(buttons).to_have_count(2)
    expect(buttons.first).to_be_enabled()
    expect(buttons.last).to_be_enabled()
    aimed_at, next_one = (button.bounding_box() for button in buttons.all())

    quick.get_by_role("button", name="Approve").first.click()

    expect(slow.get_by_text(f"Approved by {quick.key_name}.")).to_be_visible()
    slow.mouse.click(aimed_at["x"] + 9, aimed_at["y"] + 9)
    assert buttons.bounding_box() == next_one
    press(slow, "Refuse")
    assert [Run(fleet, job).outcomes for job in (first, second)] == [["done"], ["refused"]]
    other_desk.stop()


def test_nothing_unseen_can_be_approved_and_a_lost_reply_is_asked_for_again(fleet, desk, open_as):
    text = call("type_text", text="12\u202e34\u200b")
    job = desk.waiting(text, done(), approval="each", instructions="Never above 100.")
    screenshots = "**/screenshot?*"

    def with_a_wrong_clock_and_no_pictures(page):
        page.clock.install(time=datetime.now(UTC) + timedelta(hours=5))
        page.route(screenshots, lambda route: route.abort())

    page = open_as("review", "waiting", with_a_wrong_clock_and_no_pictures)
    for words in ('"12⟨U+202E⟩34⟨U+200B⟩"', "Never above 100.", "the job fails in 15 min"):
        expect(page.get_by_text(words)).to_be_visible()
    expect(page.get_by_role("button", name="Refuse")).to_be_enabled()
    expect(page.get_by_role("button", name="Approve")).to_be_disabled()
    page.unroute(screenshots)
    page.route("**/decision", lambda route: (route.fetch(), route.abort()), times=1)

    with page.expect_response("**/decision") as repeated:
        press(page, "Approve")

    assert repeated.value.status == 200
    expect(page.get_by_text(f"Approved by {page.key_name}.")).to_be_visible()
    expect(page.get_by_role("alert")).to_be_empty()
    assert Run(fleet, job).outcomes == ["done"]


def test_a_role_is_not_offered_what_it_lacks_and_a_404_is_got_over(fleet, desk, open_as):
    job = desk.waiting(click(), approval="each")

    def with_one_404(page):
        page.route(f"**/v1/jobs/{job.id}", lambda route: route.fulfill(status=404), times=1)

    page = open_as("read", f"jobs/{job.id}", with_one_404)

    expect(page.get_by_alt_text("What the model saw")).to_be_visible()
    writing = re.compile("Approve|Refuse|Cancel|Take over|New job")
    expect(page.locator("button, a").filter(has_text=writing)).to_have_count(0)
    fleet.client.wait(fleet.client.cancel(job))


def test_failures_retries_and_hold_ups_are_shown_as_they_are(fleet, desk, open_as):
    acted = fleet.model.script(click(), GIVE_UP)
    rows = [{"task": acted, "town": "Malmö"}]
    batch = fleet.client.submit_batch(template="{{task}}", rows=rows, pool=desk.name)
    (failed,) = fleet.client.results(batch)
    retried = desk.run(GIVE_UP, error(429, "slow down", "Too many.", Retry_After=60)).job
    again = fleet.client.retry(retried)
    page = open_as(address="jobs?error=gave_up")

    expect(page.locator("tbody tr")).to_have_text([re.compile("in doubt.*Malmö")])
    expect(page.get_by_role("link", name="The model gave up")).to_have_text("The model gave up1")
    page.goto(f"/#/jobs/{failed.id}")
    expect(page.locator(".frames .badge.failed")).to_have_text("gave up")
    page.goto(f"/#/batches/{batch.id}")
    press(page, "Retry those not done")
    expect(page.get_by_text("It left 1 that had acted.")).to_be_visible()
    page.goto(f"/#/jobs/{again.id}")
    expect(page.get_by_text("answered 429")).to_be_visible()
    fleet.client.wait(fleet.client.cancel(again))


def test_an_answer_outlives_a_dead_worker_whose_tile_says_that_it_died(fleet, desk, open_as):
    doomed = fleet.desk("--pool", desk.name)
    fleet.client.pause_worker(desk.name)
    question = call("ask_user", question="Which account?")
    job = desk.waiting(question, done("Paid."), tools=["*", "ask_user"])
    doomed.kill()
    fleet.client.decide(job, 1, "answer", "Account 4711")
    fleet.client.resume_worker(desk.name)

    run = Run(fleet, job)
    page = open_as()
    tile = page.get_by_role("article", name=doomed.name)
    doomed.start()

    assert (run.job.worker, run.outcomes) == (desk.name, ["done"])
    assert "Account 4711" in json.dumps(run.requests[-1].body)
    expect(tile).to_contain_text("It died")
    expect(page.get_by_role("article", name=desk.name).get_by_role("img")).to_be_visible()
    expect(tile.get_by_role("img")).to_have_count(0)
    doomed.kill()
    expect(tile).to_contain_text("Last seen")
    expect(tile).not_to_contain_text("started again")


def test_a_limited_key_is_called_only_to_the_jobs_that_it_can_see(fleet, desk, open_as):
    job = fleet.client.wait(desk.submit(click(), approval="each"))
    ours, theirs = (open_as("review", "jobs", pools=[pool]) for pool in (desk.name, "elsewhere"))

    expect(ours.get_by_role("link", name="1 job needs you")).to_be_visible()
    expect(theirs.get_by_role("navigation", name="Status").get_by_role("link")).to_have_text(
        ["All", "queued", "running0", "waiting0", "completed", "failed", "cancelled"]
    )
    expect(theirs.get_by_text("needs you").or_(theirs.get_by_text("So far"))).to_have_count(0)
    fleet.client.wait(fleet.client.cancel(job))
