"""Two workers on hosts of their own, one of them cut off in mid-job and brought back.

test_deployment.py runs this inside a network namespace, so every address here is our own.
"""

import subprocess
import sys
from pathlib import Path

from tests.support.fleet import Fleet, Run
from tests.support.model.script import click, done
from tests.support.processes import Process, until

HUB = "10.77.0.1"


def ip(arguments, inside=()):
    subprocess.run([*inside, "ip", *arguments.split()], check=True)


def add_host(fleet, number):
    """Returns the prefix that runs a command there. Its cable is the link `cable<number>`."""
    holder = fleet.own(Process(["unshare", "--net", "sleep", "600"], fleet.folder / "host.log"))
    namespace = Path(f"/proc/{holder.popen.pid}/ns/net")
    until(lambda: namespace.readlink() != Path("/proc/self/ns/net").readlink())
    inside = ("nsenter", f"--net={namespace}")
    ip(f"link add cable{number} type veth peer name eth0 netns {holder.popen.pid}")
    ip(f"link set cable{number} master switch up")
    ip(f"address add 10.77.0.{number}/24 dev eth0", inside)
    ip("link set eth0 up", inside)
    return inside


def main(folder):
    for command in ("link set lo up", "link add switch type bridge", "link set switch up"):
        ip(command)
    ip(f"address add {HUB}/24 dev switch")
    with Fleet(folder, host=HUB, DESKQ_LEASE_SECONDS=3) as fleet:
        far, near = (fleet.desk("--pool", "both", prefix=add_host(fleet, n)) for n in (2, 3))

        def cutting_off(reply):
            return lambda _: ip("link set cable2 down") or reply

        # Cut off before it acts: the job moves, and the reply that arrives late clicks nothing.
        fleet.client.pause_worker(near.name)
        task = fleet.model.script(cutting_off(click(100, 100)), click(200, 200), done())
        job = fleet.client.submit(task, pool="both")
        until(lambda: fleet.model.requests[task])
        fleet.client.resume_worker(near.name)
        moved = Run(fleet, job)
        assert (moved.ending, moved.job.worker, moved.job.attempt) == ("completed", near.name, 2)
        assert far.entry.state == "offline"
        ip("link set cable2 up")
        far.await_state("idle", 60)

        # Cut off after it has acted: the job is not run again.
        lost = far.run(click(300, 300), cutting_off(click(400, 400)), done())
        assert (lost.ending, lost.outcomes) == ("worker_lost", ["done"])
        ip("link set cable2 up")

        back = far.run(click(500, 500), done())
        assert back.ending == "completed"
        until(lambda: fleet.http.get(f"/v1/jobs/{back.job.id}/steps/1/screenshot").is_success, 60)
        assert [x for x, _, _ in far.window.clicks] == [384, 640]
        assert [x for x, _, _ in near.window.clicks] == [256]


if __name__ == "__main__":
    main(Path(sys.argv[1]))
