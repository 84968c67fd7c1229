"""The long chaos run: python -m benchmarks.chaos [SEED]"""

import sys
from collections import Counter

from benchmarks.common import finish, new_fleet, report
from tests.support.chaos import FAULTS, LEASE, Chaos


def main(seed):
    with new_fleet(DESKQ_LEASE_SECONDS=LEASE) as fleet:
        chaos = Chaos(fleet, workers=4, seed=seed)
        restarted = chaos.run(["restart_redis"] * 5, jobs=100)
        failed = sum(job.status != "completed" for job in restarted)
        report("failed by 5 restarts of Redis", f"{failed} of {len(restarted)}", "none", not failed)

        faults = chaos.random.sample(FAULTS * 6, k=len(FAULTS) * 6)
        jobs = chaos.run(faults, jobs=1000)
        endings = Counter(job.error.code if job.error else job.status for job in jobs)
        report(f"{len(jobs)} jobs under {len(faults)} faults", dict(endings))
        report("batches, and pauses of them", f"{len(chaos.batches)} and {chaos.pauses}")
        violations = chaos.violations()
        report("lost, repeated, false or miscounted", violations or 0, "none", not violations)
        slowest = max(chaos.settling_seconds) / LEASE
        report("a killed worker's job is settled in", f"{slowest:.2f} leases", "2", slowest <= 2)
    finish()


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1)
