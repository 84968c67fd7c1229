"""The dashboard says what is so."""

import re

from playwright.sync_api import expect

from tests.support.browser import await_refreshes, button, fill, lose_replies, press


def test_a_row_is_shown_and_found_by_its_number_in_the_sheet(books, open_as):
    rows = [{"n": str(n), "sum": "5", "lines": [{"item": "a"}, {"item": "b"}]} for n in range(300)]
    lines = [[2 * n + 5, 2 * n + 6] for n in range(300)]
    batch = books.submit(rows, row_numbers=[each[0] for each in lines], line_numbers=lines)
    books.ask(attempt := books.claim(), 1)
    page = open_as(address=f"batches/{batch.id}")
    expect(page.locator("tbody a").first).to_have_text("5. 0 · 5 · 2 lines")

    for text, found in (("#205", "205. 100"), ("#304", "303. 149"), ("#7", "7. 1 ")):
        page.get_by_role("searchbox").fill(text)
        press(page, "Find")
        expect(page.locator("tbody a")).to_have_text([re.compile(f"^{found}")])
    page.locator("tbody a").click()
    expect(page.get_by_role("heading", name="Row 7")).to_be_visible()
    page.goto("/#/waiting")
    expect(page.get_by_role("article")).to_contain_text("row 5 ")
    books.end(attempt, acts=False)


def test_the_preview_counts_only_the_rows_that_will_run(fleet, books, open_as, tmp_path):
    books.submit([1, 3])
    books.end()
    books.end(error="gave_up")
    (tmp_path / "a.csv").write_text("n,sum\n1,10\n2,20\n3,30\n4,40\n")
    page = open_as("submit", "sheet")
    page.get_by_label("File", exact=True).set_input_files(tmp_path / "a.csv")

    fill(page, {"Template": books.template, "Key": books.key, "Pool": books.pool})

    expect(page.get_by_text("Earlier jobs hold the keys: row 2, 4.")).to_be_visible()
    press(page, "Start 2 rows")
    expect(page.get_by_text("0 of 2 jobs ended")).to_be_visible()


def let_expire(redis, batch):
    """As if its waiting rows had been submitted long ago."""
    with redis.pipeline() as changes:
        changes.hset(f"deskq:batch:{batch.id}", "progressed_at", 0)
        for job_id in redis.zrange(f"deskq:batch:{batch.id}:queued", 0, -1):
            changes.hset(f"deskq:job:{job_id}", "created_at", 0).zadd("deskq:expiries", {job_id: 0})
        changes.execute()


def test_failed_rows_are_listed_though_1500_retried_ones_come_first(fleet, books, open_as):
    batch = books.submit(1_501)
    books.end(error="stuck")
    let_expire(fleet.redis.client, batch)
    fleet.client.wait_batch(batch, 60)
    assert fleet.client.retry_batch(batch).last_retry.taken == 1_500
    fleet.client.cancel_batch(batch)
    page = open_as()

    for address in ("jobs", f"batches/{batch.id}"):
        page.goto("about:blank")
        page.goto(f"/#/{address}?status=failed")
        expect(page.locator("tbody tr").first).to_contain_text("Went round in circles")


def test_a_cancelled_job_that_had_acted_is_marked(fleet, books, open_as):
    batch, attempt = books.submit(2), books.claim()
    attempt.record(acts=True)
    fleet.client.cancel_batch(batch)
    books.end(attempt, acts=False, status="cancelled")
    page = open_as(address=f"batches/{batch.id}")

    expect(page.locator("tbody .badges")).to_have_text(["cancelledin doubt", "cancelled"])
    for address in (f"batches/{batch.id}", f"jobs/{attempt.job_id}"):
        page.goto(f"/#/{address}")
        expect(page.locator(".heading .badge")).to_have_text(["cancelled", "in doubt"])


def test_a_schedule_says_that_its_runs_fail_until_one_does_not(fleet, books, open_as):
    client = fleet.client
    client.add_schedule("nightly", "0 7 1 1 *", job={"task": "Close", "pool": books.pool})
    for _ in range(2):
        client.run_schedule("nightly")
        books.end(error="gave_up")
    client.run_schedule("nightly")
    page = open_as(address="schedules")

    expect(page.get_by_text("Its last 2 runs failed.")).to_be_visible()
    assert "2 in a row" in fleet.cli("schedules", COLUMNS=200).stdout
    books.end()
    expect(page.get_by_text("runs failed")).to_have_count(0)


