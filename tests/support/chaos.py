"""Jobs under a seeded series of faults, judged by what the desktops received.

Every job makes two clicks, each at a point that no other click has. Half of the jobs are rows
of batches, which are paused and resumed all the while.
"""

import json
import random
import shutil
import signal
import threading
import time
from collections import Counter, defaultdict, deque
from pathlib import Path

import deskq_api
from deskq import ApiError
from deskq_api.jobs.records import pool_queue
from deskq_common.wakeups import celery_queue
from deskq_schemas.template import render
from tests.support.model.script import call, click, done
from tests.support.processes import until
from tests.support.proxy import Proxy
from tests.support.redis_server import PASSWORD

LEASE = 3
BACKLOG = 12
ROWS = 4
TEMPLATE = "Chaos job {{number}}"
WAKE_UPS = celery_queue(pool_queue("default"))
FAULTS = (
    "kill_worker",
    "freeze_worker",
    "freeze_worker_before_it_acts",
    "restart_redis",
    "kill_api",
    "delete_wake_ups",
    "duplicate_wake_ups",
    "half_open_connection",
    "half_open_redis",
    "kill_display",
    "fill_redis",
)


def without_token_check(folder):
    """Settings for a fleet whose store lets any attempt write."""
    copy = folder / "mutant" / "deskq_api"
    shutil.copytree(Path(deskq_api.__file__).parent, copy)
    script, check = (
        copy / "attempts" / "attempts.lua",
        " or job.token ~= args.token or number(job.attempt) ~= args.attempt",
    )
    assert check in script.read_text()
    script.write_text(script.read_text().replace(check, ""))
    return {"PYTHONPATH": copy.parent}


def points_of(number):
    row, column = divmod(number, 600)
    return [(20 + column, 20 + row * 2 + nth) for nth in range(2)]


