import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psutil

from tests.support.fleet import Fleet

_missed = []
_times_at_start = psutil.cpu_times()


@contextmanager
def scratch():
    with tempfile.TemporaryDirectory(prefix="deskq-benchmark-") as folder:
        yield Path(folder)


@contextmanager
def new_fleet(**settings):
    with scratch() as folder, Fleet(folder, **settings) as fleet:
        yield fleet


def report(name, figure, target=None, met=True):
    verdict = f"  (target {target}: {'met' if met else 'MISSED'})" if target else ""
    print(f"{name:58} {figure}{verdict}", flush=True)
    if not met:
        _missed.append(name)


def finish():
    # On a virtual machine, other guests can slow a run down unseen.
    spent = {
        name: now - getattr(_times_at_start, name)
        for name, now in psutil.cpu_times()._asdict().items()
    }
    wanted = sum(spent.values()) - spent["idle"] - spent["iowait"]
    report("CPU time that the host withheld", f"{spent['steal'] / wanted:.0%}")
    sys.exit(f"Missed: {'; '.join(_missed)}" if _missed else 0)
