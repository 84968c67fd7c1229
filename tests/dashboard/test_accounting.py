"""A batch's account on screen: rows in doubt, reconciling, entries, sites, and what goes in."""

import re

from playwright.sync_api import expect

from deskq_api.backups.archive import members_of
from tests.support.books import picture
from tests.support.browser import (
    await_refreshes,
    button,
    fill,
    held_back,
    lose_replies,
    open_id,
    press,
)
from tests.support.by_hand import HandWorker

PICTURES = picture(640), picture(650)


def press_key(page, key, row):
    expect(page.get_by_role("heading", name=f"Is row {row} in the application?")).to_be_visible()
    expect(button(page, "It is there")).to_be_enabled()
    page.keyboard.press(key)


def test_rows_in_doubt_are_seen_and_settled_with_one_key_each(fleet, books, open_as):
    batch = books.submit(4, row_numbers=[4, 5, 6, 7])
    for error in ("timeout", None, "timeout", "timeout"):
        books.end(error=error, pictures=PICTURES)
    page = open_as("submit", f"batches/{batch.id}")
    figures = page.get_by_role("navigation", name="Account").locator("b")
    expect(figures).to_have_text(["0", "1", "3", "0"])

    page.get_by_role("link", name="Settle 3 rows in doubt").click()
    for moment, width in (("Before", 640), ("After", 650)):
        expect(page.get_by_alt_text(moment)).to_have_js_property("naturalWidth", width)
    expect(page.locator(".record")).to_have_text("n1sum10")
    press_key(page, "s", 4)
    lose_replies(page, "**/resolve")
    press_key(page, "y", 6)
    for key in "yy":  # an impatient hand's, which must not settle the next row
        page.keyboard.press(key)
    press_key(page, "n", 7)
    press_key(page, "y", 4)

    expect(page.get_by_text("Nothing is in doubt")).to_be_visible()
    assert books.effects(batch) == ["confirmed", "claimed", "confirmed", "none"]
    assert [len(job.settlements) for job in fleet.client.jobs(batch=batch)] == [1, 0, 1, 1]


def test_two_people_cannot_settle_one_row_over_each_other(books, open_as):
    batch = books.submit(2)
    for _ in range(2):
        books.end(error="timeout", pictures=PICTURES)
    quick, slow = (open_as("submit", f"doubts?batch={batch.id}") for _ in range(2))

    with held_back(slow, "**/resolve"):
        press(slow, "It is not there")
        press_key(quick, "y", 1)
        expect(slow.get_by_text(f"Settled as confirmed by {quick.key_name}.")).to_be_visible()

    expect(slow.get_by_role("alert")).to_contain_text("has settled it meanwhile")
    slow.keyboard.press("n")
    await_refreshes(slow, 1)
    expect(slow.get_by_role("heading", name="Is row 1 in")).to_be_visible()
    assert books.effects(batch) == ["confirmed", "in_doubt"]


def test_an_export_is_matched_and_its_differences_stand_side_by_side(books, open_as, tmp_path):
    batch = books.submit(4, row_numbers=[4, 5, 6, 7])
    for _ in range(4):
        books.end()
    (tmp_path / "ledger.csv").write_text("Total;N\n10,00;1\n25,50;2\n30;3\n30;3\n90;9\n")
    page = open_as("submit", f"batches/{batch.id}")
    page.get_by_role("link", name="Reconcile").click()

    page.get_by_label("The application's export").set_input_files(tmp_path / "ledger.csv")
    page.get_by_label("sum in the export").select_option("Total")
    page.get_by_label("The export is new and whole").check()
    press(page, "Reconcile")

    expect(page.get_by_text("1 confirmed, 1 missing, 1 doubled, 1 different.")).to_be_visible()
    cells = ["Row 5", "sum", "20", "25,50", "Row 7", "Row 6", "Row 4, 5"]
    expect(page.get_by_role("cell")).to_have_text(cells)
    assert books.effects(batch) == ["confirmed", "in_doubt", "in_doubt", "none"]


