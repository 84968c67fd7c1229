"""How many workers an API process carries. They are simulated, and make a real one's calls at
its pace, over bare sockets so that the clock shows the API and not an HTTP client."""

import asyncio
import json
import os
import secrets
import time
from itertools import cycle
from statistics import median, quantiles

import psutil
import uvloop
from websockets.asyncio.client import connect

from benchmarks.common import finish, new_fleet, report
from deskq_schemas.protocol import PROTOCOL, PROTOCOL_HEADER, TOKEN_HEADER
from tests.support.processes import free_port
from tests.support.store import heartbeat, step

WORKERS_EACH = 200
STEP_SECONDS, STEPS = 2, 15
LEASE_SECONDS = 15
STEP = step(arguments={"x": 1, "y": 2}).model_dump(mode="json")
SCREENSHOT = os.urandom(60_000)


class Simulated:
    def __init__(self, key, port):
        self._beat, self._port, self._token = heartbeat(key.name), port, secrets.token_hex(16)
        self._headers = {"Authorization": f"Bearer {key.key}", PROTOCOL_HEADER: PROTOCOL}
        self._idle, self.delays = [], []

    async def call(self, method, path, body):
        kind, content = "application/json", json.dumps(body).encode() if method == "POST" else body
        headers = self._headers | {TOKEN_HEADER: self._token, "Content-Length": len(content)}
        lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        head = f"{method} {path} HTTP/1.1\r\nHost: a\r\nContent-Type: {kind}\r\n{lines}\r\n"
        self._idle = [each for each in self._idle if time.monotonic() - each[0] < 4]
        _, reader, writer = (
            self._idle.pop()
            if self._idle
            else (0, *await asyncio.open_connection("127.0.0.1", self._port))
        )
        writer.write(head.encode() + content)
        reply = (await reader.readuntil(b"\r\n\r\n")).decode().lower()
        length = reply.partition("content-length: ")[2].partition("\r")[0]
        content = await reader.readexactly(int(length or 0))
        assert reply.startswith("http/1.1 2"), content
        self._idle.append((time.monotonic(), reader, writer))
        return content

    async def keep_calling(self, seconds, path, body):
        while True:
            await asyncio.sleep(seconds)
            await self.call("POST", path, body)

    async def work(self, after):
        """Gives its steps a second."""
        await asyncio.sleep(after)
        beat = self._beat.model_dump(mode="json")
        await self.call("POST", "/v1/fleet/heartbeat", beat)
        job = json.loads(await self.call("POST", "/v1/fleet/claim", beat | {"token": self._token}))
        attempt = f"/v1/attempts/{job['id']}/1"
        signals = f"ws://127.0.0.1:{self._port}/v1/fleet/signals/{beat['name']}"
        options = {"additional_headers": self._headers, "ping_interval": 5, "proxy": None}
        async with connect(signals, **options), asyncio.TaskGroup() as tasks:
            chores = [
                tasks.create_task(self.keep_calling(LEASE_SECONDS / 5, f"{attempt}/renew", {})),
                tasks.create_task(
                    self.keep_calling(LEASE_SECONDS / 4, "/v1/fleet/heartbeat", beat)
                ),
            ]
            began = time.monotonic()
            for number in range(1, STEPS + 1):
                await asyncio.sleep(STEP_SECONDS)
                await self._take_step(attempt, number, tasks)
            pace = STEPS / (time.monotonic() - began)
            for chore in chores:
                chore.cancel()
        await self.call("POST", f"{attempt}/finish", {"ending": {"status": "completed"}})
        return pace

    async def _take_step(self, attempt, number, tasks):
        before, after = (
            {"step": STEP | {"number": number, "outcome": outcome}, "acts": True}
            for outcome in (None, "done")
        )
        asked_at = time.monotonic()
        await self.call("POST", f"{attempt}/step", before)
        self.delays.append((time.monotonic() - asked_at) * 1000)
        tasks.create_task(self.call("PUT", f"{attempt}/screenshots/{number}", SCREENSHOT))
        await self.call("POST", f"{attempt}/step", after)


def steps_a_second(fleet, apis):
    pool, count = fleet.unique("pool"), WORKERS_EACH * len(apis)
    keys = [fleet.client.add_api_key(f"{pool}-{n}", "worker", pools=[pool]) for n in range(count)]
    batch = fleet.client.submit_batch(["Simulated"] * count, pool=pool)
    workers = [Simulated(key, port) for key, port in zip(keys, cycle(apis))]
    processes = [psutil.Process(each.popen.pid) for each in (*apis.values(), fleet.redis)]

    async def all_at_work():
        starts = (3 * STEP_SECONDS * n / count for n in range(count))
        return await asyncio.gather(*map(Simulated.work, workers, starts))

    before = [sum(each.cpu_times()[:2]) for each in processes]
    rate, ideal = sum(uvloop.run(all_at_work())), count / STEP_SECONDS
    *of_apis, of_redis = (
        sum(each.cpu_times()[:2]) - was for each, was in zip(processes, before, strict=True)
    )
    delays = [delay for worker in workers for delay in worker.delays]
    completed = fleet.client.get_batch(batch).counts["completed"]
    figure = f"{rate:.1f} steps/s, {rate / ideal:.0%} of their pace; {completed} jobs completed"
    met = rate >= 0.95 * ideal and completed == count
    report(f"{count} workers on {len(apis)} API processes", figure, "95%, and all", met)
    report(
        "  an action waits for its record",
        f"p50 {median(delays):.0f} ms, p99 {quantiles(delays, n=100)[-1]:.0f} ms",
    )
    cpu = (f"{seconds / len(delays) * 1000:.1f} ms" for seconds in (sum(of_apis), of_redis))
    report("  CPU for a step, in the API and in Redis", " and ".join(cpu))
    return rate


def main():
    with new_fleet() as fleet:
        apis = {fleet.port: fleet.api}
        one = steps_a_second(fleet, apis)
        apis[port] = fleet.start_api(port := free_port())
        ratio = steps_a_second(fleet, apis) / one
        report("two processes against one", f"{ratio:.2f}", "1.9", ratio >= 1.9)
    finish()


if __name__ == "__main__":
    main()
