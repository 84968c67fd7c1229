"""What history costs, and how a backup grows."""

import asyncio
import subprocess
import time
from functools import partial
from statistics import median

import psutil

from benchmarks.batches import milliseconds
from benchmarks.common import finish, new_fleet, report, scratch
from deskq_api.services import Services
from deskq_api.settings import ApiSettings
from deskq_api.upkeep.archiving import archive_steps, thin_pictures
from tests.support.fleet import DESKQ
from tests.support.office.applications import Invoices
from tests.support.processes import until
from tests.support.release import LAST, release_at

SIZES = 10_000, 100_000
_SAMPLE = 10_000
_READS = {
    "a list": "/v1/jobs?limit=50",
    "a search": "/v1/jobs?search=Enter+1234",
    "results": "/v1/batches/{}/results?limit=100",
}


def report_history():
    with new_fleet() as fleet:
        application, worker, redis = Invoices(fleet), fleet.worker(), fleet.redis.client
        values = list(map(application.row, range(8)))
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
        steps = [job.step_count for job in jobs]
        report("steps of each job", steps, "20 in one", max(steps) >= 20)
        report("  bytes in Redis", max(sizes), 2_048, max(sizes) <= 2_048)
        report("  bytes of evidence", max(kept), 256_000, max(kept) <= 256_000)
        held = redis.memory_usage(f"deskq:key:{jobs[0].key}")
        report("  bytes of its key", held, 300, held <= 300)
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
    """Its own keys, and its share of every index that has it, which is measured on large ones."""
    own = sum(redis.memory_usage(name) for name in redis.keys(f"deskq:*:{job.id}"))
    indexes = [name for name in redis.keys("deskq:*") if redis.type(name) == "zset"]
    by_id, by_position = (
        sum(redis.zscore(name, member) is not None for name in indexes)
        for member in (job.id, job.position)
    )
    ids = [f"{job.id[:-1]}{n}" for n in range(_SAMPLE)]
    redis.delete("ids", "positions", "marks", "results")
    redis.zadd("ids", {each: n for n, each in enumerate(ids)})
    redis.zadd("positions", {n: n for n in range(_SAMPLE)})
    redis.hset("marks", mapping={f"{n:017}": each for n, each in enumerate(ids)})
    redis.rpush("results", *ids)
    times = {"ids": by_id, "positions": by_position, "marks": 1, "results": 1}
    shares = sum(redis.memory_usage(name, samples=0) * times[name] for name in times)
    return own + round(shares / _SAMPLE)


def report_reading():
    """Of cancelled rows, since the release's workers end jobs in another way."""
    with scratch() as code, new_fleet(release=release_at(LAST, code)) as old, new_fleet() as new:
        fleets = {fleet: _cancelled_batch(fleet) for fleet in (old, new)}
        asyncio.run(_age(new))
        for name, path in _READS.items():
            reads = [partial(_read, fleet, path.format(batch)) for fleet, batch in fleets.items()]
            turns = [[milliseconds(read, 3) for read in reads] for _ in range(20)]
            then, now = map(median, zip(*turns, strict=True))
            figure = f"{now:.1f} ms against {then:.1f} ms, or {now / then:.2f}"
            report(f"{name}, beside the last release", figure, 1.2, now <= 1.2 * then)


def _cancelled_batch(fleet):
    body = {"template": "Enter {{n}}", "rows": [{"n": n} for n in range(SIZES[0])]}
    batch = fleet.http.post("/v1/batches", json=body).json()["id"]
    fleet.http.post(f"/v1/batches/{batch}/cancel", timeout=60).raise_for_status()
    return batch


def _read(fleet, path):
    assert fleet.http.get(path).json()["items"]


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
    report_reading()
    report_backups()
    finish()
