"""Rows from one profile on three workers, judged by the sign-ins that the admin site saw."""

from collections import Counter

from benchmarks.common import finish, new_fleet, report
from tests.support.office.applications import Receipts


def enter(application, name, numbers, fewest, most):
    before, client = application.site.sign_ins, application.fleet.client
    batch = application.submit(list(map(application.row, numbers)), profile="ledger")
    jobs = list(client.results(batch))
    stored, sign_ins = application.stored(), application.site.sign_ins - before
    endings = Counter((job.status, application.verdict(job.task, stored)) for job in jobs)
    right, workers = endings["completed", "right"], len({job.worker for job in jobs})
    figure = f"{sign_ins} sign-ins; {right} of {len(jobs)} rows right, on {workers} workers"
    is_met = fewest <= sign_ins <= most and right == len(jobs)
    report(name, figure, f"{fewest} to {most}, and all right", is_met)


def main():
    with new_fleet() as fleet:
        application = Receipts(fleet)
        for _ in range(3):
            fleet.worker("--pool", "default", DESKQ_ACTIONS_PER_TURN=16)
        enter(application, "the first row", range(1), 1, 1)
        enter(application, "the next rows", range(1, 51), 0, 0)
        application.site.expire_sessions()
        enter(application, "after the session has expired", range(51, 57), 1, 3)
    finish()


if __name__ == "__main__":
    main()
