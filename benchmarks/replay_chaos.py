"""Replayed rows under a seeded series of faults, judged by what the admin site stored."""

import random
import time
from collections import Counter

from benchmarks.common import finish, new_fleet, report
from tests.support.chaos import LEASE, Chaos
from tests.support.office.applications import Receipts
from tests.support.processes import until

ROWS = 40
FAULTS = ("kill_worker", "freeze_worker", "restart_redis", "kill_api") * 3


class OnVirtualDesktops(Chaos):
    def __init__(self, fleet, workers, seed):
        super().__init__(fleet, 0, seed)
        self.workers = [
            fleet.worker("--pool", "default", DESKQ_ACTIONS_PER_TURN=16) for _ in range(workers)
        ]


def main():
    with new_fleet(DESKQ_LEASE_SECONDS=LEASE) as fleet:
        application, chaos = Receipts(fleet), OnVirtualDesktops(fleet, workers=2, seed=1)
        batch = application.submit(list(map(application.row, range(ROWS))), replay="full")
        for done, fault in enumerate(random.Random(1).sample(FAULTS, len(FAULTS))):
            left = ROWS - 6 - done * (ROWS - 10) / len(FAULTS)
            until(lambda left=left: fleet.client.get_batch(batch).counts["queued"] <= left, 300)
            time.sleep(chaos.random.uniform(0, 5))  # so that it strikes at any point of a row
            getattr(chaos, fault)(chaos.random.choice(chaos.workers))
        batch = fleet.client.wait_batch(batch, 600)
        stored, jobs = application.stored(), list(fleet.client.jobs(batch=batch))
        endings = Counter(
            (job.error.code if job.error else job.status, application.verdict(job.task, stored))
            for job in jobs
        )
        sound = {("completed", "right"), ("worker_lost", "right"), ("worker_lost", "missing")}
        for ending, count in endings.most_common():
            report("{}, and the row is {}".format(*ending), count, "no other", ending in sound)
        replayed = batch.replay_report.replayed_steps
        report(f"steps replayed under {len(FAULTS)} faults", replayed, "some", replayed > 0)
        report("recipes", len(fleet.client.recipes()), "1", len(fleet.client.recipes()) == 1)
    finish()


if __name__ == "__main__":
    main()
