"""`deskq submit` on files of 40 columns, of which the template uses three."""

import csv
import json
import subprocess
import sys
import time

from benchmarks.common import finish, new_fleet, report
from tests.support.files import saved_as
from tests.support.fleet import API_KEY, DESKQ
from tests.support.processes import clean_environment

SIZES = 10_000, 100_000
HEADER = [f"Column {n}" for n in range(40)]
MOST_MB, MOST_GROWTH = 300, 12


def rows(count):
    """Every text is different, which is the worst case for a workbook's table of them."""
    for row in range(count):
        yield [f"text {row}-{n}" if n % 2 == 0 else row + n / 4 for n in range(len(HEADER))]


def write(path, count):
    if path.suffix == ".xlsx":  # by LibreOffice, which keeps its texts apart, as Excel does
        return saved_as("xlsx", write(path.with_suffix(".csv"), count))
    with path.open("w", newline="") as file:
        if path.suffix == ".csv":
            csv.writer(file).writerows([HEADER, *rows(count)])
        else:
            file.writelines(
                json.dumps(dict(zip(HEADER, row, strict=True))) + "\n" for row in rows(count)
            )
    return path


def submit(fleet, path, count):
    """Its seconds, and its peak in MB."""
    template = path.name + " {{Column 0}} {{Column 1}} {{Column 38}}"
    command = [*DESKQ, "submit", "--file", path, "--template", template, "--json"]
    environment, began = (
        clean_environment(DESKQ_API_KEY=API_KEY, **fleet.settings),
        time.monotonic(),
    )
    process = subprocess.Popen(
        [sys.executable, "-c", MEASURING, *command], env=environment, stdout=subprocess.PIPE
    )
    *batch, peak = process.communicate()[0].splitlines()
    assert json.loads(b"".join(batch))["total"] == count
    return time.monotonic() - began, int(peak) * 1024 / 1e6


# A child's peak starts at its parent's size, so it gets a small parent.
MEASURING = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def main(*suffixes):
    for suffix in suffixes or ("csv", "jsonl", "xlsx"):
        with new_fleet() as fleet:
            (small, _), (large, peak) = (
                submit(fleet, write(fleet.folder / f"{n}.{suffix}", n), n) for n in SIZES
            )
        figure = f"{large:.1f} s against {small:.1f} s, or {large / small:.1f}"
        report(f"{suffix}: ten times the rows", figure, MOST_GROWTH, large <= MOST_GROWTH * small)
        report("  the command's memory", f"{peak:.0f} MB", MOST_MB, peak <= MOST_MB)
    finish()


if __name__ == "__main__":
    main(*sys.argv[1:])
