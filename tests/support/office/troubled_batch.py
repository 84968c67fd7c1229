"""Enters receipts in the admin site while things go wrong, and then accounts for each."""

import csv
import json
import time
from collections import Counter

from tests.support.office import rows
from tests.support.office.admin_site import AdminSite
from tests.support.office.searcher import SearchingClerk

_POOL = "ledger"
_TEMPLATE = rows.RECEIPT_TASK
_LOOKUP = rows.SIGN_IN + 'Count the receipts with the number "{{number}}". They are listed at %s'

BEFORE_SAVE = "a worker killed before Save"
# What the site does to the row's first save, and whether its worker is killed then.
FAULTS = {
    BEFORE_SAVE: {"kills": True},
    "a worker killed during Save": {"kills": True, "seconds": 3},
    "a worker killed after Save": {"kills": True, "seconds": 3, "stores_first": True},
    "a worker killed, and its save 40 s late": {"kills": True, "seconds": 40},
    "a save that takes 8 s": {"seconds": 8},
    "a save that shows success and stores nothing": {"stores_nothing": True},
    "a sign-in that ends": {"signs_out": True},
}


class TroubledBatch:
    def __init__(self, fleet, values, faults, workers):
        """`faults` names one for some of the rows' numbers."""
        self.fleet, self.values, self._faults = fleet, values, faults
        self.site = fleet.own(AdminSite(fleet.folder / "site"))
        self.site.plan_faults(
            {n: FAULTS[each] for n, each in faults.items() if each != BEFORE_SAVE}
        )
        fleet.model.default = SearchingClerk(fleet.folder / "calibration")
        fleet.model.default.fills = True
        self._workers, self._killed_for = {}, set()
        for _ in range(workers):
            self._start_worker()

    def _start_worker(self):
        worker = self.fleet.worker("--pool", _POOL, wait=False, DESKQ_ACTIONS_PER_TURN=8)
        self._workers[worker.name] = worker

    def run(self, seconds, **fields):
        listing, give_up_at = f"{self.site.url}site/receipt/", time.monotonic() + seconds
        self.batch = self.fleet.client.submit_batch(
            template=_TEMPLATE,
            rows=self.values,
            key="receipt-{{number}}",
            lookup=_LOOKUP % listing,
            launch=[f"{listing}add/"],
            secrets={"PASSWORD": rows.PASSWORD},
            pool=_POOL,
            max_steps=40,
            **fields,
        )
        while not (batch := self.fleet.client.get_batch(self.batch, wait=0.25)).ended:
            assert not batch.paused and time.monotonic() < give_up_at, batch
            for job in self.fleet.client.jobs(batch=batch, status="running"):
                self._kill_if_due(job)
        return batch

    def _kill_if_due(self, job):
        number = job.row["number"]
        fault = self._faults.get(number)
        is_due = job.step_count > 1 if fault == BEFORE_SAVE else number in self.site.struck
        if fault and FAULTS[fault].get("kills") and is_due and number not in self._killed_for:
            self._killed_for.add(number)
            self._workers.pop(job.worker).kill()
            self._start_worker()

    @property
    def struck(self):
        """How often each fault has really happened."""
        return Counter(
            fault
            for number, fault in self._faults.items()
            if number in (self._killed_for if FAULTS[fault].get("kills") else self.site.struck)
        )

    def reconcile(self):
        """With an export of the site's table, as the command line's user would."""
        with (path := self.fleet.folder / "export.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, ["number", "amount", "date", "note"])
            writer.writeheader()
            writer.writerows(self.site.receipts())
        compared = (f"--compare={name}" for name in ("amount", "date", "note"))
        options = "--against", path, "--match", "number", *compared, "--release-missing", "--json"
        return json.loads(self.fleet.cli("reconcile", self.batch.id, *options).stdout)

    def accounts(self):
        """How many rows have each effect and each standing in the database."""
        stored, found = self.site.receipts(), Counter()
        for job in self.fleet.client.jobs(batch=self.batch):
            records = [each for each in stored if each["number"] == job.row["number"]]
            standing = "once" if records == [job.row] else "wrong" if records else "absent"
            found[job.effect, standing] += 1
        return found
