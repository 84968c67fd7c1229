"""Orders with lines, from a workbook into Django's admin site, and approved by a second stage."""

import sys
from contextlib import suppress

from benchmarks.common import finish, new_fleet, report
from tests.support.office import rows
from tests.support.office.applications import Orders
from tests.support.office.two_stages import enter_and_approve


def main(count=50, *options):
    orders = [rows.order(index, lines=index % 12 + 1) for index in range(int(count))]
    with new_fleet() as fleet:
        application = Orders(fleet)
        for _ in range(3):
            fleet.worker("--pool", "ledger", wait=False, DESKQ_ACTIONS_PER_TURN=8)
        with suppress(AssertionError):  # what has failed is told below
            enter_and_approve(application, orders, "ledger", *options, seconds=3600)
        for job in fleet.client.jobs(status="failed"):
            print(f"    row {job.position} failed, with effect {job.effect}: {job.error.message}")
            print(f"    {job.replay_report and job.replay_report.misses}")
        failed = sum(job.status != "completed" for job in fleet.client.jobs())
        stored = sorted(application.site.orders().values(), key=lambda order: order["number"])
    wanted = [order | {"approved": True} for order in orders]
    lines = sum(len(order["lines"]) for order in stored)
    report("Orders and lines stored", f"{len(stored)} and {lines}")
    right = sum(order in wanted for order in stored)
    report("Approved, and as in the workbook", f"{right} of {len(wanted)}", "all", stored == wanted)
    report("Jobs that did not complete", failed, "none", not failed)
    finish()


if __name__ == "__main__":
    main(*sys.argv[1:])
