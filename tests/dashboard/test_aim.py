"""A click lands on what the user saw, and one user's things never become the next one's."""

import pytest
from playwright.sync_api import expect

from deskq import ApiError, Client
from tests.support.books import Books
from tests.support.browser import (
    aim_at,
    await_refreshes,
    button,
    fill,
    held_back,
    lose_replies,
    open_id,
    press,
)
from tests.support.by_hand import HandWorker
from tests.support.fleet import API_KEY
from tests.support.model.script import HANG, done
from tests.support.processes import until


def waiting(books, kind="approval"):
    books.submit(1)
    books.ask(attempt := books.claim(), 1, kind)
    return attempt


def test_a_late_click_does_not_approve_the_step_after_one_that_another_decided(
    fleet, books, open_as
):
    attempt = waiting(books)
    quick, slow = (open_as("review", f"jobs/{attempt.job_id}") for _ in range(2))
    expect(button(slow, "Approve")).to_be_enabled()
    click_there = aim_at(button(slow, "Approve"))

    with held_back(slow, "**/session/key"):  # so that it never sees the job between the two steps
        press(quick, "Approve")
        until(lambda: fleet.client.get(attempt.job_id).status == "running")
        attempt.record(1, acts=True, told={"decision": "approve", "outcome": "done"})
        books.ask(attempt, 2)
    expect(slow.get_by_text(f"Approved by {quick.key_name}.")).to_be_visible()
    await_refreshes(slow)
    click_there()
    await_refreshes(slow, 1)

    assert fleet.client.get(attempt.job_id).pending.step == 2
    expect(button(quick, "Approve")).to_be_enabled()  # whoever has decided goes straight on
    press(slow, "Show step 2")
    press(slow, "Refuse")
    until(lambda: fleet.client.get(attempt.job_id).status == "running")


def test_a_button_takes_no_click_in_the_moment_after_it_has_appeared(fleet, books, open_as):
    page = open_as("review", "waiting")
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()
    page.evaluate(
        """new MutationObserver((_, watch) => {
          const button = document.querySelector("button.danger");
          if (button) watch.disconnect(), button.click(), (window.wasClicked = true);
        }).observe(document.body, { childList: true, subtree: true })"""
    )

    attempt = waiting(books)

    expect(button(page, "Refuse")).to_be_enabled()
    assert page.evaluate("window.wasClicked") and fleet.client.get(attempt.job_id).pending
    books.end(attempt, acts=False)


def test_an_answer_that_is_being_typed_outlasts_whatever_the_page_does(fleet, books, open_as):
    attempt = waiting(books, "question")
    page = open_as("review", f"jobs/{attempt.job_id}")
    answer = page.get_by_label("Your answer")
    answer.press_sequentially("Account 47")
    await_refreshes(page)
    page.keyboard.type("11")
    page.get_by_role("link", name="Waiting", exact=True).click()
    expect(page.get_by_role("heading", name="Waiting for you")).to_be_visible()
    expect(answer).to_have_value("Account 4711")
    page.go_back()
    expect(page.get_by_role("heading", name="Step 1 of 1")).to_be_visible()

    fleet.client.decide(attempt.job_id, 1, "answer", "Another")

    expect(page.get_by_text("it was not sent: Account 4711")).to_be_visible()


def test_a_second_click_never_finds_the_opposite_of_the_first(fleet, books, open_as):
    job, batch = fleet.client.submit("a", pool="none"), books.submit(1)
    books.claim()
    fleet.client.add_schedule(books.pool, "0 7 1 1 *", job={"task": "a"})
    page = open_as()

    for address, within, label in (
        (f"jobs/{job.id}", ".heading", "Cancel"),
        (f"batches/{batch.id}", ".heading", "Pause"),
        ("schedules", "tbody", "Pause"),
        ("", f"[aria-label={books.pool}]", "Pause"),
    ):
        page.goto("about:blank")
        page.goto(f"/#/{address}")
        expect(control := button(page.locator(within), label)).to_be_enabled()
        click_there = aim_at(control)
        click_there()
        expect(control).to_be_disabled()
        await_refreshes(page)
        click_there()
        await_refreshes(page, 1)

    client = fleet.client
    assert (client.get(job).status, client.get(job).retried_by) == ("cancelled", None)
    (worker,) = (each for each in client.workers() if each.name == books.pool)
    assert client.get_batch(batch).paused and client.schedules()[0].paused and worker.paused


def test_tiles_keep_their_places_while_workers_come_and_go(fleet, open_as):
    first, *others = (HandWorker(fleet, f"b-{n}") for n in range(5))
    for worker in (first, *others):
        worker.enrol()
    page = open_as()

    def places():
        tiles = (page.get_by_role("article", name=each.name) for each in (first, *others))
        return [tile.bounding_box() for tile in tiles]

    before = places()
    first.http.post("/v1/fleet/sign-off", json=first.own).raise_for_status()
    HandWorker(fleet, "a-newcomer").enrol()
    fleet.client.submit("A long task. " * 40, pool=others[0].name)
    others[0].claim()

    expect(page.get_by_role("article", name=first.name)).to_contain_text("offline")
    expect(page.get_by_role("article", name="a-newcomer")).to_be_attached()
    expect(page.get_by_role("article", name=others[0].name)).to_contain_text("A long task.")
    assert places() == before