class Chaos:
    def __init__(self, fleet, workers, seed):
        self.fleet, self.random = fleet, random.Random(seed)
        self.jobs, self.windows, self.settling_seconds, self.workers = {}, [], [], []
        self.batches, self.pauses = {}, 0
        self._hook, self._seen_on_the_way = [], []
        # Each request holds its screenshots, which a long run has no memory for.
        fleet.model.requests = defaultdict(lambda: deque(maxlen=0))
        self._to_redis = [fleet.own(Proxy(fleet.redis.port)) for _ in range(2)]
        for name, proxy in zip(("REDIS", "WORKER_REDIS"), self._to_redis, strict=True):
            password = f":{PASSWORD}@" * (name == "REDIS")
            fleet.api.environment[f"DESKQ_{name}_URL"] = f"redis://{password}127.0.0.1:{proxy.port}"
        fleet.restart_api()
        for _ in range(workers):
            # One pixel for each step of the grid, so that a click names its job.
            display, proxy = fleet.display(size="1000x1000"), fleet.own(Proxy(fleet.port))
            self.windows.append(display.recorder())
            url = f"http://127.0.0.1:{proxy.port}"
            worker = fleet.worker(
                "--unattended", "--pool", "default", display=display, DESKQ_URL=url
            )
            worker.display, worker.proxy = display, proxy
            self.workers.append(worker)

    def run(self, faults, jobs=0):
        """Inflict the faults in turn while at least `jobs` jobs run. Returns those jobs."""
        earlier, faults_over = len(self.jobs), threading.Event()

        def keep_the_queue_fed():
            while not faults_over.is_set() or len(self.jobs) - earlier < jobs:
                while sum(1 for _ in self.fleet.client.jobs(status="queued")) >= BACKLOG:
                    time.sleep(0.2)
                is_batch_due = len(self.jobs) >= 2 * ROWS * len(self.batches)
                try:
                    (self._submit_batch if is_batch_due else self._submit)(len(self.jobs))
                except ApiError as refusal:
                    assert "maxmemory" in str(refusal)
                    time.sleep(0.2)

        def keep_pausing():
            while not faults_over.wait(0.3):
                if batch := self._next_batch_in_line():
                    self._pause_and_resume(batch)

        threads = [self._in_background(work) for work in (keep_the_queue_fed, keep_pausing)]
        for nth, fault in enumerate(faults):
            until(lambda nth=nth: len(self.jobs) - earlier >= jobs * nth / len(faults), 120)
            time.sleep(self.random.uniform(0, 0.5))  # so that it strikes at any point of a job
            getattr(self, fault)(self.random.choice(self.workers))
        faults_over.set()
        for thread in threads:
            thread.join()
        return [self.fleet.client.wait(job, 120) for job in list(self.jobs.values())[earlier:]]

    def violations(self):
        clicks = Counter(click[:2] for window in self.windows for click in window.clicks)
        found = [f"{point} was clicked {n} times" for point, n in clicks.items() if n > 1]
        for number, job in self.jobs.items():
            job, made = self.fleet.client.get(job), [clicks[point] for point in points_of(number)]
            if not job.ended:
                found.append(f"job {number} is still {job.status}")
            elif job.status == "completed" and not all(made):
                found.append(f"job {number} is completed without its clicks")
            elif job.error and job.error.code not in ("worker_lost", "desktop_error"):
                found.append(f"job {number} failed: {job.error}")
            elif any(made) and not job.acted:
                found.append(f"job {number} clicked, but reads as not having acted")
        for batch_id, numbers in self.batches.items():
            found += self._miscounts(batch_id, numbers)
        if strays := {batch.id for batch in self.fleet.client.batches()} - self._submitted():
            found.append(f"nobody submitted {strays}")
        return found + self._seen_on_the_way + self.fleet.model.broken_rules

    def _submitted(self):
        return set(self.batches)

    def _miscounts(self, batch_id, numbers):
        batch, rows = self.fleet.client.get_batch(batch_id), self._rows(batch_id)
        # Not through the client, which would hide a result that is listed twice.
        results = self.fleet.http.get(f"/v1/batches/{batch_id}/results").json()["items"]
        reported_and_true = {
            "ended": (batch.ended, True),
            "total": (batch.total, len(numbers)),
            "rows": ([job.row["number"] for job in rows], list(numbers)),
            "results": (sorted(job["row"]["number"] for job in results), list(numbers)),
            "counts": (Counter(batch.counts), Counter(job.status for job in rows)),
            "errors": (Counter(batch.errors), Counter(job.error.code for job in rows if job.error)),
            "requests": (batch.usage.requests, sum(job.usage.requests for job in rows)),
        }
        return [
            f"{batch_id} has {what} {reported}, not {true}"
            for what, (reported, true) in reported_and_true.items()
            if reported != true
        ]

    def _in_background(self, work):
        def noting_failure():
            try:
                work()
            except Exception as error:
                self._seen_on_the_way.append(f"{work.__name__} raised {error!r}")

        thread = threading.Thread(target=noting_failure, daemon=True)
        thread.start()
        return thread

    def _rows(self, batch):
        return list(self.fleet.client.jobs(batch=batch))

    def _jobs_started(self):
        return len(self.fleet.model.requests)

    def _next_batch_in_line(self):
        newest = map(self.fleet.client.get_batch, list(self.batches)[-BACKLOG:])
        return next((batch for batch in newest if batch.counts["queued"]), None)

    def _pause_and_resume(self, batch):
        self.fleet.client.pause_batch(batch)
        attempts = [job.attempt for job in self._rows(batch)]
        # Until a worker has taken another job, and so has passed these over.
        taken, give_up_at = self._jobs_started(), time.monotonic() + 2
        until(lambda: self._jobs_started() > taken or time.monotonic() > give_up_at, 120)
        if attempts != [job.attempt for job in self._rows(batch)]:
            self._seen_on_the_way.append(f"a row of {batch.id} started while it was paused")
        self.fleet.client.resume_batch(batch)
        self.pauses += 1

    def _submit(self, number):
        self.jobs[number] = self.fleet.client.submit(self._script(number))

    def _submit_batch(self, first):
        numbers = range(first, first + ROWS)
        for number in numbers:
            self._script(number)
        batch = self.fleet.client.submit_batch(
            template=TEMPLATE,
            rows=[{"number": number} for number in numbers],
            max_concurrent=(None, 2)[len(self.batches) % 2],
        )
        rows = until(lambda: len(rows := self._rows(batch)) == ROWS and rows)
        self.jobs.update(zip(numbers, rows, strict=True))
        self.batches[batch.id] = numbers

    def _script(self, number):
        def policy(request):
            if request.screen.getpixel((900, 100)) != (255, 255, 255):
                return call("wait", seconds=1)  # a restarted display has no window yet
            clicked = sum(result.startswith("Done: click") for result in request.results)
            if not request.results and self._hook:
                self._hook.pop()(number)
            return click(*points_of(number)[clicked]) if clicked < 2 else done()

        return self.fleet.model.script(policy, task=render(TEMPLATE, {"number": number}))

    def _await_job_taken_from(self, worker):
        def holds_a_job():
            running = self.fleet.client.jobs(status="running")
            return any(job.worker == worker.name for job in running)

        started = time.monotonic()
        until(lambda: not holds_a_job() or time.sleep(0.1), 60)
        self.settling_seconds.append(time.monotonic() - started)

    def kill_worker(self, worker):
        worker.kill()
        self._await_job_taken_from(worker)
        worker.start()
        worker.await_ready()

    def freeze_worker(self, worker):
        worker.send(signal.SIGSTOP)
        time.sleep(self.random.uniform(0.2, 1.6) * LEASE)
        worker.send(signal.SIGCONT)

    def freeze_worker_before_it_acts(self, _):
        """It thaws with a click in hand, for a job that another worker has finished meanwhile."""
        frozen = []

        def freeze(number):
            name = self.fleet.client.get(until(lambda: self.jobs.get(number))).worker
            worker = next(worker for worker in self.workers if worker.name == name)
            worker.send(signal.SIGSTOP)
            frozen.append((worker, self.jobs[number]))

        self._hook.append(freeze)
        ((worker, job),) = until(lambda: frozen, 60)
        self.fleet.client.wait(job, 90)
        worker.send(signal.SIGCONT)

    def restart_redis(self, _):
        self.fleet.redis.kill()
        time.sleep(self.random.uniform(0, 1.5) * LEASE)
        self.fleet.redis.start()

    def fill_redis(self, _):
        redis = self.fleet.redis.client
        redis.config_set("maxmemory", redis.info("memory")["used_memory"] * 9 // 10)
        time.sleep(self.random.uniform(0.5, 1.5) * LEASE)
        redis.config_set("maxmemory", 0)

    def kill_api(self, _):
        self.fleet.api.kill()
        time.sleep(self.random.uniform(0, 1.5) * LEASE)
        self.fleet.restart_api()

    def delete_wake_ups(self, _):
        for _ in range(20):
            self.fleet.redis.client.delete(WAKE_UPS)
            time.sleep(0.03)

    def duplicate_wake_ups(self, _):
        redis = self.fleet.redis.client
        messages = until(lambda: redis.lrange(WAKE_UPS, 0, -1))
        assert json.loads(messages[0])["headers"]["task"] == "deskq.wake"
        redis.rpush(WAKE_UPS, *messages * 5)

    def half_open_connection(self, worker):
        worker.proxy.go_silent()

    def half_open_redis(self, _):
        """The API's connections, or those on which the workers wait for wake-ups."""
        self.random.choice(self._to_redis).go_silent()

    def kill_display(self, worker):
        worker.display.restart()
        self.windows.append(worker.display.recorder())
