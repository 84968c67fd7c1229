"""How soon each page of the dashboard can be used, with 100,000 jobs against 1,000."""

import time
from functools import partial
from statistics import median

from benchmarks.batches import milliseconds, submit_rows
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
        "rows in doubt": (f"doubts?batch={batch.id}", ".empty"),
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


def report_scripts(fleet):
    """Each text begins as every row does, and is in none."""
    searches = []
    for words in ("Customer from Moscow", "Клиент из Москвы"):
        rows = [{"name": f"{words} {number}"} for number in range(20_000)]
        batch = fleet.client.submit_batch(template="{{name}}", rows=rows, pool="none")
        searches.append(partial(_find_nothing, fleet, batch, f"{words[:-1]}x"))
    latin, cyrillic = (milliseconds(search, 5) for search in searches)
    figure = f"{cyrillic:.0f} ms against {latin:.0f} ms, {cyrillic / latin:.2f}"
    report("a search in Cyrillic", figure, 2, cyrillic <= 2 * latin)


def _find_nothing(fleet, batch, text):
    assert not list(fleet.client.jobs(batch=batch, search=text))


def main():
    with new_fleet() as small, new_fleet() as large, browser.chromium() as chromium:
        visits = []
        for fleet, jobs in ((small, 1_000), (large, 100_000)):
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
            most = 2 * few if name.startswith("a batch") else 1
            figure = f"{few:.2f} s to {many:.2f} s, {many / few:.2f}"
            report(name, figure, f"{most:.2f} s", many <= most)
        report_scripts(large)
    finish()


if __name__ == "__main__":
    main()
