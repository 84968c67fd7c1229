"""How soon each page of the dashboard can be used, with 100,000 jobs against 100."""

import time
from statistics import median

from benchmarks.batches import submit_rows
from benchmarks.common import finish, new_fleet, report
from tests.support import browser


def pages_of(fleet, jobs):
    """Each page's address, and what shows once it can be used."""
    batch, _ = submit_rows(fleet, jobs, pool="none")
    job = next(fleet.client.jobs(batch=batch))
    return {
        "the fleet": ("", ".figure"),
        "jobs": ("jobs", "tbody tr"),
        "failed jobs": ("jobs?status=failed", ".empty"),
        "a search for the oldest job": ("jobs?search=Customer+0+of", "tbody tr"),
        "a job": (f"jobs/{job.id}", ".facts"),
        "batches": ("batches", "tbody tr"),
        "a batch": (f"batches/{batch.id}", "tbody tr"),
        "a batch's last row": (f"batches/{batch.id}?cursor={jobs - 1}", "tbody tr"),
        "waiting": ("waiting", ".empty"),
        "a spreadsheet": ("sheet", "form"),
        "keys": ("keys", "form"),
    }


def seconds_to_open(page, url, address, sign):
    page.goto("about:blank")
    started = time.monotonic()
    page.goto(f"{url}/#/{address}")
    page.wait_for_function("(sign) => document.querySelector(sign)", arg=sign)
    return time.monotonic() - started


def main():
    with new_fleet() as small, new_fleet() as large, browser.chromium() as chromium:
        visits = []
        for fleet, jobs in ((small, 100), (large, 100_000)):
            page = chromium.new_page(bypass_csp=True)  # for the waiting, which evaluates text
            page.goto(fleet.client.dashboard_link())
            page.wait_for_selector(".figure")
            visits.append((page, fleet.url, pages_of(fleet, jobs)))
        for name in visits[0][2]:
            turns = [
                [seconds_to_open(page, url, *pages[name]) for page, url, pages in visits]
                for _ in range(5)
            ]
            few, many = map(median, zip(*turns, strict=True))
            report(name, f"{few:.2f} s to {many:.2f} s, {many / few:.2f}", "1 s", many <= 1)
    finish()


if __name__ == "__main__":
    main()
