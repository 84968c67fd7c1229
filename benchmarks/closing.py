"""How reconciling and exporting grow with a batch's size."""

import csv
import threading
import time
import zipfile
from contextlib import contextmanager

import psutil

from benchmarks.common import finish, new_fleet, report

FEW, MANY = 10_000, 100_000


def ended_batch(fleet, count):
    """Its rows are cancelled, as to run them would take days."""
    rows = [
        {"No": f"INV-{n}", "Sum": f"{n * 1.37:,.2f}", "Day": "30/04/2026"} for n in range(count)
    ]
    batch = fleet.client.submit_batch(template="{{No}} {{Sum}} {{Day}}", rows=rows)
    with (fleet.folder / "ledger.csv").open("w", newline="") as file:
        records = ((f"INV-{n}", round(n * 1.37, 2), "2026-04-30") for n in reversed(range(count)))
        csv.writer(file).writerows([("No", "Sum", "Day"), *records])
    return fleet.client.wait_batch(fleet.client.cancel_batch(batch))


@contextmanager
def peak_memory(fleet):
    """Of the API with its children, in MiB."""
    api, peak, is_over = psutil.Process(fleet.api.popen.pid), [0], threading.Event()

    def watch():
        while not is_over.wait(0.1):
            sizes = (
                each.as_dict(["memory_info"])["memory_info"] for each in (api, *api.children())
            )
            peak[0] = max(peak[0], sum(size.rss for size in sizes if size) / 2**20)

    (watching := threading.Thread(target=watch)).start()
    yield peak
    is_over.set()
    watching.join()


def measure(count):
    with new_fleet() as fleet:
        batch, started = ended_batch(fleet, count), time.monotonic()
        options = "--against", "ledger.csv", "--match", "No", "--compare", "Sum", "--compare", "Day"
        result = fleet.cli("reconcile", batch.id, *options, seconds=600)
        seconds = time.monotonic() - started
        assert fleet.client.get_batch(batch).effects["confirmed"] == count, result.stderr
        fleet.restart_api()  # or the export would find room in what has been freed
        with peak_memory(fleet) as peak:
            fleet.client.export(batch, path := fleet.folder / "evidence.zip")
        assert len(zipfile.ZipFile(path).namelist()) == count + 3
        return seconds, peak[0]


def main():
    (few_seconds, few_mib), (seconds, mib) = measure(FEW), measure(MANY)
    figure = f"{few_seconds:.1f} s to {seconds:.1f} s, {seconds / few_seconds:.1f}"
    report(f"reconciling, from {FEW:,} to {MANY:,} rows", figure, "12", seconds <= 12 * few_seconds)
    figure = f"{few_mib:.0f} MiB to {mib:.0f} MiB, {mib / few_mib:.2f}"
    report("the API's memory during an export, likewise", figure, "1.1", mib <= 1.1 * few_mib)
    finish()


if __name__ == "__main__":
    main()
