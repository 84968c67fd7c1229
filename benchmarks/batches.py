"""Many jobs: how fast they are accepted, what they cost to keep, and many people waiting."""

import asyncio
import resource
import threading
import time
from contextlib import contextmanager
from statistics import median

from benchmarks.common import finish, new_fleet, report
from tests.support.fleet import API_KEY
from tests.support.store import Store

TEMPLATE = "Open the customer form, enter {{name}} of {{town}} with account {{account}}, and save."


def submit_rows(fleet, count, **fields):
    rows = [
        {"name": f"Customer {n}", "town": "Besançon", "account": f"{n:06}"} for n in range(count)
    ]
    started = time.monotonic()
    batch = fleet.client.submit_batch(template=TEMPLATE, rows=rows, **fields)
    return batch, count / (time.monotonic() - started)


def milliseconds(call, times):
    def once():
        started = time.perf_counter()
        call()
        return (time.perf_counter() - started) * 1000

    return median(once() for _ in range(times))


@contextmanager
def operations(fleet, batch):
    job = next(fleet.client.jobs(batch=batch))
    with Store(fleet.redis) as store:
        member = store.member(fleet.unique("claimer"))

        def claim():
            assert store.claim(member)

        yield {
            "get": lambda: fleet.http.get(f"/v1/jobs/{job.id}").raise_for_status(),
            "list": lambda: fleet.http.get("/v1/jobs?status=queued&limit=50").raise_for_status(),
            "batch counts": lambda: fleet.http.get(f"/v1/batches/{batch.id}").raise_for_status(),
            "summary": lambda: fleet.http.get("/v1/summary").raise_for_status(),
            "metrics": lambda: fleet.http.get("/metrics").raise_for_status(),
            "claim": claim,
        }


def compare(on_few, on_many):
    """In turns, because the machine's speed drifts by more than what is being measured."""
    for name in on_few:
        turns = [(milliseconds(on_few[name], 5), milliseconds(on_many[name], 5)) for _ in range(60)]
        few, many = map(median, zip(*turns, strict=True))
        figure = f"{few:.2f} ms to {many:.2f} ms, {many / few:.2f}"
        report(f"{name}, from 10,000 to 100,000 jobs", figure, "1.5", many / few <= 1.5)


def slowest_request_during(fleet, work):
    delays, is_over = [], threading.Event()

    def keep_asking():
        while not is_over.wait(0.02):
            delays.append(fleet.http.get("/readyz").elapsed.total_seconds() * 1000)

    asker = threading.Thread(target=keep_asking)
    asker.start()
    result = work()
    is_over.set()
    asker.join()
    return result, median(delays), max(delays)


def search(fleet):
    """For what only the oldest job has, so that every job is looked at."""
    redis = fleet.redis.client
    redis.config_set("slowlog-max-len", 1_000)
    redis.config_set("slowlog-log-slower-than", 1_000)
    redis.slowlog_reset()
    taken = milliseconds(lambda: next(fleet.client.jobs(search="CUSTOMER 0 of besançon")), 3)
    longest = max((entry["duration"] for entry in redis.slowlog_get(1_000)), default=0) / 1000
    report("a search among 100,000", f"{taken:.0f} ms", "1,000 ms", taken < 1_000)
    report("  Redis is held for at most", f"{longest:.0f} ms", "50 ms", longest <= 50)


async def long_polls(fleet, count):
    """Over bare sockets, so that the clock shows the API and not an HTTP client."""

    async def ask(line):
        reader, writer = await asyncio.open_connection("127.0.0.1", fleet.port)
        writer.write(
            f"{line} HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer {API_KEY}\r\n\r\n".encode()
        )
        await reader.readuntil(b'"status":"cancelled"')
        writer.close()
        return time.monotonic()

    jobs = list(fleet.client.jobs(batch=submit_rows(fleet, count, again=True)[0]))
    polls = [asyncio.create_task(ask(f"GET /v1/jobs/{job.id}?wait=60")) for job in jobs]
    await asyncio.sleep(4)
    connections, delays = fleet.redis.client.info("clients")["connected_clients"] - 1, []
    for job, poll in zip(jobs, polls, strict=True):
        started = time.monotonic()
        await ask(f"POST /v1/jobs/{job.id}/cancel")
        delays.append((await poll - started) * 1000)
    return connections, median(delays)


def main():
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with new_fleet(DESKQ_LEASE_SECONDS=600) as fleet, new_fleet(DESKQ_LEASE_SECONDS=600) as full:
        single = 1000 / milliseconds(lambda: fleet.client.submit(TEMPLATE, pool="single"), 300)
        memory = fleet.redis.client.info("memory")["used_memory"]
        batch, rate = submit_rows(fleet, 10_000)
        report("a batch of 10,000", f"{rate:,.0f} jobs/s", "5,000", rate >= 5_000)
        figure = f"{rate / single:.0f} times {single:,.0f} jobs/s"
        report("  against one request each", figure, "10", rate / single >= 10)
        size = (fleet.redis.client.info("memory")["used_memory"] - memory) / 10_000
        report("a queued job in Redis", f"{size:,.0f} bytes", "under 2,000", size < 2_000)

        (large, rate), usual, worst = slowest_request_during(
            full, lambda: submit_rows(full, 100_000, key="account-{{account}}")
        )
        report("a batch of 100,000 with keys", f"{rate:,.0f} jobs/s", "5,000", rate >= 5_000)
        report(
            "  other requests meanwhile", f"{usual:.0f} ms at the median, {worst:.0f} ms at worst"
        )
        while full.redis.client.info("persistence")["aof_rewrite_in_progress"]:
            time.sleep(0.5)
        search(full)
        with operations(fleet, batch) as on_few, operations(full, large) as on_many:
            compare(on_few, on_many)

        connections, delay = asyncio.run(long_polls(full, 1_000))
        report("1,000 long polls: Redis connections", connections, "a handful", connections <= 10)
        report("  from the cancel to the reply, p50", f"{delay:.1f} ms", "100 ms", delay < 100)
    finish()


if __name__ == "__main__":
    main()
