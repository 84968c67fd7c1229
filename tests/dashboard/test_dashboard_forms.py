"""What an office does in the dashboard: a spreadsheet, a corrected job, and the settings."""

import re
from datetime import UTC, datetime

import openpyxl
import pytest
from playwright.sync_api import expect

from deskq import ApiError, Client
from tests.support.browser import double_click, lose_replies, open_id, press
from tests.support.fleet import Run
from tests.support.model.script import HANG, call, click, done
from tests.support.processes import until
from tests.support.receiver import Receiver

GIVE_UP = call("done", summary="No.", success=False)


def save(path, *lines):
    book = openpyxl.Workbook()
    for line in [["December"], [], ["No.", "Amount", "Notes"], *lines]:
        book.active.append(line)
    for number, amount, _ in book.active.iter_rows(min_row=4):
        number.number_format, amount.number_format = '"INV-"00000', "0.00"
    book.save(path)
    return path


def test_a_workbook_is_previewed_corrected_run_once_and_downloaded(fleet, desk, open_as, tmp_path):
    tasks = ["Enter INV-00420 for 23.79: <b>paid", "Enter INV-00421 for 33.33: "]
    for task in tasks:
        fleet.model.script(click(), done("Entered."), task=task)
    first, file = [420, 23.7881, "<b>paid"], tmp_path / "december.xlsx"
    page = open_as("submit", "sheet")
    preview, start = page.locator(".preview"), page.get_by_role("button", name="Start")

    page.get_by_label("File", exact=True).set_input_files(
        save(file, first, [421, "#N/A"], ["Total", 57.12])
    )
    for words, column in (("Enter ", "No."), (" for ", "Amount"), (": ", "Notes")):
        page.get_by_label("Template").press_sequentially(words)
        press(page, column)
    expect(preview).to_contain_text("row 5: 'Amount', in B5, holds the error #N/A.")
    expect(preview).to_contain_text("a total: row 6. Say what")
    expect(start).to_be_disabled()

    page.get_by_label("File", exact=True).set_input_files(
        save(file, first, [421, 100 / 3], ["Total", 57.12])
    )
    page.get_by_label("Notes may be empty").check()
    page.get_by_label("Totals").select_option("skip")
    page.get_by_label("Rows with rounded cells").select_option("keep")
    page.get_by_label("Key").fill("bill-{{No.}}")
    page.get_by_label("Replay").select_option("checked")
    page.get_by_label("Rows at a time").fill("1")
    page.get_by_label("Pool").fill("no such pool")
    expect(preview.locator("li")).to_have_text([f"Row {n}. {t}" for n, t in enumerate(tasks, 4)])
    expect(preview).to_contain_text("Pool: Use letters, digits, dots and dashes only.")
    expect(start).to_be_disabled()
    page.get_by_label("Pool").fill(desk.name)
    page.keyboard.press("Enter")
    page.reload()
    assert list(fleet.client.batches()) == []

    lose_replies(page, "**/v1/batches")
    double_click(page, "Start 2 rows")
    batch = fleet.client.wait_batch(open_id(page, "batch_"))

    assert [each.id for each in fleet.client.batches()] == [batch.id]
    assert (batch.replay, batch.max_concurrent, batch.counts["completed"]) == ("checked", 1, 2)
    assert [job.task for job in fleet.client.jobs(batch=batch)] == tasks
    with page.expect_download() as download:
        page.get_by_role("link", name="Download results").click()
    download.value.save_as(tmp_path / "results.xlsx")
    headings, *lines = openpyxl.load_workbook(tmp_path / "results.xlsx").active.values
    wanted = [headings.index(name) for name in ("No.", "row", "status", "key")]
    assert [[line[column] for column in wanted] for line in lines] == [
        ["INV-00420", 4, "completed", "bill-INV-00420"],
        ["INV-00421", 5, "completed", "bill-INV-00421"],
    ]

    page.goto("/#/sheet")
    page.get_by_label("File", exact=True).set_input_files(save(file, first, [421, 40]))
    page.get_by_label("Rows with rounded cells").select_option("keep")  # each file is asked anew
    expect(preview).to_contain_text("the change is not entered. Earlier jobs hold the keys: row 5.")
    expect(start).to_be_disabled()
    assert len(desk.window.clicks) == 2


