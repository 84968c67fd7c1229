"""Runs a release from git history, and keeps what it has stored for the tests of upgrading.

python -m tests.release.make_dump COMMIT
"""

import hashlib
import sys
import tempfile
from pathlib import Path

from tests.support import dumps
from tests.support.fleet import Fleet
from tests.support.model.script import HANG, call, click, done
from tests.support.processes import until
from tests.support.receiver import Receiver
from tests.support.release import FIRST, release_at
from tests.support.web import Site

PIN = "4711-pin"
TYPES_THE_PIN = call("type_text", text="{{secret.PIN}}"), done("Typed.")
ONCE = {"json": {"task": "Once", "pool": "nobody"}, "headers": {"Idempotency-Key": "order-1"}}
GIVE_UP = call("done", summary="No.", success=False)
MANY = 450  # rows, which take a migration three chunks
VISIT = """<h1>Welcome</h1><script>
fetch("/found", {method: "POST", body: JSON.stringify(document.cookie)});
document.cookie = "session=kept";
</script>"""


def batch_of(fleet, defaults, **body):
    """Not through the client, which sends what the first release did not know."""
    reply = fleet.http.post("/v1/batches", json={"defaults": defaults, **body})
    return reply.raise_for_status().json()["id"]


def what_every_release_has(fleet, desk):
    client, script, here = fleet.client, fleet.model.script, {"pool": desk.name}
    inputs = {"secrets": {"PIN": PIN}, "files": {"in.txt": client.upload(b"in")}, "collect": ["*"]}
    ended = desk.run(*TYPES_THE_PIN, **inputs).job.id
    acted = batch_of(fleet, here, jobs=[{"task": script(click(), *[GIVE_UP] * 3)}])
    for _ in range(2):
        client.retry_batch(client.wait_batch(acted), include_acted=True)
    client.wait_batch(acted)
    script(lambda _: client.pause_batch(next(client.batches())) and done("First."), task="Enter 1")
    paused = batch_of(fleet, here, template="Enter {{n}}", rows=[{"n": n} for n in (1, 2, 3)])
    assert client.get_batch(paused, wait=60).counts["completed"] == 1
    many = batch_of(fleet, {"launch": ["ledger"]}, jobs=[{"task": "Row"}] * MANY)
    client.resume_batch(client.pause_batch(many))
    return {
        "pool": desk.name,
        "ended": ended,
        "acted": acted,
        "paused": paused,
        "many": many,
        "editor": client.submit("Editor", launch=["editor"]).id,
        "plain": client.submit("Plain").id,
        "queued": client.submit("Type the PIN", pool="later", **inputs).id,
        "once": fleet.http.post("/v1/jobs", **ONCE).json()["id"],
    }


def what_came_later(fleet, desk):
    client, virtual, site = fleet.client, fleet.worker(), fleet.own(Site({"/": VISIT}))
    virtual.run(lambda _: until(lambda: site.posts) and done(), launch=[site.url], profile="shop")
    virtual.stop()
    for n in (1, 2, 3):
        fleet.model.script(call("type_text", text=f"value {n}"), done(), task=f"Type value {n}")
    rows, keyed = [{"a": f"value {n}"} for n in (1, 2, 3)], {"pool": desk.name, "key": "{{a}}"}
    client.wait_batch(batch_of(fleet, keyed, template="Type {{a}}", rows=rows, replay="checked"))
    until(lambda: client.recipes()[0].rows == 3)
    large = {"pool": "nobody", "instructions": "Take care. " * 1_800, "secrets": {"PIN": PIN}}
    later = {"task": "Type the PIN too", "pool": "later"}
    job = {"task": "Scheduled {{secret.PIN}}", "pool": "nobody", "secrets": {"PIN": PIN}}
    client.add_schedule("monthly", "0 6 1 * *", job=job)
    receiver = Receiver(client, "job.ended", answer=lambda: 503)
    client.cancel(untold := client.submit("Untold", pool="nobody"))
    return {
        "shared": batch_of(fleet, large, jobs=[later, *[{"task": "Row"}] * 900]),
        "limited": client.submit("Limited", pool="features", max_cost=1, by_person=True).id,
        "key": client.add_api_key("shop", "read", pools=[desk.name]).key,
        "webhook": receiver.webhook.model_dump(mode="json"),
        "untold": untold.id,
    }


def make(commit, folder):
    with Fleet(folder, release=release_at(commit, folder / "code")) as fleet:
        desk = fleet.desk(size="640x480")
        notes = what_every_release_has(fleet, desk)
        lists = ["batches"]
        if commit != FIRST:
            notes |= what_came_later(fleet, desk)
            lists += "keys", "audit", "profiles", "recipes", "schedules"
        lost = desk.submit(click(), HANG)
        until(lambda: len(fleet.model.requests[lost.task]) == 2)
        jobs = [f"/v1/jobs/{notes[name]}" for name in ("ended", "queued", "once")]
        blobs = [
            f"{jobs[0]}/{name}" for name in ("steps/1/screenshot", "screenshot", "files/in.txt")
        ]
        until(lambda: all(fleet.http.get(path).is_success for path in blobs))
        records = [*jobs, f"{jobs[0]}/steps", *(f"/v1/{name}" for name in lists)]
        notes |= {
            "lost": lost.id,
            "records": {path: fleet.http.get(path).raise_for_status().json() for path in records},
            "blobs": {
                path: hashlib.sha256(fleet.http.get(path).content).hexdigest() for path in blobs
            },
        }
        desk.kill()
        fleet.api.stop()
        dumps.save(commit, fleet.redis.client, folder / "api-data" / "blobs", notes)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        make(sys.argv[1], Path(scratch))
