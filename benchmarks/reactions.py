"""How quickly the system responds: to a submission, to a cancel, and to a Redis that hangs."""

import signal
import time
from concurrent.futures import ThreadPoolExecutor
from statistics import median

from benchmarks.common import finish, new_fleet, report
from tests.support.model.script import HANG, call, done
from tests.support.processes import until


def seconds_to_first_request(fleet, worker):
    time.sleep(1.5)  # an idle worker, with its next desktop ready
    started = time.monotonic()
    return worker.run(done()).requests[0].received_at - started


def seconds_to_cancel(fleet, desk, reply):
    job = desk.submit(reply)
    until(lambda: fleet.model.requests[job.task])
    time.sleep(0.3)
    started = time.monotonic()
    assert fleet.client.wait(fleet.client.cancel(job)).status == "cancelled"
    return time.monotonic() - started


def main():
    with new_fleet() as fleet:
        worker = fleet.worker()
        delay = median(seconds_to_first_request(fleet, worker) for _ in range(15)) * 1000
        pings = []
        for _ in range(50):
            pings.append(fleet.http.get("/readyz").elapsed.total_seconds() * 1000)
        figure = f"{delay:.0f} ms, {delay / median(pings):.0f} times a bare API round trip"
        report("submit to first model request, p50", figure, "100 ms", delay < 100)

        desk, typing = fleet.desk(), call("type_text", text="ab" * 100_000)
        for name, reply in (("a model request", HANG), ("typing", typing)):
            worst = max(seconds_to_cancel(fleet, desk, reply) for _ in range(5))
            report(f"cancel during {name}, worst", f"{worst * 1000:.0f} ms", "1 s", worst < 1)
        job = fleet.client.wait(desk.submit(typing, timeout_seconds=2))
        late = (job.finished_at - job.started_at).total_seconds() - 2
        report("timeout during typing, late by", f"{late * 1000:.0f} ms", "1 s", late < 1)

        fleet.redis.send(signal.SIGSTOP)
        with ThreadPoolExecutor(40) as pool:
            replies = list(pool.map(lambda _: fleet.http.get("/v1/jobs"), range(40)))
        fleet.redis.send(signal.SIGCONT)
        worst = max(reply.elapsed.total_seconds() for reply in replies)
        met = worst < 5 and {reply.status_code for reply in replies} == {503}
        report("503 from a hung Redis, worst of 40 at once", f"{worst:.1f} s", "5 s", met)
    finish()


if __name__ == "__main__":
    main()
