"""Whole rows in applications that we did not write, judged by what they stored."""

import pytest

from tests.support.office.applications import Invoices, Workbooks


@pytest.mark.parametrize("kind", [Invoices, Workbooks])
def test_rows_are_stored_right_with_several_actions_a_turn(fleet, kind):
    application, worker = kind(fleet), fleet.worker(DESKQ_ACTIONS_PER_TURN=16)

    batch = application.submit([application.row(0), application.row(1)], pool=worker.name)

    jobs = list(fleet.client.results(batch))
    worker.stop()
    verdicts = [application.verdict(job.task, application.stored(job)) for job in jobs]
    assert (verdicts, [job.status for job in jobs]) == (["right"] * 2, ["completed"] * 2)
    assert all(job.usage.requests < job.step_count for job in jobs)
