"""A batch that follows another gets each row once it is done, and never twice."""

import pytest

from deskq import ApiError, BatchPaused
from tests.support.books import Books
from tests.support.processes import until

SCHEMA = {"type": "object", "properties": {"id": {"type": "string"}, "parts": {"type": "array"}}}


class Stages:
    def __init__(self, fleet, rows, **fields):
        self.client, self.entering, self.paying = fleet.client, Books(fleet), Books(fleet)
        self.first = self.entering.submit(rows, output_schema=SCHEMA, **fields)

    def follow(self, template="Pay {{n}} as {{output.id}}", source=None, **fields):
        return self.client.submit_batch(
            template=template, from_batch=source or self.first, pool=self.paying.pool, **fields
        )

    def enter(self, name, **ending):
        return self.entering.end(output={"id": name}, **ending)

    def rows_of(self, batch, count):
        until(lambda: (now := self.client.get_batch(batch)).total + now.already == count)
        return list(self.client.jobs(batch=batch))


def test_rows_go_on_as_they_are_done_also_when_settled_later(fleet):
    stages = Stages(fleet, 4)
    stages.enter("D1")
    second = stages.follow()
    assert (second.total, second.awaits_rows, stages.paying.end().task) == (1, True, "Pay 1 as D1")
    assert not fleet.client.get_batch(second).ended

    stages.enter("D2", error="rejected", acts=False)
    lost = stages.entering.end(error="worker_lost")
    stages.enter("D4")
    assert stages.paying.end().task == "Pay 4 as D4"
    assert fleet.client.wait_batch(second, 30).total == 2

    for _ in range(2):
        fleet.client.resolve(lost, done=True, output={"id": "D3"})
    assert stages.paying.end().row_number == 3
    fleet.client.reconcile(stages.first, [{"n": n} for n in (1, 3, 4)], match=["n"])
    assert fleet.client.wait_batch(second, 30).counts["completed"] == 3


def test_a_stage_that_is_submitted_again_runs_no_row_again(fleet):
    stages = Stages(fleet, 2)
    stages.enter("D1")
    one, other = stages.follow(), stages.follow()
    stages.enter("D2")
    of_rerun = stages.follow(source=stages.entering.submit(2))

    assert len({job.id for each in (one, other, of_rerun) for job in stages.rows_of(each, 2)}) == 2
    assert stages.follow(again=True).total == 2


def test_each_item_of_an_output_is_a_row(fleet):
    stages = Stages(fleet, 3)
    second = stages.follow("{{n}}: {{item}}", each="parts")
    for parts in (["a", "{{n}}"], [], [{"item": "b", "n": "own"}]):
        stages.entering.end(output={"parts": parts})

    assert [job.task for job in stages.rows_of(second, 3)] == ["1: a", "1: {{n}}", "own: b"]


def test_a_row_that_lacks_a_value_fails_aloud_and_goes_on_once_it_has_it(fleet):
    stages = Stages(fleet, 1)
    second, lost = stages.follow(), stages.entering.end(error="worker_lost")
    fleet.client.resolve(lost, done=True)

    (failed,) = stages.rows_of(second, 1)
    assert (failed.error.code, "'output.id'" in failed.error.message) == ("bad_row", True)
    assert fleet.client.retry_batch(second).last_retry.taken == 0
    with pytest.raises(ApiError, match="made anew"):
        fleet.client.retry(failed)

    fleet.client.resolve(lost, done=True, output={"id": "D1"})
    assert stages.paying.end().task == "Pay 1 as D1"
    assert fleet.client.wait_batch(second, 30).errors == {}


def test_a_row_that_turns_out_not_to_be_done_is_called_back(fleet):
    stages = Stages(fleet, 1)
    entered, second = stages.enter("D1"), stages.follow()

    fleet.client.resolve(entered, done=False)
    assert (fleet.client.get_batch(second).errors, stages.paying.try_claim()) == (
        {"bad_row": 1},
        None,
    )

    fleet.client.retry_batch(stages.first)
    stages.enter("D9")
    assert stages.paying.end().task == "Pay 1 as D9"


def test_two_rows_with_one_key_do_not_pass_for_done(fleet):
    stages = Stages(fleet, 2)
    second = stages.follow(key=stages.paying.pool + "{{output.id}}")
    stages.enter("same")
    stages.enter("same")

    assert [job.status for job in stages.rows_of(second, 2)] == ["queued", "failed"]


def test_a_wait_ends_when_the_first_stage_is_paused_and_cancelling_stops_the_following(fleet):
    stages = Stages(fleet, 2)
    second = stages.follow()
    fleet.client.pause_batch(stages.first)

    with pytest.raises(BatchPaused) as pause:
        fleet.client.wait_batch(second, 30)
    assert pause.value.batch.paused_at == stages.first.id

    fleet.client.resume_batch(stages.first)
    assert fleet.client.cancel_batch(second).ended
    stages.enter("D1")
    assert (stages.follow().total, fleet.client.get_batch(second).total) == (1, 0)


def test_a_column_that_no_row_will_have_is_refused_at_once(fleet):
    stages = Stages(fleet, 1)

    for template in ("{{output.number}}", "{{town}}"):
        with pytest.raises(ApiError, match=r"its rows have no .*only: n, sum, output\.id"):
            stages.follow(template)


def test_the_command_line_groups_rows_and_chains_them(fleet):
    books, later = Books(fleet), Books(fleet)
    (path := fleet.folder / "lines.csv").write_text("No,Item\nA,x\n,y\nB,z\n")
    template = "{{No}}:{{#lines}} {{Item}}{{/lines}}"
    grouped = fleet.cli(
        "submit", "--file", path, "--group-by", "No", "--template", template, "--pool", books.pool
    )
    job = books.end()
    chained = (
        "submit",
        "--from-batch",
        job.batch,
        "--template",
        f"Approve {template}",
        "--pool",
        later.pool,
    )

    assert (job.task, job.line_numbers, job.max_steps) == ("A: x y", [2, 3], 28), grouped.stderr
    assert fleet.cli(*chained, "--dry-run").stdout == "Approve A: x y\n"
    assert fleet.cli(*chained).returncode == 0
    assert later.end().line_numbers == [2, 3]


def test_nothing_of_a_chain_outlives_its_batches(fleet):
    stages = Stages(fleet, 1)
    second = stages.follow()
    stages.enter("D1")
    stages.paying.end()

    for batch in (stages.first, second):
        fleet.client.delete_batch(batch)

    until(
        lambda: not any(fleet.redis.client.keys(f"*{each.id}*") for each in (stages.first, second))
    )