@pytest.mark.parametrize("retyped", ["pin-4711", "pin-4712"])
def test_a_job_with_a_secret_whose_reply_was_lost_is_not_made_twice(fleet, open_as, retyped):
    task, page = fleet.unique("Pay with {{secret.PIN}}"), open_as("submit", "new")
    fill(page, {"Task": task, "Pool": "none", "The secret PIN": "pin-4711"})
    lost = lose_replies(page, "**/v1/jobs")
    press(page, "Submit")
    until(lambda: page.wait_for_timeout(10) or lost)

    page.reload()
    fill(page, {"The secret PIN": retyped})
    press(page, "Submit")

    if retyped == "pin-4711":
        assert open_id(page, "job_") == lost[0].json()["id"]
    else:
        expect(page.get_by_role("alert")).to_contain_text("This form was sent before")
    assert len(list(fleet.client.jobs(search=task))) == 1


def test_only_whoever_has_the_desktop_can_hand_it_back(fleet, desk, open_as):
    job = desk.submit(HANG, done())
    until(lambda: fleet.model.requests[job.task])
    fleet.client.take_over(job)  # by someone who then leaves
    owner, other = (open_as("review", f"jobs/{job.id}") for _ in range(2))
    expect(button(other, "Hand back")).to_be_enabled()

    with held_back(other, "**/handback"):
        press(other, "Hand back")
        press(owner, "Take over")
        expect(owner.get_by_text("You have the desktop")).to_be_visible()

    expect(other.get_by_role("alert")).to_contain_text("Someone else has control")
    expect(other.get_by_text(f"{owner.key_name} has the desktop")).to_be_visible()
    expect(button(other, "Hand back")).to_have_count(0)
    with pytest.raises(ApiError, match="Someone else"):
        fleet.client.hand_back(job)
    with_the_same_key = owner.request.post(
        f"/v1/jobs/{job.id}/handback", data={"control": ""}, headers={"Origin": fleet.url}
    )
    assert with_the_same_key.status == 409
    press(owner, "Hand back")
    until(lambda: owner.wait_for_timeout(10) or fleet.client.get(job).status == "completed")


@pytest.mark.parametrize("is_withdrawn", [True, False])
def test_a_sheet_does_not_stay_for_whoever_signs_in_next(fleet, open_as, tmp_path, is_withdrawn):
    (tmp_path / "wages.csv").write_text("Name\nSalary-9000\n")
    page = open_as("submit", "sheet")
    page.get_by_label("File", exact=True).set_input_files(tmp_path / "wages.csv")
    fill(page, {"Template": "Pay {{Name}}"})
    expect(page.get_by_text("Pay Salary-9000")).to_be_visible()

    with page.expect_event("load"):
        if is_withdrawn:
            fleet.client.remove_api_key(page.key_name)
        else:  # as in another tab
            with Client(fleet.url, API_KEY) as client:
                ticket = client.dashboard_link().partition("link=")[2]
            page.request.post("/session", headers={"Authorization": f"Bearer {ticket}"})
    if is_withdrawn:
        fill(page, {"API key": API_KEY})
        press(page, "Sign in")

    expect(page.get_by_label("Template")).to_have_value("")
    expect(page.get_by_text("wages.csv").or_(page.get_by_text("Salary"))).to_have_count(0)
    assert page.evaluate("Object.keys(sessionStorage)") == ["holder"]


def test_one_files_encoding_is_not_the_next_ones(open_as, tmp_path):
    page = open_as("submit", "sheet")
    fill(page, {"Template": "Visit {{Town}}"})

    for town, encoding in (("Malmö", "cp1252"), ("Łódź", "utf-8")):
        (path := tmp_path / f"{encoding}.csv").write_text(f"Town\n{town}\n", encoding)
        page.get_by_label("File", exact=True).set_input_files(path)
        if encoding != "utf-8":
            expect(page.locator(".preview")).to_contain_text("is not utf-8")
            page.get_by_label("Encoding").select_option(encoding)
        expect(page.locator(".preview li")).to_have_text([f"Row 2. Visit {town}"])


def test_after_a_decision_the_next_card_is_in_view_and_has_the_focus(fleet, open_as):
    for job in list(fleet.client.jobs(status="needs_input")):
        fleet.client.decide(job, job.pending.step, "refuse")
    for _ in range(3):
        waiting(Books(fleet))
    page = open_as("review", "waiting")
    page.set_viewport_size({"width": 1280, "height": 560})
    cards = page.get_by_role("article")

    for number in range(2):
        expect(button(cards.nth(number + 1), "Approve")).not_to_be_in_viewport()
        press(cards.nth(number), "Approve")

        expect(cards.nth(number + 1)).to_be_focused()
        expect(button(cards.nth(number + 1), "Approve")).to_be_in_viewport()