def test_a_job_shows_its_entries_and_its_steps_in_words(books, open_as):
    books.submit(1)
    attempt, save = books.claim(), {"role": "button", "label": "Save"}
    attempt.record(acts=True, told={"target": save})
    entry = {"step": 1, "field": "Amount", "typed": "1200.50", "found": "12.00", "state": "differs"}
    books.end(attempt, acts=False, error="wrong_value", entries=[entry])

    page = open_as("read", f"jobs/{attempt.job_id}")

    expect(page.get_by_role("cell")).to_have_text(["Amount", "1200.50", "12.00", "differs"])
    expect(page.locator(".frames")).to_contain_text("pressed Save")


def test_a_refused_site_is_allowed_for_a_retry_and_no_other_is(fleet, books, open_as):
    own, other = "https://ledger.example", "https://login.example"
    books.submit(2, sites=[own], secrets={"PIN": "pin-4711"}, instructions="{{secret.PIN}}")
    job, second = (books.end(acts=False, error="site_error", refused_sites=[other]) for _ in "ab")
    page, questions = open_as("submit", f"jobs/{job.id}"), []
    page.on("dialog", lambda dialog: (questions.append(dialog.message), dialog.accept()))

    press(page, f"Allow {other} and retry")

    expect(page.get_by_text(f"{own}, {other}")).to_be_visible()
    assert books.claim().request("GET", "secrets").json() == {"PIN": "pin-4711"}
    assert "Its secrets can then be typed there." in questions[0]
    refused = fleet.cli("retry", second.id, "--allow-site", "https://elsewhere.example")
    assert "was not kept from https://elsewhere.example" in refused.stderr
    assert fleet.client.retry(second, allow_sites=[other]).sites == [own, other]


def test_the_sheet_form_sets_all_that_the_command_line_can(fleet, books, open_as, tmp_path):
    lines = "No,Item\nA1,Cable\nB2,Plug\nB2,Fuse\nC3,Lamp\nD4,Wire\n"
    for name, text in {"a.csv": lines, "B2.pdf": "b", "C3.pdf": "c"}.items():
        (tmp_path / name).write_text(text)
    page = open_as("submit", "sheet")
    preview = page.locator(".preview")
    page.get_by_label("File", exact=True).set_input_files(tmp_path / "a.csv")
    page.get_by_label("One job for").select_option("No")
    page.get_by_label("Attachments").set_input_files(list(tmp_path.glob("*.pdf")))
    page.get_by_label("Let the agent ask me questions").check()
    fill(page, {"Template": "Enter {{No}}:{{#lines}} {{Item}}{{/lines}}", "Pool": books.pool})
    fill(page, {"Each row's own attachment": "{{No}}.pdf", "Look-up": "Count {{No}}"})
    fill(page, {"Lock": "ledger", "Only these sites": "ledger.example", "Next stage": "Pay {{Nr}}"})
    expect(preview).to_contain_text("row 2: no file named A1.pdf is attached.")
    fill(page, {"From row": "3", "To row": "5"})
    expect(preview).to_contain_text(re.compile("In the next stage: .*Nr"))
    expect(preview.get_by_role("cell")).to_have_text(["3", "Plug", "4", "Fuse"])

    fill(page, {"Next stage": "Pay {{No}} as {{output.id}}"})
    press(page, "Start 2 records")

    first, _ = fleet.client.jobs(batch=open_id(page, "batch_"))
    assert (first.task, first.lookup, first.lock) == ("Enter B2: Plug Fuse", "Count B2", "ledger")
    assert (list(first.files), first.tools) == (["B2.pdf"], ["*", "ask_user"])
    assert (first.sites, first.output_schema["required"]) == (["ledger.example"], ["id"])
    books.end(output={"id": "77"})
    page.goto("/#/jobs?search=Pay+B2+as+77")
    expect(page.locator("tbody tr")).to_have_count(1)


