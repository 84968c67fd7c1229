"""Whole rows in real applications, judged by what the applications stored."""

import argparse
import itertools
import sys
from collections import Counter
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.common import finish, new_fleet, report
from benchmarks.replayed_rows import report_orders_among_traps, report_taught_invoices
from benchmarks.scripted_rows import rows_through_script
from benchmarks.timed_rows import PHASES, rows_through_deskq, rows_through_plain_loop
from deskq_worker.agent.replay.reporting import ROWS_TO_LEARN
from tests.support.office.applications import Invoices, Receipts, Workbooks
from tests.support.processes import Process

APPLICATIONS = {"invoices": Invoices, "receipts": Receipts, "workbooks": Workbooks}
# Replay gets a model that makes one call a turn, which is the harder case.
ACTIONS_PER_TURN = {"one": 1, "several": 16, "checked": 1, "full": 1}
REPLAYED = "checked", "full"
MOST_TIME = {"several": 0.5, "checked": 0.3, "full": 0.1}
MOST_OF_SCRIPTS_TIME = 2.5
MOST_REQUESTS = {
    ("invoices", "several"): 8,
    ("invoices", "checked"): 4,
    ("invoices", "full"): 0,
    ("receipts", "full"): 0,
}
MOST_REQUESTS_WITH_FILL_FIELD = 6
MOST_READING_SHARE = 0.1
MODES = "plain", "script", *ACTIONS_PER_TURN
ALL = *MODES, "orders", "taught"
THINKING = 2


def parse_options():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("application", nargs="?", choices=APPLICATIONS, default="invoices", help="what to enter")
    add("--modes", nargs="+", choices=ALL, default=ALL, help="a loop, or a way of deskq's")
    add("--orders", type=int, default=400, help="replayed rows with lines, among the traps")
    add("--rows", type=int, default=30, help="for each of deskq's modes")
    add("--plain-rows", type=int, default=2, help="its sleeps are fixed, so a few are enough")
    add("--thinking", type=float, default=THINKING, help="the model's seconds for a request")
    add("--typing", action="store_true", help="the model clicks and types, with no fill_field")
    add("--reading-cost", action="store_true", help="time each row with reading and without")
    add("--busy", action="store_true", help="keep two cores busy meanwhile")
    add("--verbose", type=Path, metavar="FOLDER", help="print steps, and save screenshots here")
    options = parser.parse_args()
    options.typing |= options.reading_cost  # so that both sides take the same steps
    return options


def run(mode, application, options):
    count = min(options.rows, options.plain_rows) if mode == "plain" else options.rows
    # Every mode gets the same rows, and so the same routes.
    values = [application.row(index) for index in range(count)]
    application.clear()
    if mode == "plain":
        return list(rows_through_plain_loop(application, values))
    if mode == "script":
        return list(rows_through_script(application, values))
    worker = application.fleet.worker(DESKQ_ACTIONS_PER_TURN=ACTIONS_PER_TURN[mode])
    inspect = options.verbose and partial(show_row, options.verbose / mode, itertools.count(1))
    replay = mode if mode in REPLAYED else None
    if replay and not application.fleet.client.recipes():
        teach(application, worker, replay, options)
    rows = list(rows_through_deskq(application, worker, values, inspect, replay=replay))
    worker.stop()
    if replay and options.verbose:
        print(application.fleet.cli("status", next(application.fleet.client.batches()).id).stdout)
        print(*application.fleet.client.recipes()[0].steps, sep="\n")
    return rows


def teach(application, worker, replay, options):
    """Both modes share the recipe. Its rows are not timed, so the model need not be slow."""
    application.clerk.thinking = 0
    values = [application.row(10_000 + index) for index in range(ROWS_TO_LEARN)]
    rows = list(rows_through_deskq(application, worker, values, replay=replay))
    report_rows("learning", rows, options)
    application.clerk.thinking = options.thinking


def show_row(folder, numbers, job, steps, requests):
    folder = folder / f"row-{next(numbers)}"
    folder.mkdir(parents=True, exist_ok=True)
    for number, request in enumerate(requests, 1):
        request.screen.save(folder / f"request-{number:02}.png", compress_level=1)
    print(
        f"{folder} {job.replay_report or ''}\n     "
        + "".join(f"{phase:>8}" for phase in PHASES[1:-1])
    )
    for step in steps:
        timings = (getattr(step.timings, f"{phase}_ms") for phase in PHASES[1:-1])
        columns = "".join(f"{milliseconds:8.0f}" for milliseconds in timings)
        print(
            f"{step.number:5}{columns}  {step.source} {step.tool} {step.arguments}  {step.result}"
        )