def test_a_notice_goes_with_its_cause(books, open_as):
    batch = books.submit(1)
    page = open_as("submit", f"batches/{batch.id}", lambda page: page.clock.install())
    alert, refusal = page.get_by_role("alert"), {"error": {"message": "Not now."}}
    page.route("**/pause", lambda route: route.fulfill(status=409, json=refusal), times=1)
    press(page, "Pause")
    expect(alert).to_contain_text("Not now.")
    page.clock.fast_forward(11_000)
    expect(alert).to_be_empty()

    lost = lose_replies(page, "**/pause", times=4)
    press(page, "Pause")

    expect(alert).to_contain_text("The page is up to date again")
    expect(alert).not_to_contain_text("does not answer")
    press(page, "Resume")
    expect(alert).to_be_empty()
    assert len(lost) == 4


def test_there_is_no_forecast_while_a_batch_is_paused_or_has_no_worker(fleet, books, open_as):
    batch = books.submit(9)
    for _ in range(3):
        books.end()
    page = open_as(address=f"batches/{batch.id}")
    forecast = page.get_by_text("it should end in")

    for stop, go_on, told in (
        (fleet.client.pause_batch, fleet.client.resume_batch, "Paused."),
        (fleet.client.pause_worker, fleet.client.resume_worker, "It stands still."),
    ):
        subject = batch if told == "Paused." else books.pool
        expect(forecast).to_be_visible()
        stop(subject)
        expect(page.get_by_text(told, exact=True)).to_be_visible()
        expect(forecast).to_have_count(0)
        go_on(subject)


def test_search_finds_what_a_person_means(fleet, books, open_as):
    towns = "İstanbul", "Saint\N{NO-BREAK SPACE}Denis", "Нижний Новгород", "Ulm"
    books.submit([{"n": str(n), "sum": town} for n, town in enumerate(towns)])
    *_, last = (books.end(error="gave_up" if town == "Ulm" else None) for town in towns)
    page = open_as(address="jobs")
    searches = "istanbul", "saint denis", "НИЖНИЙ нов"

    for text, town in (*zip(searches, towns, strict=False), (last.id, "Ulm"), (last.key, "Ulm")):
        with page.expect_response(re.compile("search=")):
            page.get_by_role("searchbox").fill(text)
            page.keyboard.press("Enter")
        await_refreshes(page, 1)
        expect(page.locator("tbody tr")).to_have_text([re.compile(town.replace("\xa0", r"\s"))])


def test_an_address_to_open_may_name_a_column_with_a_space(fleet, open_as, tmp_path):
    (tmp_path / "a.csv").write_text("Account No.\n4711\n")
    page = open_as("submit", "sheet")
    page.get_by_label("File", exact=True).set_input_files(tmp_path / "a.csv")
    launch = "editor, https://ledger.example/{{Account No.}}"

    fill(page, {"Template": "Close {{Account No.}}", "Open first": launch, "Pool": "none"})
    press(page, "Start 1 row")

    page.wait_for_url(re.compile("batch_"))
    (job,) = fleet.client.jobs(search="Close 4711")
    assert job.launch == ["editor", "https://ledger.example/4711"]


def test_what_is_wrong_with_a_form_is_said_plainly_beside_its_field(open_as):
    page = open_as(address="schedules")
    sound = {"Name": "daily", "When": "0 7 * * *", "Task": "a", "Open first": ""}
    sound |= {"Steps at most": "", "Time zone": "UTC", "Profile": ""}

    for label, text, words in (
        (
            "When",
            "0 0 7 * * *",
            "It needs five fields, not 6: minute, hour, day, month and weekday.",
        ),
        ("Open first", "ledger.example", "It needs https:// or http:// before ledger.example."),
        ("Open first", "a.example/add", "It needs https:// or http:// before a.example/add."),
        ("Steps at most", "100000", re.compile(r"^It should be at most \d+\.$")),
        ("Profile", "my profile", "Use letters, digits, dots and dashes only."),
        ("Time zone", "Berlin", "It must be a name such as Europe/Berlin or UTC."),
    ):
        fill(page, sound | {label: text})
        button(page, "Add").click()
        expect(page.get_by_label(label, exact=True)).to_have_accessible_description(words)
    expect(page.get_by_role("alert")).to_be_empty()
