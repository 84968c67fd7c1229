"""Whether every row of a troubled batch is accounted for, by Django's own database.

python -m benchmarks.accounting [ROWS [FAULTS_OF_EACH_KIND]]
"""

import random
import sys
import time
from collections import Counter

from benchmarks.common import finish, new_fleet, report
from tests.support.office import rows
from tests.support.office.troubled_batch import FAULTS, TroubledBatch

LEARNING_ROWS = 10


def main(count=500, of_each_kind=10):
    values = list(map(rows.entry, range(count)))
    kinds = [*FAULTS] * of_each_kind
    *troubled_rows, refused = random.Random(1).sample(values[LEARNING_ROWS:], len(kinds) + 1)
    refused["amount"] = f"{rows.LARGEST_AMOUNT + 1}.00"
    faults = {row["number"]: kind for row, kind in zip(troubled_rows, kinds, strict=True)}
    with new_fleet() as fleet:
        troubled, started = TroubledBatch(fleet, values, faults, workers=3), time.monotonic()
        batch = troubled.run(count * 20, replay="full", profile="ledger")
        report("minutes", f"{(time.monotonic() - started) / 60:.0f}")
        for kind, times in troubled.struck.items():
            report(f"  {kind}", times)
        report("faults", (struck := troubled.struck.total()), "60", struck >= 60)
        lookups = [job for job in fleet.client.jobs() if job.looks_up]
        found = Counter(job.error.code if job.error else job.output["found"] for job in lookups)
        report("look-ups, by what they found", dict(found))
        replayed = sum(bool(j.replay_report and j.replay_report.replayed_steps) for j in lookups)
        report("  with replayed steps", replayed)
        report("rows whose last job failed", batch.errors)
        before = troubled.accounts()
        troubled.reconcile()
        after = troubled.accounts()
    for name, accounts in (("before reconciling", before), ("after reconciling", after)):
        report(name, ", ".join(f"{n} {e} and {s}" for (e, s), n in sorted(accounts.items())))
        wrongly = accounts["confirmed", "absent"] + accounts["confirmed", "wrong"]
        report("  confirmed wrongly", wrongly, "0", not wrongly)
    left = count - after["confirmed", "once"] - after["none", "absent"]
    report("rows neither there once nor reported as not there", left, "0", not left)
    finish()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
