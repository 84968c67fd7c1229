"""Events under faults, judged by what a receiver verified, and their cost to jobs."""

import random
import time
from statistics import median

from benchmarks.common import finish, new_fleet, report
from tests.support.model.script import click, done
from tests.support.processes import free_port, until
from tests.support.receiver import Receiver

EVENTS = 10_000
KILLS = 10
JOBS, ROUNDS = 15, 4


def under_faults(fleet):
    chance, other = random.Random(1), fleet.start_api(free_port())
    receiver = Receiver(fleet.client, "job.ended", answer=lambda: chance.choice([204, 500]))
    batches = []
    for kill in range(KILLS):
        batches.append(fleet.client.submit_batch(["a"] * (EVENTS // KILLS), pool="nowhere"))
        fleet.client.cancel_batch(batches[-1])
        time.sleep(chance.uniform(0, 1))
        victim = (fleet.api, fleet.redis, other, fleet.redis)[kill % 4]
        victim.kill()
        victim.start()
    due = f"deskq:webhook:{receiver.webhook.id}:due"

    def is_empty():
        # The unluckiest would wait for hours, so each long wait for a next try is cut short.
        later = fleet.redis.client.zrangebyscore(due, (time.time() + 20) * 1000, "+inf")
        if later:
            fleet.redis.client.zadd(due, dict.fromkeys(later, 0), xx=True)
        time.sleep(0.5)
        return not receiver.entry.waiting

    until(is_empty, 900)
    told = [job["id"] for job in receiver.of_type("job.ended")]
    ended = {job.id for batch in batches for job in fleet.client.jobs(batch=batch)}
    faults = len(ended - set(told)), len(told) - len(set(told)), receiver.forged
    figure = "{} lost, {} under two ids, {} not verified".format(*faults)
    name = f"{len(ended):,} events, {len(receiver.tries):,} tries, {KILLS} kills"
    report(name, figure, "0", not any(faults))
    receiver.stop()
    other.stop()


def seconds_for_jobs(fleet, desk):
    tasks = [fleet.model.script(click(), click(), done()) for _ in range(JOBS)]
    batch = fleet.client.wait_batch(fleet.client.submit_batch(tasks, pool=desk.name))
    assert batch.counts["completed"] == JOBS
    return (batch.finished_at - batch.created_at).total_seconds()


def cost_to_jobs(fleet):
    desk, ratios = fleet.desk(), []
    seconds_for_jobs(fleet, desk)
    for _ in range(ROUNDS):
        without = seconds_for_jobs(fleet, desk)
        receiver = Receiver(fleet.client)
        ratios.append(without / seconds_for_jobs(fleet, desk))
        until(lambda receiver=receiver: len(receiver.accepted) == JOBS + 1)
        receiver.stop()
    ratio = median(ratios)
    report("jobs a second, with a webhook / with none", f"{ratio:.2f}", "0.95", ratio >= 0.95)


def main():
    with new_fleet() as fleet:
        cost_to_jobs(fleet)
        under_faults(fleet)
    finish()


if __name__ == "__main__":
    main()
