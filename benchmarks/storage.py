"""What history costs, and how a backup grows."""

import asyncio
import subprocess
import time
from statistics import median

import psutil

from benchmarks.common import finish, new_fleet, report
from deskq_api.services import Services
from deskq_api.settings import ApiSettings
from deskq_api.upkeep.archiving import archive_steps, thin_pictures
from tests.support.fleet import DESKQ
from tests.support.office.applications import Invoices
from tests.support.processes import until

SIZES = 10_000, 100_000


def report_history():
    with new_fleet() as fleet:
        application, worker, redis = Invoices(fleet), fleet.worker(), fleet.redis.client
        values = list(map(application.row, range(3)))
        batch = application.submit(values, pool=worker.name, key="invoice-{{number}}")
        jobs = list(fleet.client.results(batch))
        worker.stop()
        asyncio.run(_age(fleet))
        sizes = [_bytes_in_redis(redis, job) for job in jobs]
        blobs = fleet.folder / "api-data" / "blobs"
        kept = [
            sum(p.stat().st_size for p in (blobs / job.id).rglob("*") if p.is_file())
            for job in jobs
        ]
        report("steps of each job", [job.step_count for job in jobs])
        report("  bytes in Redis", max(sizes), 2_048, max(sizes) <= 2_048)
        report("  bytes of evidence", max(kept), 256_000, max(kept) <= 256_000)
        fleet.client.delete_batch(batch)
        until(lambda: not redis.exists("deskq:jobs"))
        retired = redis.memory_usage(f"deskq:key:{jobs[0].key}")
        report("  bytes of a retired key", retired, 300, retired <= 300)


async def _age(fleet):
    own = {"redis_url": fleet.redis.url, "data_dir": fleet.folder / "api-data"}
    use = Services(ApiSettings(**own, keep_pictures_seconds=1))
    await asyncio.sleep(1)
    await archive_steps(use, after_seconds=0)
    await thin_pictures(use)
    await use.database.close()


def _bytes_in_redis(redis, job):
    """Its own keys, and its share of the indexes, which is measured on large ones."""
    own = sum(redis.memory_usage(name) for name in redis.keys(f"deskq:*:{job.id}"))
    indexes = [name for name in redis.keys("deskq:*") if redis.type(name) == "zset"]
    redis.zadd("sample", {f"{job.id[:-1]}{n}": n for n in range(10_000)})
    member = redis.memory_usage("sample", samples=0) / 10_000
    return own + round(member * sum(redis.zscore(name, job.id) is not None for name in indexes))


def _timed(fleet, *arguments):
    """Its seconds and its peak memory."""
    began, peak = time.monotonic(), 0
    command = psutil.Popen(
        [*DESKQ, *arguments], env=fleet.api.environment, stdout=subprocess.DEVNULL
    )
    while command.poll() is None:
        peak = max(peak, command.memory_info().rss)
        time.sleep(0.05)
    assert command.returncode == 0
    return time.monotonic() - began, peak / 2**20


def report_backups():
    with new_fleet() as fleet, new_fleet() as empty:
        path, found, client = str(fleet.folder / "backup.tar"), [], fleet.client
        for size, earlier in zip(SIZES, (0, *SIZES), strict=False):
            rows = [{"n": n} for n in range(earlier, size)]
            client.cancel_batch(client.submit_batch(template="Enter {{n}}", rows=rows, key="{{n}}"))
            runs = [_timed(fleet, "backup", path) for _ in range(3 if size == SIZES[0] else 1)]
            found.append([median(each) for each in zip(*runs, strict=True)])
            report(f"a backup of {size:,} jobs", "{:.1f} s and {:.0f} MiB".format(*found[-1]))
        time_ratio, memory_ratio = (large / small for small, large in zip(*found, strict=True))
        report("  times as long", f"{time_ratio:.1f}", 12, time_ratio <= 12)
        report("  times the memory", f"{memory_ratio:.2f}", 1.5, memory_ratio <= 1.5)
        report("its restore", "{:.1f} s and {:.0f} MiB".format(*_timed(empty, "restore", path)))
        opened = sum(1 for batch in empty.client.batches() for _ in empty.client.jobs(batch=batch))
        report("  jobs that open", opened, SIZES[-1], opened == SIZES[-1])


if __name__ == "__main__":
    report_history()
    report_backups()
    finish()