@pytest.mark.parametrize(
    ("name", "content", "choices", "told"),
    [
        ("a.csv", "Bills\nNo;Town\n7;Malmö".encode("cp1252"), {}, "line 3 is not utf-8"),
        ("a.csv", "No;Town\n7;Malmö".encode("cp1252"), {"encoding": "cp1252"}, '"Town":"Malmö"'),
        ("a.csv", b"Bills\nNo;Town\n7,5;Ulm", {"template": None}, '{"":["No","Town"]}'),
        ("a.jsonl", b'{"No": 9007199254740993}', {}, '"No":"9007199254740993"'),
        ("../a.xlsx", b"No", {}, "../a.xlsx: it is not a readable xlsx workbook"),
        ("a.ods", b"No", {"template": None}, "it is not a readable ods workbook"),
        ("a.csv", b"No\n..", {"launch": ["http://a/{{No}}"]}, "must not be '.' or '..'"),
    ],
)
def test_the_api_reads_a_file_as_the_command_line_does(fleet, name, content, choices, told):
    asked = {"file": fleet.client.upload(content), "name": name, "template": "{{No}}"} | choices

    assert told in fleet.http.post("/v1/sheets", json=asked).raise_for_status().text


def test_results_have_the_times_of_the_zone_that_is_asked_for(fleet, tmp_path):
    batch = fleet.client.cancel_batch(fleet.client.submit_batch(["=1+1"] * 450, pool="none"))
    address = f"/v1/batches/{fleet.client.wait_batch(batch).id}/results.xlsx?timezone="
    (tmp_path / "a.xlsx").write_bytes(fleet.http.get(f"{address}Asia/Tokyo").content)

    headings, *lines = openpyxl.load_workbook(tmp_path / "a.xlsx").active.values

    lead = lines[0][headings.index("finished")] - datetime.now(UTC).replace(tzinfo=None)
    assert (len(lines), lines[0][0], round(lead.total_seconds() / 3600)) == (450, "=1+1", 9)
    assert fleet.http.get(f"{address}Moon").status_code == 422


def test_a_batch_tells_its_pace_and_why_it_paused(fleet, desk, open_as):
    tasks = [fleet.model.script(reply) for reply in (*[done()] * 3, HANG, GIVE_UP, HANG)]
    batch = fleet.client.submit_batch(tasks, pool=desk.name, pause_after_failures=1)
    page = open_as("submit", f"batches/{batch.id}")

    expect(page.get_by_text(re.compile("jobs a minute, it should end in"))).to_be_visible()
    ended = [job.finished_at for job in fleet.client.jobs(batch=batch, status="completed")]
    before, pace = datetime.now(UTC), fleet.client.get_batch(batch).jobs_per_minute
    slowest, fastest = (120 / (t - ended[0]).total_seconds() for t in (datetime.now(UTC), before))
    assert slowest * 0.99 <= pace <= fastest * 1.01
    assert "jobs a minute" in fleet.cli("status", batch.id).stdout
    fleet.client.cancel(until(lambda: next(fleet.client.jobs(status="running"), None)))
    expect(page.get_by_text("The last: The model gave up.")).to_be_visible()
    expect(page.get_by_text("jobs a minute")).to_have_count(0)
    fleet.client.cancel_batch(batch)


