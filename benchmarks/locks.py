"""Two batches share a lock while workers are killed, beside jobs that have none."""

import json
import random
import socketserver
import threading
import time

from benchmarks.common import finish, new_fleet, report
from tests.support.model.script import call, done

WORKERS, LIMIT, SECONDS, KILLS = 8, 2, 90, 6
# It is signed in from the first line that is typed until the second, or until it is killed.
LEDGER = "xterm -e bash -c 'read; exec 3<>/dev/tcp/127.0.0.1/%d; read; exec 3>&-; read'"


class Ledger(socketserver.ThreadingTCPServer):
    """Counts its open sign-ins."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), socketserver.BaseRequestHandler)
        self.open, self.counts = set(), []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def finish_request(self, request, address):
        self.open.add(address)
        self.counts.append(len(self.open))
        request.recv(1)
        self.open.remove(address)


def model(request):
    time.sleep(1.5)
    typed = sum("Done" in result for result in request.results)
    return call("type_text", text="line\n") if typed < 2 else done()


def run(**brake):
    """The sign-ins that were open at each new one, and the unlocked jobs that were completed."""
    with Ledger() as ledger, new_fleet(DESKQ_LEASE_SECONDS=3) as fleet:
        apps = json.dumps({"ledger": LEDGER % ledger.server_address[1], "notes": "xterm -e cat"})
        fleet.model.default, client, chance = model, fleet.client, random.Random(1)
        workers = [
            fleet.worker("--pool", "default", wait=False, DESKQ_APPS=apps) for _ in range(WORKERS)
        ]
        for worker in workers:
            worker.await_ready()
        by_name = {worker.name: worker for worker in workers}
        usual = {"rows": [{"n": n} for n in range(500)], "pause_after_failures": None}
        batches = [
            client.submit_batch(template=name + "{{n}}", launch=["ledger"], **usual, **brake)
            for name in "ab"
        ]
        unlocked = client.submit_batch(template="c{{n}}", launch=["notes"], **usual)
        for _ in range(KILLS):
            time.sleep(SECONDS / KILLS * (share := chance.random()))
            holders = [
                job.worker for each in batches for job in client.jobs(batch=each, status="running")
            ]
            victim = by_name[chance.choice(holders or list(by_name))]
            victim.kill()
            victim.start()
            time.sleep(SECONDS / KILLS * (1 - share))
        return ledger.counts, client.get_batch(unlocked).counts["completed"]


def main():
    # The baseline leaves the unlocked jobs as many desktops, by a limit on each batch.
    _, baseline = run(max_concurrent=LIMIT // 2)
    counts, completed = run(lock="ledger", lock_limit=LIMIT)
    report(f"Most open, of {len(counts)} sign-ins", max(counts), LIMIT, max(counts) == LIMIT)
    figure = f"{completed} against {baseline}, or {completed / baseline:.2f}"
    report("Unlocked jobs completed", figure, "0.90", completed >= 0.9 * baseline)
    finish()


if __name__ == "__main__":
    main()
