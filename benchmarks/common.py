import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.support.fleet import Fleet

_missed = []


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
    sys.exit(f"Missed: {'; '.join(_missed)}" if _missed else 0)
