"""What a worker and its desktop process cost when idle, when waiting, and over a long job."""

import time

import psutil

from benchmarks.common import finish, new_fleet, report
from tests.support.installing import ROOT, installed
from tests.support.model.script import HANG, click, done
from tests.support.processes import until

SECONDS = 15


def share_of_a_core(processes):
    def used():
        return sum(sum(process.cpu_times()[:2]) for process in processes)

    before = used()
    time.sleep(SECONDS)
    return (used() - before) / SECONDS


def megabytes(processes):
    return sum(process.memory_info().rss for process in processes) / 1e6


def main():
    with new_fleet() as fleet:
        # Beside the tests' packages, its HTTP libraries would load one more that they find there.
        deskq = [installed(ROOT, fleet.folder, "--compile-bytecode")]  # as pip does
        desk = fleet.desk(size="1920x1080", scenes=["caret"], deskq=deskq)
        desk.run(click(), done("Warm."))
        worker = psutil.Process(desk.popen.pid)
        both = [worker, *worker.children()]

        idle = share_of_a_core(both)
        report("idle, share of a core", f"{idle:.2%}", "under 1%", idle < 0.01)

        job = desk.submit(HANG)
        until(lambda: fleet.model.requests[job.task])
        waiting = share_of_a_core(both)
        fleet.client.cancel(job)
        report("waiting for the model", f"{waiting:.1%}", "under 10%", waiting < 0.1)

        sizes = []
        measured = [lambda _: sizes.append(megabytes(both)) or click()] * 500
        assert desk.run(*measured, done(), max_steps=501).ending == "completed"
        early, late = max(sizes[50:150]), max(sizes[400:])
        report("resident memory, peak", f"{max(sizes):.0f} MB", "under 250", max(sizes) < 250)
        figure = f"{early:.0f} MB, {late:.0f} MB"
        report("around step 100, around step 450", figure, "within 5%", late < early * 1.05)
    finish()


if __name__ == "__main__":
    main()
