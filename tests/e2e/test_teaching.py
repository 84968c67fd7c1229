"""A person teaches two rows at the dashboard, and a worker with no model does the rest."""

import pytest
from playwright.sync_api import expect

from tests.support import browser
from tests.support.office import rows
from tests.support.office.applications import Invoices
from tests.support.office.teacher import teach_invoices
from tests.support.processes import until


@pytest.mark.timeout(480)
def test_rows_are_taught_and_a_row_that_misses_waits_while_the_others_go_on(fleet):
    application, client = Invoices(fleet), fleet.client
    for _ in range(2):
        fleet.worker("--pool", "taught", wait=False, DESKQ_DIALECT="offline", DESKQ_MODEL="")
    values = [rows.invoice(n) | {"customer": rows.CUSTOMERS[(n + 6) % 10]} for n in range(7)]
    values[4]["payment"] = "Cheque"

    # On a busy machine a page may be slow to read, and deskq then asks for another row.
    batch = teach_invoices(application, values, "taught", most=4)

    until(lambda: client.get_batch(batch).counts["completed"] == 6, 180)
    jobs = list(client.jobs(batch=batch))
    verdicts = [application.verdict(job.task, application.stored()) for job in jobs]
    assert verdicts == [*["right"] * 4, "missing", "right", "right"]
    waiting = until(lambda: client.get(jobs[4]).pending)
    assert 'has not exactly one "Cheque"' in waiting.message
    assert {job.usage.requests for job in jobs} == {0}
    (recipe,) = client.recipes()
    assert "type {{secret.PASSWORD}} in Password" in recipe.steps[0]
    assert "type {{amount}} in Amount;" in recipe.steps[1] and recipe.steps[1].endswith(
        "press Save"
    )
    assert client.get_batch(batch).replay_report.steps == recipe.steps
    client.wait(client.cancel(jobs[4]))
    with browser.chromium() as chromium:
        (page := chromium.new_page()).goto(client.dashboard_link())
        page.get_by_role("link", name="Settings").click()
        page.get_by_role("link", name="Recipes").click()
        expect(page.locator(".recipe li")).to_have_text(recipe.steps)


def test_a_taught_batch_cannot_ask_a_person_for_an_output(fleet):
    body = {
        "template": "{{a}}",
        "rows": [{"a": 1}],
        "defaults": {"output_schema": {"type": "string"}},
    }

    response = fleet.http.post("/v1/batches", json=body | {"taught": True})

    assert (response.status_code, "taught: goes with neither" in response.text) == (422, True)