def report_rows(mode, rows, options):
    verdicts = Counter(row.verdict for row in rows)
    stored = ", ".join(f"{verdicts[v]} {v}" for v in ("right", "wrong", "missing", "repeated"))
    report(f"{mode}: rows stored", stored, "all right", verdicts["right"] == len(rows))
    for ending, count in Counter(row.ending for row in rows if row.ending != "completed").items():
        report(f"  ended as {ending}", count, "none", met=False)
    is_web = options.application == "invoices"
    most_requests = MOST_REQUESTS.get((options.application, mode))
    if is_web and mode == "several" and not options.typing:
        most_requests = MOST_REQUESTS_WITH_FILL_FIELD
    most_wasted = (2 if options.busy else 0) if is_web and mode == "one" else None
    report_count("  requests", [row.requests for row in rows], most_requests)
    if mode in REPLAYED:
        report("  requests, row by row", " ".join(str(row.requests) for row in rows))
    else:
        report_count("  wasted requests", [row.wasted for row in rows], most_wasted)
    report("  a row, median", f"{seconds_a_row(rows):.1f} s")
    phases = (f"{name} {median(row.phases[name] for row in rows):.2f}" for name in PHASES)
    report("  seconds by phase, medians", ", ".join(phases))


def report_count(name, counts, most):
    figure = f"median {median(counts):g}, worst {max(counts)}"
    if most is None:
        report(name, figure)
    else:
        report(name, figure, f"a median of {most} at most", median(counts) <= most)


def report_ratio(mode, rows, plain_rows, options):
    ratio = seconds_a_row(rows) / seconds_a_row(plain_rows)
    has_target = mode in MOST_TIME and options.thinking == THINKING and not options.busy
    target = (MOST_TIME[mode], ratio <= MOST_TIME[mode]) if has_target else ()
    report("  time, as a share of the plain loop's", f"{ratio:.2f}", *target)


def report_reading_cost(mode, application, options):
    """Each row is entered with reading and without, in turns, since the machine's speed drifts."""
    fleet = application.fleet
    settings = {"DESKQ_ACTIONS_PER_TURN": ACTIONS_PER_TURN[mode]}
    blind = fleet.worker(DESKQ_READ_SCREEN=0, **settings)
    sides = {fleet.worker(**settings): [], blind: []}
    for index in range(options.rows + 1):
        for worker in list(sides)[:: (-1) ** index]:
            application.clear()
            (row,) = rows_through_deskq(application, worker, [application.row(index)])
            sides[worker] += [row] * bool(index)  # the first has no spare desktop
    for (worker, rows), name in zip(sides.items(), (mode, "with nothing read"), strict=True):
        report_rows(name, rows, options)
        worker.stop()
    pairs = list(zip(*sides.values(), strict=True))
    share = median(1 - unread.seconds / read.seconds for read, unread in pairs)
    more = median(read.requests - unread.requests for read, unread in pairs)
    report("  reading's share of a row", f"{share:.1%}", "10%", share <= MOST_READING_SHARE)
    report("  requests that reading adds", f"{more:g}", "none", more <= 0)


def seconds_a_row(rows):
    return median(row.seconds for row in rows)


def keep_busy(fleet):
    for _ in range(2):
        log = fleet.folder / f"{fleet.unique('busy')}.log"
        fleet.own(Process([sys.executable, "-c", "while True: pass"], log))


def main():
    options, results = parse_options(), {}
    with new_fleet() as fleet:
        application = APPLICATIONS[options.application](fleet, options.thinking)
        application.clerk.fills = not options.typing
        if options.busy:
            keep_busy(fleet)
        for mode in filter(options.modes.__contains__, MODES):
            if mode == "script" and (options.application != "invoices" or options.reading_cost):
                continue
            if options.reading_cost and mode != "plain":
                if mode not in REPLAYED:  # which go by what they read
                    report_reading_cost(mode, application, options)
                continue
            results[mode] = rows = run(mode, application, options)
            report_rows(mode, rows, options)
            if mode != "plain" and "plain" in results:
                report_ratio(mode, rows, results["plain"], options)
            if mode == "full" and "script" in results:
                ratio, most = (
                    seconds_a_row(rows) / seconds_a_row(results["script"]),
                    MOST_OF_SCRIPTS_TIME,
                )
                report("  time, deskq / script", f"{ratio:.2f}", most, ratio <= most)
        is_whole = options.application == "invoices" and not (
            options.reading_cost or options.typing
        )
        if is_whole and "taught" in options.modes:
            report_taught_invoices(fleet)
        if is_whole and "orders" in options.modes:
            report_orders_among_traps(fleet, options.orders, options.thinking)
    finish()


if __name__ == "__main__":
    main()
