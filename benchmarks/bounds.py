"""What another caller notices while the API meets the worst that small inputs can do."""

import json
import multiprocessing
import time
from statistics import quantiles

from benchmarks.common import finish, new_fleet, report
from deskq import Client
from tests.support import abuse
from tests.support.fleet import API_KEY


def bystander(url, job_id, is_over, results):
    seconds, client = [], Client(url, API_KEY, retry_seconds=0)
    client.get(job_id)
    results.put(None)
    while not is_over.wait(0.02):
        started = time.monotonic()
        client.get(job_id)
        seconds.append(time.monotonic() - started)
    results.put(seconds)


def main():
    bodies = [(path, json.dumps(body).encode()) for path, body in abuse.REFUSED.values()]
    processes = multiprocessing.get_context("spawn")
    with new_fleet() as fleet:
        client, is_over, results = fleet.client, processes.Event(), processes.Queue()
        arguments = fleet.url, client.submit("a").id, is_over, results
        processes.Process(target=bystander, args=arguments).start()
        results.get()
        for request in bodies:
            assert abuse.send(fleet, *request).status_code == 422
        rows = [{"a": number} for number in range(1000)]
        batch = client.submit_batch(template="{{a}}", rows=rows, **abuse.LARGE_DEFAULTS)
        assert len(list(client.jobs(batch=batch))) == len(rows)
        for path, count in (("/events", 1000), ("?wait=60", 3000)):
            job = client.submit("a")
            abuse.crowd(
                fleet.port, f"/v1/jobs/{job.id}{path}", count, lambda j=job: client.cancel(j)
            )
        is_over.set()
        seconds = results.get(timeout=60)
        slow = quantiles(seconds, n=100)[-1]
        figure = f"{slow * 1000:.0f} ms; the worst of {len(seconds)} took {max(seconds):.1f} s"
        report("another caller, at the 99th percentile", figure, "250 ms", slow <= 0.25)
        peak = fleet.api.peak_bytes / 1e6
        report("the API's peak of memory", f"{peak:.0f} MB", "400 MB", peak < 400)
    finish()


if __name__ == "__main__":
    main()
