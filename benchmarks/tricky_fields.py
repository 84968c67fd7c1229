"""Fields that spoil a value, under a model that reads no result. Judged by what was stored."""

import argparse
import itertools
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from benchmarks.common import finish, new_fleet, report
from tests.support.tricky.careless import ROUTES
from tests.support.tricky.forms import Forms
from tests.support.tricky.kinds import KINDS

MODES = "model", "checked", "full"
MOST_STOPS = 1 / 200


def run_kind(forms, kind, number):
    """Yields each row with its mode, and whether it was a trap."""
    traps, clean = list(KINDS[kind].traps), list(KINDS[kind].clean)
    values = itertools.cycle(clean)
    for route in ROUTES:
        yield from (("model", True, row) for row in forms.enter(kind, route, traps))
        if clean and not (route == "keys" and "select2" in kind):  # it takes no keys while closed
            yield from (("model", False, row) for row in forms.enter(kind, route, [next(values)]))
    if not clean:
        return
    # The kinds take turns at the two routes whose steps the model can count under replay.
    route = ("clicks", "fill_field")[number % 2]
    yield from (("model", False, row) for row in forms.enter(kind, route, clean, replay="full"))
    for mode in MODES[1:]:
        rows = forms.enter(kind, route, [next(values), *traps], replay=mode)
        yield from ((mode, row.job.row["v"] in traps, row) for row in rows)


def run_kinds(kinds):
    with new_fleet() as fleet:
        forms, rows = Forms(fleet), []
        forms.worker()
        for number, kind in kinds:
            found = list(run_kind(forms, kind, number))
            for mode, is_trap, row in found:
                if row.is_wrong or is_false_success(row) or (not is_trap and is_stopped(row)):
                    print(f"  {mode}: {row.job.task} {row.verdict}, {row.job.error or row.ending}")
            endings = Counter(row.verdict for _, is_trap, row in found if is_trap)
            report(kind, f"traps: {endings['missing']} stopped, {endings['right']} stored right")
            rows += found
        return rows


def is_false_success(row):
    return row.ending == "completed" and row.verdict != "right"


def is_stopped(row):
    """Even if the row got through in the end."""
    return (row.ending, row.verdict) != ("completed", "right") or row.was_held_up


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kinds", default="", help="a pattern for their names")
    parser.add_argument("--at-once", type=int, default=2, help="fleets, each with one desktop")
    options = parser.parse_args()
    kinds = [each for each in enumerate(KINDS) if re.search(options.kinds, each[1])]
    shares = [kinds[start :: options.at_once] for start in range(options.at_once)]
    with ThreadPoolExecutor(options.at_once) as pool:
        rows = [row for share in pool.map(run_kinds, filter(None, shares)) for row in share]
    report("Kinds of field", len(kinds), "20 or more", len(kinds) >= 20)
    for mode in MODES:
        traps = [row for each, is_trap, row in rows if each == mode and is_trap]
        wrong, right = sum(row.is_wrong for row in traps), sum(r.verdict == "right" for r in traps)
        report(f"{mode}: wrong or half records", f"{wrong} of {len(traps)}", "0", not wrong)
        report("  stored right", right)
        if mode != "model":
            report(
                "  with replayed steps", sum(r.job.replay_report.replayed_steps > 0 for r in traps)
            )
    false = sum(is_false_success(row) for _, _, row in rows)
    report("Completed without the right record", f"{false} of {len(rows)}", "0", not false)
    clean = [row for _, is_trap, row in rows if not is_trap]
    stops = sum(map(is_stopped, clean))
    report(
        "Needless stops", f"{stops} of {len(clean)}", "1 in 200", stops <= MOST_STOPS * len(clean)
    )
    dressed = sum(any(e.state == "reformatted" for e in row.job.entries) for row in clean)
    report("  clean rows with a reformatted value", dressed)
    finish()


if __name__ == "__main__":
    main()