def test_a_failed_job_is_edited_and_its_draft_but_no_secret_outlasts_the_page(fleet, desk, open_as):
    kept = {"key": "pay-7", "priority": 8, "metadata": {"a": 1}, "tools": ["click", "type_text"]}
    failed = desk.run(click(), GIVE_UP, **kept).job
    typing = call("type_text", text="{{secret.PIN}}")
    task = fleet.model.script(typing, done("Paid."), task="Pay with {{secret.PIN}}")
    page = open_as("submit", f"jobs/{failed.id}")

    page.get_by_role("link", name="Edit").click()
    expect(page.get_by_label("Task")).to_have_value(failed.task)
    page.get_by_label("Task").fill(task)
    page.get_by_label("The secret PIN").fill("pin-4711")
    page.get_by_role("link", name="Fleet").click()
    page.go_back()
    expect(page.get_by_label("Task")).to_have_value(task)
    assert "pin-4711" not in page.evaluate("JSON.stringify(sessionStorage)")
    page.get_by_label("The secret PIN").fill("pin-4711")
    page.once("dialog", lambda dialog: dialog.accept())  # it has acted
    lose_replies(page, "**/v1/jobs?*")
    double_click(page, "Submit")

    job = Run(fleet, fleet.client.get(open_id(page, "job_"))).job
    assert job.model_dump(include=set(kept)) == kept
    assert (job.status, desk.window.text) == ("completed", "pin-4711")
    assert page.evaluate("Object.keys(sessionStorage)") == ["holder"]


def test_a_key_is_made_shown_once_and_withdrawn(fleet, open_as):
    page = open_as(address="keys")
    page.get_by_label("Name").fill("ledger")
    page.get_by_label("Role").select_option("submit")
    page.get_by_label("Only these pools").fill("accounts, sales")
    lose_replies(page, "**/v1/keys")
    double_click(page, "Add")

    with Client(fleet.url, page.locator(".secret").inner_text()) as client:
        assert client.cancel(client.submit("a", pool="sales")).submitted_by == "ledger"
        page.reload()
        row = page.get_by_role("row").filter(has_text="pools: accounts, sales")
        page.once("dialog", lambda dialog: dialog.accept())
        lose_replies(page, "**/v1/keys/ledger")
        row.get_by_role("button", name="Withdraw").dblclick()
        expect(page.get_by_text("key.remove ledger")).to_have_count(1)
        with pytest.raises(ApiError, match="key"):
            client.submit("a", pool="sales")
    expect(page.locator(".secret, .toasts .notice")).to_have_count(0)
    expect(open_as("review", "keys").get_by_text("this needs admin")).to_be_visible()


def test_a_webhook_is_added_tested_and_removed(fleet, open_as):
    receiver, page = Receiver(fleet.client), open_as(address="webhooks")
    fleet.client.remove_webhook(receiver.webhook.id)
    page.get_by_label("Address").fill("ledger.example")
    press(page, "Add")
    expect(page.get_by_text("Give a whole address, which begins with https://")).to_be_visible()
    page.get_by_label("Address").fill(receiver.url)
    double_click(page, "Add")
    secret = page.locator(".secret").inner_text()
    receiver.webhook = receiver.webhook.model_copy(update={"secret": secret})

    double_click(page, "Send a test")

    expect(page.get_by_text("test: delivered")).to_be_visible()
    assert [each.events for each in fleet.client.webhooks()] == [["batch.ended"]]
    page.once("dialog", lambda dialog: dialog.accept())
    double_click(page, "Remove")
    expect(page.get_by_text("No webhooks yet")).to_be_visible()
    assert (len(receiver.of_type("test")), receiver.forged) == (1, 0)
    receiver.stop()


def test_a_schedule_is_added_run_paused_and_removed(fleet, open_as):
    page = open_as(address="schedules")
    page.on("dialog", lambda dialog: dialog.accept())
    fields = {"Name": "yearly", "When": "0 7 31 2 *", "Task": "Close the year", "Pool": "none"}
    for label, text in fields.items():
        page.get_by_label(label, exact=True).fill(text)
    press(page, "Add")
    expect(page.get_by_label("When")).to_have_attribute("aria-invalid", "true")
    page.get_by_label("When").fill("0 7 1 1 *")
    double_click(page, "Add")

    lose_replies(page, "**/run")
    double_click(page, "Run now")
    expect(page.get_by_role("link", name="Its latest run")).to_be_visible()
    double_click(page, "Pause")

    expect(page.get_by_role("cell", name="paused")).to_be_visible()
    (job,) = fleet.client.jobs(search="Close the year")
    assert [(each.paused, each.last_run) for each in fleet.client.schedules()] == [(True, job.id)]
    double_click(page, "Remove")
    expect(page.get_by_text("No schedules yet")).to_be_visible()
    expect(page.get_by_role("alert")).to_be_empty()