def test_teaching_starts_from_the_sheet_form_at_its_first_row(fleet, open_as, tmp_path):
    (tmp_path / "a.csv").write_text("No\nT1\nT2\n")
    page = open_as(address="sheet")
    page.get_by_label("File", exact=True).set_input_files(tmp_path / "a.csv")
    fill(page, {"Template": "Teach {{No}}", "Pool": "none"})
    page.get_by_label("Replay").select_option("taught")

    press(page, "Teach 2 rows")

    job = fleet.client.get(open_id(page, "job_"))
    assert (job.task, job.taught, job.replay) == ("Teach T1", True, "full")


def test_a_stage_is_added_to_a_batch_that_has_ended(fleet, books, open_as):
    batch = books.submit(1)
    books.end()
    page = open_as("submit", f"batches/{batch.id}")
    page.get_by_role("link", name="Add a next stage").click()

    page.get_by_label("Template").fill("Post ")
    press(page, "sum")
    press(page, "Start the stage")

    expect(page.get_by_text("0 of 1 job ended")).to_be_visible()
    (job,) = fleet.client.jobs(batch=open_id(page, "batch_"))
    assert (job.task, job.pool) == ("Post 10", books.pool)


def test_an_administrator_sees_workers_keys_and_storage_and_takes_a_backup(fleet, open_as):
    page = open_as(address="keys")
    fill(page, {"Name": "office", "Only these pools": "ledger"})
    page.get_by_label("Role").select_option("worker")
    press(page, "Add")
    expect(page.get_by_text("--pool ledger")).to_be_visible()
    HandWorker(fleet, "desk-7", page.locator(".secret").inner_text(), ["ledger"]).enrol()
    expect(page.get_by_text("Used by desk-7")).to_be_visible()

    page.get_by_role("link", name="Storage").click()
    expect(page.get_by_text("All is well.")).to_be_visible()
    expect(page.get_by_text("None has been made.")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download a backup").click()

    assert any(name.startswith("redis/") for name, _ in members_of(download.value.path()))
    expect(page.get_by_text("The last was made just now")).to_be_visible()
    fleet.redis.client.config_set("appendfsync", "everysec")
    expect(page.get_by_text("Put `appendfsync always` in redis.conf.")).to_be_visible()
    told = fleet.cli("storage")
    fleet.redis.client.config_set("appendfsync", "always")
    assert (told.returncode, "appendfsync" in told.stdout) == (1, True)
    assert next(fleet.client.audit()).action == "backup.download"


def test_a_stage_makes_a_job_for_each_item_of_a_list(fleet, books, open_as):
    items = {"type": "array", "items": {"type": "object", "properties": {"part": {}}}}
    batch = books.submit(1, output_schema={"type": "object", "properties": {"parts": items}})
    books.end(output={"parts": [{"part": "bolt"}, {"part": "nut"}]})
    page = open_as("submit", f"stage?batch={batch.id}")

    page.get_by_label("One job for").select_option("parts")
    fill(page, {"Template": "Order ", "Key": "order-{{part}}", "Look-up": "Find {{part}}"})
    press(page, "part")
    press(page, "Start the stage")

    expect(page.get_by_text("0 of 2 jobs ended")).to_be_visible()
    jobs = fleet.client.jobs(batch=open_id(page, "batch_"))
    assert [(job.task, job.key, job.lookup) for job in jobs] == [
        (f"Order {part}", f"order-{part}", f"Find {part}") for part in ("bolt", "nut")
    ]


def test_records_are_told_apart_by_two_columns(open_as, tmp_path):
    (file := tmp_path / "bills.csv").write_text("No,From,Item\n1,Ash,a\n1,Ash,b\n1,Elm,c\n")
    page = open_as("submit", "sheet")
    page.get_by_label("File", exact=True).set_input_files(file)
    fill(page, {"Template": "{{From}} {{No}}:{{#lines}} {{Item}}{{/lines}}"})

    page.get_by_label("One job for").select_option("No")
    page.get_by_label("Told apart also by").select_option("From")

    expect(page.locator(".preview li")).to_contain_text(["Ash 1: a b", "Elm 1: c"])
    expect(button(page, "Start 2 records")).to_be_enabled()
