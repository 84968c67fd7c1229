"""From one job's end to the next one's first useful request, beside a release.

python -m benchmarks.turnaround [COMMIT]
"""

import sys
import time
from itertools import chain, count, islice, pairwise
from statistics import median

from benchmarks.common import finish, new_fleet, report, scratch
from tests.support.model.script import call, done
from tests.support.office.applications import Invoices
from tests.support.office.clerk import WAIT, View
from tests.support.release import FIRST, release_at

JOBS = 6
ROUNDS = 3  # in turns, since the machine's pace drifts
NUMBERS = count()
WORK = call("wait", seconds=4)  # stands for the rest of a row


def gaps(application, thinking):
    """A request is useful once its screenshot shows the sign-in page."""
    fleet, useful = application.fleet, {}

    def model(request):
        task, arrived = request.texts[0], time.time() - (time.monotonic() - request.received_at)
        if task in useful:
            return done()
        is_useful = any(application.clerk.plan(View(request, fills=False)))
        time.sleep(thinking)
        if is_useful:
            useful[task] = arrived
        return WORK if is_useful else WAIT

    fleet.model.default, worker = model, fleet.worker()
    # Not through the client, which sends what the first release did not know.
    body = {
        "template": application.template,
        "rows": list(map(application.row, islice(NUMBERS, JOBS))),
    }
    body["defaults"] = application.job_fields() | {"pool": worker.name}
    batch = fleet.http.post("/v1/batches", json=body).json()["id"]
    jobs = list(fleet.client.results(batch))
    worker.stop()
    return [useful[job.task] - last.finished_at.timestamp() for last, job in pairwise(jobs)]


def main(commit=FIRST):
    most = 0.5 if commit == FIRST else 1.15
    with scratch() as code, new_fleet(release=release_at(commit, code)) as old, new_fleet() as new:
        applications = Invoices(old), Invoices(new)
        for thinking, name in ((2, "a model that takes 2 s"), (0, "an instant model")):
            rounds = [[gaps(each, thinking) for each in applications] for _ in range(ROUNDS)]
            earlier, now = (median(chain(*each)) for each in zip(*rounds, strict=True))
            figure = f"{now:.2f} s against {earlier:.2f} s, or {now / earlier:.2f}"
            report(name, figure, *((f"{most:.2f}", now <= earlier * most) if thinking else ()))
    finish()


if __name__ == "__main__":
    main(*sys.argv[1:])
