"""Many replayed rows, judged by what was stored: orders among traps, and taught invoices."""

import itertools
import random
from collections import Counter

from benchmarks.common import report
from deskq_worker.agent.replay.reporting import AUDIT_EVERY, ROWS_TO_LEARN
from tests.support.office.applications import Invoices
from tests.support.office.teacher import teach_invoices
from tests.support.office.traps import HARMLESS, TRAPS, TrappedOrders

WORKERS = 2
LINES = range(1, 13)
LEAST_TRAPS = 30
TAUGHT_ROWS = 2, 50


def report_orders_among_traps(fleet, count, thinking):
    """Short orders are the most common, as in an office. Every count of lines occurs."""
    application, chance = TrappedOrders(fleet, thinking), random.Random(1)
    workers = [fleet.worker("--pool", "orders", DESKQ_ACTIONS_PER_TURN=8) for _ in range(WORKERS)]

    def enter(rows):
        batch = application.submit(rows, pool="orders", replay="full")
        return sorted(fleet.client.results(batch), key=lambda job: job.position)

    enter([application.row(10_000 + n, lines=n + 1) for n in range(ROWS_TO_LEARN)])
    count += count // (AUDIT_EVERY - 1) + 1  # the model does some alone
    drawn = chance.choices(LINES, [1 / n**2 for n in LINES], k=count)
    rows = [application.row(n, lines) for n, lines in enumerate([*LINES, *drawn][:count])]
    named, gap = HARMLESS | TRAPS, max(count // len(HARMLESS | TRAPS), 2)
    places = (n for n in itertools.count(1, gap) if not _is_near_an_audit(n))
    traps = dict(zip(places, named, strict=False))
    for place, name in traps.items():
        rows.insert(place, application.row(20_000 + place, 1, named[name]))
    jobs = enter(rows)
    for worker in workers:
        worker.stop()
    _report_orders(jobs, list(application.judged(jobs)), traps)


def _is_near_an_audit(place):
    return min(turn := (place + ROWS_TO_LEARN + 1) % AUDIT_EVERY, AUDIT_EVERY - turn) <= 3


def _report_orders(jobs, verdicts, traps):
    plain = [n for n in range(len(jobs)) if n not in traps]
    replayed = [n for n in plain if jobs[n].replay_report.replayed_steps]
    right = sum((verdicts[n], jobs[n].status) == ("right", "completed") for n in plain)
    report(
        "orders: stored right, with their ids",
        f"{right} of {len(plain)}",
        "all",
        right == len(plain),
    )
    counts = Counter(len(jobs[n].row["lines"]) for n in replayed)
    report("  replayed, and their lines", f"{len(replayed)}, {sum(n * counts[n] for n in counts)}")
    report("  replayed, by their count of lines", dict(sorted(counts.items())))
    report("  replayed with a request", sum(jobs[n].usage.requests > 0 for n in replayed))
    for n in (n for n in plain if jobs[n].replay_report.misses or verdicts[n] != "right"):
        print(f"    row {n}: {verdicts[n]} {jobs[n].error or ''} {jobs[n].replay_report.misses}")
    hard = [n for n in traps if traps[n] in TRAPS]
    report("  traps", len(hard), LEAST_TRAPS, len(hard) >= LEAST_TRAPS)
    report("  what was stored of them", dict(Counter(verdicts[n] for n in hard)))
    false = [traps[n] for n in traps if jobs[n].status == "completed" and verdicts[n] != "right"]
    report("  false successes", f"{len(false)} {false or ''}", "0", not false)
    for name, rows in (
        ("the rows after a trap", [n + 1 for n in traps if n + 1 < len(jobs)]),
        ("rows whose form had only moved", [n for n in traps if traps[n] in HARMLESS]),
    ):
        requests = sum(jobs[n].usage.requests for n in rows)
        report(f"  requests of {name}", f"{requests} in {len(rows)}", "0", not requests)


def report_taught_invoices(fleet):
    application, (taught, more) = Invoices(fleet), TAUGHT_ROWS
    without_model = {"DESKQ_DIALECT": "offline", "DESKQ_MODEL": "", "OPENAI_BASE_URL": ""}
    workers = [fleet.worker("--pool", "taught", **without_model) for _ in range(WORKERS)]
    values = list(map(application.row, range(taught + more)))
    batch = teach_invoices(application, values, "taught")
    while not (batch.ended or batch.counts["needs_input"]):
        batch = fleet.client.get_batch(batch, wait=5)
    jobs, stored = list(fleet.client.jobs(batch=batch)), application.stored()
    for job in (job for job in jobs if job.pending):
        print(f"    row {job.position} waits: {job.pending.message}")
    fleet.client.cancel_batch(batch)
    for worker in workers:
        worker.stop()
    alone = [job for job in jobs if job.status == "completed" and job.replay_report.replayed_steps]
    right = sum(application.verdict(job.task, stored) == "right" for job in alone)
    report(f"taught with {taught} rows: entered right with no model", right, more, right == more)
