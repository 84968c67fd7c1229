"""The faults that an operator meets. Each keyed row clicks once and brings a file back, and after
every fault the whole file so far is submitted again, as its user would."""

import itertools
import random
import shutil
import time
from collections import Counter, defaultdict, deque

from benchmarks.common import report
from deskq import ApiError
from tests.support import disks
from tests.support.chaos import points_of
from tests.support.model.script import click, done
from tests.support.processes import until

FAULTS = (
    "fill_blobs",
    "fill_a_workers_disk",
    "take_redis_back",
    "restore_a_backup",
    "rotate_the_key",
)
_WORKERS = 4


class StorageChaos:
    def __init__(self, fleet, seed):
        self.fleet, self.client, self.random = fleet, fleet.client, random.Random(seed)
        fleet.model.requests = defaultdict(lambda: deque(maxlen=0))
        fleet.model.default = _clicking_once
        self.desks = [self._desk(fleet.folder / f"disk-{n}") for n in range(_WORKERS)]
        self.rows, self.silent = [], []

    def _desk(self, folder):
        options = {"prefix": disks.with_own_disk(folder, 150), "DESKQ_DATA_DIR": folder}
        desk = self.fleet.desk("--pool", "default", size="1000x1000", **options)
        desk.disk = folder
        return desk

    def run(self, jobs, rounds):
        faults = list(itertools.islice(itertools.cycle(FAULTS), rounds * len(FAULTS)))
        self.random.shuffle(faults)
        for number, fault in enumerate(faults, 1):
            self.rows += ({"n": n} for n in range(len(self.rows), jobs * number // len(faults)))
            self._submit()
            self._await_clicks(5)
            print(f"    {fault}, after {self.clicks.total()} clicks")
            getattr(self, fault)()
            batch = self.client.wait_batch(self._submit(), 600)
            until(lambda: not any(self.client.jobs(status="running")), 120)
            until(lambda: not any(self.client.jobs(status="queued")), 600)
        return faults, list(self.client.jobs(batch=batch))

    def _submit(self):
        fields = {"files": {"out.txt": self.client.upload(b"result")}, "collect": ["out.txt"]}
        fields |= {"secrets": {"PIN": "quay-7741"}, "pause_after_failures": None}
        return self.client.submit_batch(template="Row {{n}}", rows=self.rows, key="{{n}}", **fields)

    @property
    def clicks(self):
        return Counter(each[:2] for desk in self.desks for each in desk.window.clicks)

    def _await_clicks(self, more):
        """Or the end of the queue, which a slow backup can outlast."""
        wanted = self.clicks.total() + more

        def have_come():
            is_empty = not any(self.client.jobs(status="queued"))
            return self.clicks.total() >= wanted or is_empty or time.sleep(0.2)

        until(have_come, 120, self.client.workers)

    def _expect(self, what, is_told):
        try:
            until(is_told, 30)
        except AssertionError:
            self.silent.append(what)

    def fill_blobs(self):
        with disks.refusing_writes(self.fleet.api):
            self._expect("full blobs", lambda: self.fleet.http.get("/readyz").status_code == 503)
            time.sleep(8)

    def fill_a_workers_disk(self):
        desk = self.random.choice(self.desks)
        with disks.filled(desk, desk.disk):
            self._expect("a full disk", lambda: "MiB free" in (desk.entry.reason or ""))

    def take_redis_back(self):
        state, losses = self.fleet.redis.save_state(), self._losses()
        self._await_clicks(10)
        self.fleet.redis.go_back_to(state)
        self._expect("Redis going back", lambda: self._losses() > losses)

    def _losses(self):
        return sum(entry.action == "redis.went_back" for entry in self.client.audit())

    def restore_a_backup(self):
        """Of an installation that is lost whole. Its rows in doubt are then settled as the
        application has them."""
        fleet, path = self.fleet, self.fleet.folder / "backup.tar"
        own = {name: value for name, value in fleet.api.environment.items() if "DESKQ" in name}
        assert fleet.cli("backup", path, **own).returncode == 0
        self._await_clicks(5)
        fleet.api.kill()
        fleet.redis.client.flushall()
        shutil.rmtree(fleet.folder / "api-data" / "blobs")
        assert (result := fleet.cli("restore", path, **own)).returncode == 0, result.stderr
        fleet.restart_api()
        time.sleep(4)  # after which no worker can still be acting under an old lease
        clicks = self.clicks
        for job in list(self.client.jobs(error="state_lost")):
            if job.effect == "in_doubt" and not clicks[points_of(job.row["n"])[0]]:
                self.client.resolve(job, done=False)
        for desk in self.desks:
            self.client.resume_worker(desk.name)

    def rotate_the_key(self):
        settings = self.fleet.api.environment
        settings["DESKQ_OLD_SECRET_KEY"] = settings["DESKQ_SECRET_KEY"]
        settings["DESKQ_SECRET_KEY"] = self.fleet.unique("key")
        self.fleet.restart_api()

    def has_file(self, job):
        try:
            return self.client.download(job, "out.txt") == b"result"
        except ApiError:
            return False


def _clicking_once(request):
    has_clicked = any(result.startswith("Done: click") for result in request.results)
    return done() if has_clicked else click(*points_of(int(request.texts[0].split()[1]))[0])


def report_storage_faults(fleet, jobs, rounds, seed):
    chaos = StorageChaos(fleet, seed)
    faults, rows = chaos.run(jobs, rounds)
    clicks = chaos.clicks
    endings = Counter(job.error.code if job.error else job.status for job in rows)
    report(f"{len(rows)} keyed rows under {len(faults)} faults of storage", dict(endings))
    twice = sum(count > 1 for count in clicks.values())
    report("  rows entered twice", twice, "0", not twice)
    lost = sum(job.status == "completed" and not chaos.has_file(job) for job in rows)
    report("  files lost", lost, "0", not lost)
    for job in rows:
        has_clicked = clicks[points_of(int(job.key))[0]]
        if (has_clicked and job.effect == "none") or not (has_clicked or job.error):
            chaos.silent.append(f"row {job.key}, which is {job.status} and {job.effect}")
    report("  failures in silence", chaos.silent or 0, "0", not chaos.silent)
