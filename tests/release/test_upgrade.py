"""What each release has stored opens whole, and its unfinished work goes on."""

import hashlib
import json
from types import SimpleNamespace

import pytest

from deskq import Client
from deskq_schemas.webhook import NewWebhook
from tests.release.make_dump import ONCE, PIN, TYPES_THE_PIN, VISIT
from tests.support import dumps
from tests.support.by_hand import HandWorker
from tests.support.fleet import Fleet
from tests.support.model.script import call, done
from tests.support.processes import until
from tests.support.receiver import Receiver
from tests.support.release import FIRST, LAST
from tests.support.web import Site

only_the_last = pytest.mark.parametrize("fleet", [LAST], indirect=True)


@pytest.fixture(scope="module", params=[LAST, FIRST])
def fleet(request, tmp_path_factory):
    with Fleet(tmp_path_factory.mktemp("fleet"), DESKQ_LEASE_SECONDS=3) as fleet:
        fleet.api.stop()
        redis = fleet.redis.client
        redis.flushall()
        fleet.left = left = SimpleNamespace(
            **dumps.load(request.param, redis, fleet.folder / "api-data")
        )
        if request.param == LAST:
            fleet.receiver = Receiver(fleet.client, webhook=NewWebhook(**left.webhook))
            redis.hset(f"deskq:webhook:{left.webhook['id']}", "url", fleet.receiver.url)
        fleet.restart_api()
        left.reread = {
            path: fleet.http.get(path).json() for path in left.records
        }  # before any work
        fleet.model.script(*TYPES_THE_PIN, task="Type the PIN")
        fleet.model.script(*TYPES_THE_PIN, task="Type the PIN too")
        fleet.todays = fleet.desk("--pool", "later", "--pool", left.pool, size="640x480")
        yield fleet


def cut_down(new, old):
    """`new` without the fields that have been added since `old`."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {name: cut_down(new[name], old[name]) for name in old if name in new}
    if isinstance(old, list) and isinstance(new, list):
        return [cut_down(*pair) for pair in zip(new, old, strict=True)]
    return new


def test_records_and_blobs_read_as_they_did(fleet):
    left = fleet.left
    blobs = {path: hashlib.sha256(fleet.http.get(path).content).hexdigest() for path in left.blobs}

    assert cut_down(left.reread, left.records) == left.records
    assert blobs == left.blobs


def test_an_idempotency_key_still_names_its_job(fleet):
    assert fleet.http.post("/v1/jobs", **ONCE).json()["id"] == fleet.left.once


def test_a_queued_job_runs_with_its_secret_and_its_file(fleet):
    job = fleet.client.wait(fleet.left.queued, 60)

    assert (job.status, job.worker) == ("completed", fleet.todays.name)
    assert fleet.todays.window.text.startswith(PIN)
    assert fleet.client.download(job, "in.txt") == b"in"


def test_a_paused_batch_stays_paused_and_goes_on_where_it_was(fleet):
    assert fleet.todays.run(done("A job that was queued after the rows.")).ending == "completed"
    assert fleet.client.get_batch(fleet.left.paused).counts["queued"] == 2

    fleet.client.resume_batch(fleet.left.paused)

    assert fleet.client.wait_batch(fleet.left.paused, 60).counts["completed"] == 3
    assert [len(fleet.model.requests[f"Enter {n}"]) for n in (1, 2, 3)] == [0, 1, 1]


def test_a_job_that_had_acted_in_an_old_workers_hands_is_not_run_again(fleet):
    job = fleet.client.wait(fleet.left.lost, 30)

    assert (job.error.code, job.attempt) == ("worker_lost", 1)


def test_a_limited_key_sees_the_old_batches_of_its_pool(fleet):
    key = fleet.client.add_api_key("clerk", "read", pools=[fleet.left.pool]).key

    with Client(fleet.url, key) as client:
        seen = {batch.id for batch in client.batches()}

    assert fleet.left.paused in seen and fleet.left.many not in seen


@only_the_last
def test_keys_of_the_api_and_of_jobs_still_hold(fleet):
    with Client(fleet.url, fleet.left.key) as client:
        assert client.get(fleet.left.ended).status == "completed"
    assert fleet.http.post("/v1/jobs", json={"task": "a", "key": "value 1"}).status_code == 409


@only_the_last
def test_jobs_that_required_a_feature_are_taken(fleet):
    row = fleet.client.wait(next(fleet.client.jobs(batch=fleet.left.shared)), 60)

    assert (row.status, len(row.instructions)) == ("completed", len("Take care. ") * 1_800)
    assert fleet.todays.window.text.startswith(PIN * 2)
    assert HandWorker(fleet, pools=["features"]).claim().job_id == fleet.left.limited


@only_the_last
def test_a_profile_still_signs_in(fleet):
    site = fleet.own(Site({"/": VISIT}))

    fleet.worker().run(
        lambda _: until(lambda: site.posts) and done(), launch=[site.url], profile="shop"
    )

    assert json.loads(site.posts[0]) == "session=kept"


@only_the_last
def test_a_recipe_still_opens_and_is_learned_anew_unasked(fleet):
    fleet.model.script(call("type_text", text="value 4"), done(), task="Type value 4")
    row = {"template": "Type {{a}}", "rows": [{"a": "value 4"}], "replay": "checked"}
    (stored,) = fleet.client.recipes()

    (job,) = fleet.client.results(fleet.client.submit_batch(**row, pool=fleet.todays.name))

    assert (stored.rows, "value 3" in stored.steps[0], job.status) == (3, True, "completed")
    (recipe,) = until(lambda: [each for each in fleet.client.recipes() if each.version == 4])
    assert (recipe.id, recipe.rows) == (stored.id, 1)


@only_the_last
def test_a_webhook_gets_what_it_was_owed_and_a_schedule_fires(fleet):
    until(lambda: fleet.left.untold in [job["id"] for job in fleet.receiver.of_type("job.ended")])

    made = fleet.client.get(fleet.client.run_schedule("monthly").last_run)

    assert (made.task, made.secrets) == ("Scheduled {{secret.PIN}}", ["PIN"])
