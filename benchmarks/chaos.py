"""The long chaos run: jobs that click, and beside them replayed rows from a kept profile."""

import argparse
import itertools
import time
from collections import Counter

from benchmarks.common import finish, new_fleet, report
from benchmarks.storage_faults import report_storage_faults
from tests.support.chaos import FAULTS, LEASE, ROWS, Chaos
from tests.support.office.applications import Receipts
from tests.support.processes import until

ALL_FAULTS = *FAULTS, "kill_a_rows_worker", "freeze_a_rows_worker"
# A lost worker may have saved its row. No row may be wrong or there twice.
SOUND = {("completed", "right"), ("worker_lost", "right"), ("worker_lost", "missing")}


class ChaosWithAnOffice(Chaos):
    """Two more workers enter receipts into the admin site. Later faults strike them too."""

    def __init__(self, fleet, seed):
        super().__init__(fleet, workers=4, seed=seed)
        self.office, self.office_batches = Receipts(fleet), []
        self._clerks = [
            fleet.worker("--pool", "office", DESKQ_ACTIONS_PER_TURN=16) for _ in range(2)
        ]

    def enter_rows(self):
        first = ROWS * len(self.office_batches)
        rows = list(map(self.office.row, range(first, first + ROWS)))
        batch = self.office.submit(rows, replay="full", profile="ledger", pool="office")
        self.office_batches.append(batch.id)

    def _submitted(self):
        return super()._submitted() | set(self.office_batches)

    def _worker_amid_a_row(self):
        self.enter_rows()
        busy = until(lambda: [w for w in self._clerks if w.entry.job] or time.sleep(0.2), 120)
        time.sleep(self.random.uniform(0, 5))
        return self.random.choice(busy)

    def kill_a_rows_worker(self, _):
        self.kill_worker(self._worker_amid_a_row())

    def freeze_a_rows_worker(self, _):
        self.freeze_worker(self._worker_amid_a_row())


def report_office(chaos):
    client, office = chaos.fleet.client, chaos.office
    batches = [client.wait_batch(batch, 600) for batch in chaos.office_batches]
    jobs, stored = [job for each in batches for job in client.jobs(batch=each)], office.stored()
    endings = Counter((ending_of(job), office.verdict(job.task, stored)) for job in jobs)
    for ending, count in endings.most_common():
        report("rows that ended as {} and are {}".format(*ending), count, "sound", ending in SOUND)
    replayed = sum(batch.replay_report.replayed_steps for batch in batches)
    report("  replayed steps", replayed, "some", replayed > 0)
    report("  sign-ins", office.site.sign_ins)


def ending_of(job):
    return job.error.code if job.error else job.status


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("--jobs", 1_000), ("--faults", 50), ("--seed", 1)):
        parser.add_argument(name, type=int, default=default)
    parser.add_argument("--only", choices=("processes", "storage"), help="one kind of fault")
    options = parser.parse_args()
    if options.only != "storage":
        report_faults_of_processes(options)
    if options.only != "processes":
        with new_fleet(DESKQ_LEASE_SECONDS=LEASE) as fleet:
            report_storage_faults(fleet, options.jobs, max(options.jobs // 700, 1), options.seed)
    finish()


def report_faults_of_processes(options):
    with new_fleet(DESKQ_LEASE_SECONDS=LEASE) as fleet:
        chaos = ChaosWithAnOffice(fleet, options.seed)
        chaos.enter_rows()
        restarted = chaos.run(["restart_redis", "kill_api"] * 5, jobs=100)
        failed = sum(job.status != "completed" for job in restarted)
        report(
            "failed by 5 restarts each of Redis and the API",
            f"{failed} of {len(restarted)}",
            "none",
            not failed,
        )

        faults = list(itertools.islice(itertools.cycle(ALL_FAULTS), options.faults))
        chaos.random.shuffle(faults)
        jobs = chaos.run(faults, jobs=options.jobs)
        report(f"{len(jobs)} jobs under {len(faults)} faults", dict(Counter(map(ending_of, jobs))))
        report("batches, and pauses of them", f"{len(chaos.batches)} and {chaos.pauses}")
        violations = chaos.violations()
        report("lost, repeated, false or miscounted", violations or 0, "none", not violations)
        report_office(chaos)
        slowest = max(chaos.settling_seconds) / LEASE
        report("a killed worker's job is settled in", f"{slowest:.2f} leases", "2", slowest <= 2)


if __name__ == "__main__":
    main()
