"""Throughput with more desktops, and what a step costs Redis."""

import asyncio
import secrets
from datetime import UTC, datetime

from benchmarks.common import finish, new_fleet, report
from deskq_api.jobs.store import Jobs
from deskq_api.redis.database import Database
from deskq_api.settings import ApiSettings
from deskq_api.workers.store import Membership
from deskq_schemas.job import Ending, JobRequest
from deskq_schemas.step import Step
from deskq_schemas.usage import Usage
from deskq_schemas.worker import WorkerProfile
from tests.support.model.script import click, done

STEP_SECONDS = 2
JOBS_PER_DESKTOP = 6
SIMULATED_WORKERS, SIMULATED_STEPS = 200, 10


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


async def simulated_worker(database, number):
    """The store calls of a real worker, at their real pace, with no desktop."""
    await asyncio.sleep(number / SIMULATED_WORKERS * STEP_SECONDS)
    name, lease_seconds = f"simulated-{number}", database.settings.lease_seconds
    member = Membership(database, name, ["simulated"])
    profile = WorkerProfile(name=name, host="", pools=[], model="", dialect="", virtual=True)
    await member.heartbeat(profile)
    await Jobs(database, 10**6).submit(
        JobRequest(task="Simulated", pool="simulated").model_dump(exclude_none=True)
    )
    lease = await member.claim(secrets.token_hex(16), "pool.simulated")

    async def every(seconds, call):
        while True:
            await asyncio.sleep(seconds)
            await call()

    chores = [
        asyncio.create_task(every(lease_seconds / 5, lease.renew)),
        asyncio.create_task(every(lease_seconds / 4, lambda: member.heartbeat(profile))),
    ]
    for n in range(1, SIMULATED_STEPS + 1):
        await asyncio.sleep(STEP_SECONDS)
        arguments = {"x": 1, "y": 2, "button": "left"}
        step = Step(
            number=n, attempt=1, tool="click", arguments=arguments, created_at=datetime.now(UTC)
        )
        for outcome in (None, "done"):
            await lease.record(
                step.model_copy(update={"outcome": outcome}), acts=True, usage=Usage()
            )
    for chore in chores:
        chore.cancel()
    await lease.finish(Ending(status="completed"), Usage())


async def simulate(url):
    databases = [Database(ApiSettings(redis_url=url)) for _ in range(SIMULATED_WORKERS)]
    await asyncio.gather(*(simulated_worker(each, n) for n, each in enumerate(databases)))
    for database in databases:
        await database.close()


def redis_cost(fleet):
    redis, steps = fleet.redis.client, SIMULATED_WORKERS * SIMULATED_STEPS

    def cpu_seconds():
        return sum(redis.info("cpu")[f"used_cpu_{kind}"] for kind in ("sys", "user"))

    redis.config_resetstat()
    before = cpu_seconds()
    asyncio.run(simulate(fleet.redis.url))
    cpu, counts = (cpu_seconds() - before) / steps, redis.info("commandstats")
    scripts = counts["cmdstat_evalsha"]["calls"] / steps
    commands = sum(each["calls"] for each in counts.values()) / steps
    report(f"{SIMULATED_WORKERS} simulated workers, a step", f"{scripts:.1f} scripts")
    report(
        "  with the commands inside them", f"{commands:.0f} commands, {cpu * 1000:.2f} ms of CPU"
    )
    report("  on paper, desktops for half of one core", f"{STEP_SECONDS / cpu / 2:,.0f}")


def main():
    with new_fleet() as fleet:
        redis_cost(fleet)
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
