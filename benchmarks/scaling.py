"""Throughput with more desktops."""

from benchmarks.common import finish, new_fleet, report
from tests.support.model.script import click, done

STEP_SECONDS = 2
JOBS_PER_DESKTOP = 6


def jobs_a_minute(fleet, desktops):
    """Each job opens a window on a clean virtual desktop, clicks twice and answers."""
    script = [click(100, 100, delay=STEP_SECONDS)] * 2 + [done(delay=STEP_SECONDS)]
    jobs = [
        fleet.client.submit(fleet.model.script(*script), launch=["terminal"])
        for _ in range(desktops * JOBS_PER_DESKTOP)
    ]
    jobs = [fleet.client.wait(job) for job in jobs]
    assert {job.status for job in jobs} == {"completed"}
    elapsed = max(job.finished_at for job in jobs) - jobs[0].created_at
    return len(jobs) / elapsed.total_seconds() * 60


def main():
    with new_fleet() as fleet:
        options = {"DESKQ_APPS": '{"terminal": "xterm"}'}
        fleet.worker("--pool", "default", **options)
        one = jobs_a_minute(fleet, 1)
        for worker in [fleet.worker("--pool", "default", wait=False, **options) for _ in range(7)]:
            worker.await_ready()
        eight = jobs_a_minute(fleet, 8)
        report("jobs a minute, 1 desktop and 8", f"{one:.1f} and {eight:.1f}")
        report("  ratio", f"{eight / one:.2f}", "7", eight / one >= 7)
    finish()


if __name__ == "__main__":
    main()
