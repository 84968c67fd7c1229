"""Replay in Django's admin site, judged by what it stored. The benchmark has every trap."""

import itertools
import json

import pytest

from tests.support.fleet import BROWSER
from tests.support.office.traps import HARMLESS, TRAPS, TrappedOrders
from tests.support.processes import until

_numbers = itertools.count(100)


class Ledger:
    def __init__(self, fleet):
        self.fleet, self.application = fleet, TrappedOrders(fleet)
        self.worker = fleet.worker(DESKQ_ACTIONS_PER_TURN=16)

    def enter(self, trap=None, lines=1, replay="full", worker=None):
        """The job, and what became of its row."""
        row = self.application.row(next(_numbers), lines, trap)
        self.batch = self.application.submit(
            [row], replay=replay, pool=(worker or self.worker).name
        )
        (job,) = self.fleet.client.results(self.batch)
        return job, *self.application.judged([job])


@pytest.fixture(scope="module")
def ledger(fleet):
    ledger = Ledger(fleet)
    for lines in (1, 2, 1):
        job, verdict = ledger.enter(lines=lines)
        assert (job.status, verdict) == ("completed", "right")
    return ledger


@pytest.mark.parametrize("change", ["a banner that comes later", "a near twin is listed first"])
def test_what_only_moves_the_form_costs_no_request(ledger, change):
    job, verdict = ledger.enter(HARMLESS[change])

    assert (job.status, verdict, job.usage.requests) == ("completed", "right", 0)


@pytest.mark.parametrize(
    "trap, reason",
    [
        ("a value is too long", "a value is not as it was meant"),
        ("only a near twin is found", "Not exactly one option"),
        ("a line's price is refused", "The page is"),
        ("a save that leads to the list, and is lost", "has not answered"),
        ("a new required field", 'new field "Project"'),
        ("a covered button", '"Save" is covered'),
        ("a question of the browser's", "The page is"),
    ],
)
def test_a_trap_is_a_miss_that_no_careless_model_can_call_done(ledger, trap, reason):
    job, verdict = ledger.enter(TRAPS[trap])

    assert (job.status, verdict) == ("failed", "missing")
    assert reason in job.replay_report.misses[0].reason


def test_more_lines_than_were_learned_replay_on_another_screen_and_zoom(fleet, ledger):
    apps = json.dumps({"browser": f"{BROWSER} --force-device-scale-factor=1.25"})
    other = fleet.worker("--virtual", "1440x900", DESKQ_APPS=apps)

    job, verdict = ledger.enter(lines=6, worker=other)

    other.stop()
    assert (job.status, verdict, job.usage.requests) == ("completed", "right", 0)
    assert "scroll" in [step.tool for step in fleet.client.steps(job)]
    report = fleet.client.get_batch(ledger.batch).replay_report
    assert (report.recipe, report.requests_saved > 0) == (job.replay_report.recipe, True)
    assert "steps replayed" in fleet.cli("status", ledger.batch.id).stdout
    shown = fleet.cli("recipes", "show", report.recipe).stdout
    assert "type {{number}} in Number;" in shown and "for each line, press Add another" in shown


def test_checked_leaves_the_save_and_the_answer_to_the_model(fleet, ledger):
    job, verdict = ledger.enter(lines=2, replay="checked")

    own = [s for s in fleet.client.steps(job) if s.source == "model" and s.tool != "scroll"]
    assert (verdict, [step.tool for step in own]) == ("right", ["click", "read_text", "done"])


def test_a_damaged_recipe_costs_no_row_and_a_removed_one_leaves_nothing(fleet, ledger):
    blobs = fleet.folder / "api-data" / "blobs"
    ledger.worker.stop()
    for blob in blobs.glob("blob_*/content"):
        blob.write_bytes(b"not a recipe")
    ledger.worker = fleet.worker(DESKQ_ACTIONS_PER_TURN=16)

    job, verdict = ledger.enter()

    assert (verdict, job.status, job.replay_report.replayed_steps) == ("right", "completed", 0)
    ledger.worker.stop()
    for recipe in fleet.client.recipes():
        assert fleet.cli("recipes", "remove", recipe.id).returncode == 0
    until(lambda: not list(blobs.glob("blob_*/content")))
    assert fleet.client.recipes() == []


def test_replay_needs_a_template(fleet):
    response = fleet.http.post("/v1/batches", json={"jobs": [{"task": "a"}], "replay": "full"})

    assert (response.status_code, "replay" in response.text) == (422, True)
