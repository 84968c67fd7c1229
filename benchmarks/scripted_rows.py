"""The floor: the same invoices in the same browser, entered by a hand-written Playwright script."""

import shutil
import time

from playwright.sync_api import sync_playwright

from benchmarks.timed_rows import PHASES, TimedRow
from deskq_schemas.template import render
from tests.support.fleet import LOOPBACK_ONLY
from tests.support.office.rows import PASSWORD, USER


def rows_through_script(application, values):
    """One browser stays open. Like a job, each row has a window of its own, and signs in."""
    display = application.fleet.display(manager=True)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            headless=False,
            args=[LOOPBACK_ONLY],
            env=display.environment,
        )
        for row in values:
            began = time.monotonic()
            with browser.new_context(viewport={"width": 1280, "height": 720}) as context:
                _enter(context.new_page(), application.site.url, row)
            seconds = time.monotonic() - began
            verdict = application.verdict(render(application.template, row), application.stored())
            yield TimedRow(verdict, "completed", 0, 0, seconds, dict.fromkeys(PHASES[:-1], 0))
    display.stop()


def _enter(page, address, row):
    page.goto(address)
    page.get_by_label("Username").fill(USER)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Log in").click()
    page.locator(".model-invoice .addlink").click()
    for name in ("number", "amount", "date", "note"):
        page.locator(f"#id_{name}").fill(row[name])
    page.get_by_label("Currency").select_option(row["currency"])
    page.locator(".select2-selection").click()
    page.locator(".select2-search__field").fill(row["customer"])
    page.get_by_role("option", name=row["customer"], exact=True).click()
    page.get_by_label(row["payment"], exact=True).check()
    page.get_by_role("button", name="Save", exact=True).click()
    page.get_by_text("was added successfully").wait_for()
