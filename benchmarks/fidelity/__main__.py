import argparse
import os
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import takewhile
from operator import eq

from benchmarks.common import finish, report, scratch
from benchmarks.fidelity import cases
from benchmarks.fidelity.apps import APPS
from benchmarks.fidelity.trial import trial_of
from tests.support.processes import Process


def options():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.fidelity")
    parser.add_argument("--apps", nargs="+", choices=APPS, default=list(APPS))
    parser.add_argument("--texts", type=int, default=200, help="for each app")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--load", nargs="+", choices=("idle", "busy"), default=["idle", "busy"])
    parser.add_argument(
        "--at-once", type=int, help="apps at a time; by default one if idle, and all if busy"
    )
    return parser.parse_args()


@contextmanager
def busy_cores(count, folder):
    with ExitStack() as stack:
        for _ in range(count):
            burner = Process([sys.executable, "-c", "while True: pass"], folder / "burner.log")
            stack.callback(burner.kill)
        yield


def try_app(texts, folder, name):
    started = time.monotonic()
    with trial_of(name, folder) as trial:
        outcomes = {
            "texts": [trial.type(text) for text in texts],
            "clicks": [trial.click(click) for click in cases.clicks()],
        }
    return outcomes, time.monotonic() - started


def judge(name, outcomes):
    wrong = sum(outcome.is_wrong for outcome in outcomes)
    failed = sum(bool(outcome.failure) for outcome in outcomes)
    figure = f"{wrong} wrong and {failed} not Done, of {len(outcomes)}"
    report(name, figure, "0 and 0", not wrong and not failed)
    for number, outcome in enumerate(outcomes):
        if outcome.failure:
            print(f"  {number}: not Done: {outcome.failure}")
        elif outcome.is_wrong:
            same = sum(takewhile(bool, map(eq, outcome.asked, outcome.got)))
            near = slice(max(same - 10, 0), same + 20)
            print(f"  {number}: at {same}, {outcome.asked[near]!r} became {outcome.got[near]!r}")


def main():
    chosen = options()
    texts = cases.texts(chosen.texts, chosen.seed)
    for load in chosen.load:
        burners, at_once = (os.cpu_count(), len(chosen.apps)) if load == "busy" else (0, 1)
        with (
            scratch() as folder,
            busy_cores(burners, folder),
            ProcessPoolExecutor(chosen.at_once or at_once) as pool,
        ):
            results = pool.map(partial(try_app, texts, folder), chosen.apps)
            for name, (outcomes, seconds) in zip(chosen.apps, results, strict=True):
                for kind in outcomes:
                    judge(f"{name}, {load}: {kind}", outcomes[kind])
                report(f"{name}, {load}: took", f"{seconds:.0f} s")
    finish()


if __name__ == "__main__":
    main()
