"""Whole rows in LibreOffice Calc, judged by the workbooks that it saved."""

from tests.support.office.applications import Workbooks


def test_rows_are_entered_with_several_actions_a_turn_and_then_replayed(fleet):
    application, worker = Workbooks(fleet), fleet.worker(DESKQ_ACTIONS_PER_TURN=16)
    values = list(map(application.row, range(4)))

    jobs = list(fleet.client.results(application.submit(values, replay="full", pool=worker.name)))

    verdicts = [
        (job.status, application.verdict(job.task, application.stored(job))) for job in jobs
    ]
    assert verdicts == [("completed", "right")] * 4
    assert jobs[0].usage.requests < jobs[0].step_count
    assert (jobs[-1].replay_report.misses, jobs[-1].replay_report.replayed_steps) == ([], 8)
