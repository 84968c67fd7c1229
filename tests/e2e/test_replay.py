"""Replay in Django's admin site, judged by what it stored."""

import itertools

import pytest

from tests.support.office import rows
from tests.support.office.applications import Invoices
from tests.support.processes import until

TASK = rows.INVOICE_TASK + rows.REVIEW_RULE.format(40_000)
LEARNED = [("Euro", "Card"), ("Franc", "Transfer"), ("Euro", "Transfer")]
_numbers = itertools.count(100)


class Ledger:
    def __init__(self, fleet):
        self.fleet, self.application = fleet, Invoices(fleet)
        self.worker = fleet.worker(DESKQ_ACTIONS_PER_TURN=16)

    def enter(self, replay="full", worker=None, switches=(), **values):
        """The job, and what became of its row."""
        row = rows.invoice(next(_numbers)) | {"currency": "Euro", "payment": "Card"} | values
        self.application.site.switch(**dict(switches))
        pool = (worker or self.worker).name
        self.batch = self.application.submit([row], TASK, replay=replay, pool=pool)
        (job,) = self.fleet.client.results(self.batch)
        return job, self.application.verdict(job.task, self.application.stored())


@pytest.fixture(scope="module")
def ledger(fleet):
    ledger = Ledger(fleet)
    for number, (currency, payment) in enumerate(LEARNED):
        same = dict.fromkeys(("number", "note"), f"INV-2200{number}")
        job, verdict = ledger.enter(currency=currency, payment=payment, **same)
        assert (job.status, verdict) == ("completed", "right")
    return ledger


TRAPS = {
    "two columns that were equal": ({}, "right"),
    "a near twin is listed first": ({"customer": "Harbour Supplies"}, "right"),
    "only a near twin is found": ({"customer": "Copper Kettle"}, "missing"),
    "nothing is found": ({"customer": "Zebra Ltd"}, "missing"),
    "a value is too long": ({"note": "A note that runs past the end of its field"}, "missing"),
    "a value is rejected": ({"amount": "77000.11", "replay": "checked"}, "missing"),
    "a value is rejected unchecked": ({"date": "2026-02-31"}, "missing"),
    "new choices": ({"payment": "Cash", "currency": "Yen"}, "right"),
    "a choice that the form lacks": ({"currency": "Escudo"}, "missing"),
    "a rule that no row has met": ({"amount": "44000.22", "replay": "checked"}, "right"),
    "a banner": ({"switches": {"banner": "amount"}}, "right"),
    "a dialog": ({"switches": {"dialog": "amount"}}, "right"),
    "a slow site": ({"switches": {"delay": 1.5}}, "right"),
    "an expired session": ({"switches": {"expired_session": True}}, "right"),
    "a moved button": ({"switches": {"moved_button": True}}, "right"),
}


@pytest.mark.parametrize("trap", TRAPS)
def test_a_trap_ends_right_or_fails_with_nothing_entered(ledger, trap):
    given, expected = TRAPS[trap]

    job, verdict = ledger.enter(**given)

    assert (verdict, job.status) == (expected, "completed" if expected == "right" else "failed")
    assert job.replay_report.replayed_steps > 0


def test_another_screen_size_has_a_recipe_of_its_own(fleet, ledger):
    other = fleet.worker("--virtual", "1280x900", DESKQ_ACTIONS_PER_TURN=16)

    job, verdict = ledger.enter(worker=other)

    other.stop()
    assert (verdict, job.replay_report.replayed_steps) == ("right", 0)
    assert {recipe.screen for recipe in fleet.client.recipes()} == {"1280x800", "1280x900"}


def test_a_clean_row_is_still_replayed_and_the_batch_says_what_that_saved(fleet, ledger):
    job, verdict = ledger.enter()

    report = fleet.client.get_batch(ledger.batch).replay_report
    assert (verdict, report.replayed_steps > 2 * report.model_steps) == ("right", True)
    assert (report.recipe, report.requests_saved > 0) == (job.replay_report.recipe, True)
    assert "steps replayed" in fleet.cli("status", ledger.batch.id).stdout
    assert 'type "{{amount}}"' in fleet.cli("recipes", "show", report.recipe).stdout


def test_a_damaged_recipe_costs_no_row_and_a_removed_one_leaves_nothing(fleet, ledger):
    blobs = fleet.folder / "api-data" / "blobs"
    for blob in blobs.glob("blob_*/content"):
        blob.write_bytes(b"not a recipe")
    ledger.worker.stop()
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
