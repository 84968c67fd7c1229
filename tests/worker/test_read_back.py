"""What is sent is what was meant, and it is sent once. Judged by what the site received."""

import io
import json
import signal
import threading

import pytest
from PIL import Image

from deskq_schemas.protocol import History
from deskq_worker.agent.conversation.prompts import earlier_attempt
from tests.support import theft
from tests.support.model.script import call, click, done, together
from tests.support.tricky.careless import REFERENCE, SAVE, VALUE, fill, press, write
from tests.support.tricky.kinds import KINDS
from tests.support.tricky.stage import Stage

SHORT = "<input id=v name=v maxlength=6>"
GIVE_UP = done("No.", success=False)
BOTH = fill(REFERENCE, "R-1"), fill(VALUE, "Toner")


@pytest.fixture(scope="module")
def stage(fleet):
    return Stage(fleet)


def states(run):
    return [(each.field, each.typed, each.found, each.state) for each in run.job.entries]


def test_nothing_sends_while_a_difference_is_open_and_mending_closes_it(stage):
    disguised = "<p style='position: fixed; top: 400px; padding: 30px' onclick=form.submit()>Go"
    ways = click(*SAVE), press("enter"), write("\n"), press("ctrl", "s"), click(100, 660), done()

    run = stage.show(SHORT + disguised).run(
        click(*VALUE), write("4409127"), *ways, fill(VALUE, "440913"), done(), click(*SAVE), done()
    )

    assert run.outcomes == ["done", "failed", *["refused"] * 5, "failed", "done", "failed", "done"]
    assert 'holds "440912", but "4409127" was typed' in run.requests[2].results[-1]
    assert (run.ending, stage.stored) == ("completed", [("", "440913")])
    assert states(run) == [("Value", "440913", "440913", "same")]


def test_a_value_that_the_model_accepts_is_sent_and_the_job_says_so(fleet, stage):
    accept = call("accept_value", reason="The last digit only checks the rest.")

    run = stage.show(SHORT).run(fill(VALUE, "4409127"), accept, click(*SAVE), done())

    assert (run.ending, stage.stored) == ("completed", [("", "440912")])
    assert states(run) == [("Value", "4409127", "440912", "accepted")]
    assert 'accepted    Value: "4409127", found "440912"' in fleet.cli("status", run.job.id).stdout
    assert (run.steps[2].target.role, run.steps[2].target.label) == ("button", "Save")
    assert "pressed Save -> Done" in earlier_attempt(History(steps=run.steps))


def test_a_text_that_joins_a_default_differs_unless_the_caret_was_put_there(stage):
    worker = stage.show("<input id=v name=v value=Standard>")
    landed = worker.run(click(300, VALUE[1]), write("fragile"), click(*SAVE), GIVE_UP)
    assert (landed.outcomes, stage.stored) == (["done", "failed", "refused"], [])

    worker = stage.show("<input id=v name=v value=Standard>")
    edits = press("end"), write(", fra"), write("gilx"), press("backspace"), write("e\n")
    placed = worker.run(click(*VALUE), *edits, done())
    assert (placed.ending, stage.stored) == ("completed", [("", "Standard, fragile")])


def test_a_choice_from_a_list_replaces_what_was_typed_to_find_it(stage):
    suggesting = KINDS["first suggestion on leaving (jQuery UI)"]
    worker = stage.show(suggesting.html, suggesting.script)

    run = worker.run(fill(VALUE, "Dav"), click(110, 405), click(*SAVE), done())

    assert (run.ending, stage.stored) == ("completed", [("", "Davos")])


def test_each_part_of_a_date_and_time_is_filled(stage):
    worker = stage.show("<input id=v name=v type=datetime-local>")

    run = worker.run(fill(VALUE, "2028-04-17 13:05:00"), click(*SAVE), done())

    assert (run.ending, stage.stored) == ("completed", [("", "2028-04-17T13:05")])


def test_the_address_bar_is_not_taken_for_the_field_that_had_the_focus(stage):
    worker = stage.show(following="<h1>Elsewhere</h1>")
    leave = press("ctrl", "l"), write(f"{stage.site.url}{stage.path}/next\n")

    run = worker.run(fill(VALUE, "Toner"), *leave, done(), expect=[{"text": "Elsewhere"}])

    assert (run.ending, run.outcomes[:3], stage.stored) == ("completed", ["done"] * 3, [])


def test_a_field_that_a_dialog_has_covered_is_read_when_it_is_back(stage):
    dialog = "<dialog id=d><input aria-label=Reason autofocus></dialog>"
    worker = stage.show(SHORT + dialog, "v.onkeyup = (key) => key.key == '7' && d.showModal()")

    run = worker.run(fill(VALUE, "4409127"), press("esc"), click(*SAVE), GIVE_UP)

    assert (states(run), stage.stored) == ([("Value", "4409127", "440912", "differs")], [])


def test_a_code_may_run_through_a_row_of_boxes(stage):
    box = "<input name=b{} style='width: 50px' oninput='value[1] && nextSibling?.focus()'>"

    run = stage.show("".join(map(box.format, "123"))).run(click(*VALUE), write("492817\n"), done())

    assert (run.ending, stage.stored) == ("completed", [("", "49", "28", "17")])


def test_a_text_that_reaches_no_field_or_was_skipped_stops_the_form(stage):
    lost = stage.show().run(BOTH[0], click(500, 800), write("Toner"), click(*SAVE), GIVE_UP)
    assert (lost.outcomes[2:], stage.stored) == (["failed", "refused"], [])

    turn = together(BOTH[0], press("warp"), BOTH[1])
    skipped = stage.show().run(turn, click(*SAVE), BOTH[1], click(*SAVE), done())
    assert skipped.outcomes == ["done", "failed", "skipped", "refused", "done", "done"]
    assert stage.stored == [("R-1", "Toner")]


def test_a_form_that_empties_itself_takes_one_record_after_another(stage):
    worker = stage.show(script="answer = () => form.reset()")

    run = worker.run(*BOTH, click(*SAVE), fill(REFERENCE, "R-2"), write("\tCables\n"), done())

    assert (run.ending, stage.stored) == ("completed", [("R-1", "Toner"), ("R-2", "Cables")])
    assert [entry.state for entry in run.job.entries] == ["same"] * 4


def test_no_secret_leaks_through_what_is_read(fleet, stage):
    echo = "<input id=v name=v maxlength=6><p role=alert id=said></p>"
    worker = stage.show(
        echo, "v.oninput = () => { said.textContent = `No ${v.value.toUpperCase()}` }"
    )

    run = worker.run(
        fill(VALUE, "{{secret.KEY}}"),
        call("read_text"),
        GIVE_UP,
        secrets={"KEY": "quay77-ledger-4410"},
        sites=["*"],  # or the stage's browser would be closed
    )

    told = run.requests[-1].words + run.job.model_dump_json() + str(run.all_steps)
    assert ("No ••••••" in told, "quay" in told.lower()) == (True, False)
    assert states(run) == [("Value", "{{secret.KEY}}", "••••••", "differs")]


def test_a_slow_save_is_waited_for_and_not_pressed_again(stage):
    worker = stage.show(
        script="form.addEventListener('submit', () => { notice.textContent = 'Saving…' })"
    )
    may_answer = threading.Event()
    stage.site.pages["/save"] = lambda request: may_answer.wait(60) and request.send_error(404)

    def again(_):
        threading.Timer(0.5, may_answer.set).start()
        return click(*SAVE)

    twice = call("double_click", x=SAVE[0], y=SAVE[1])
    run = worker.run(*BOTH, twice, write("\n"), BOTH[1], again, done())

    assert (run.ending, run.outcomes[2:]) == ("completed", ["refused", "done", "done", "refused"])
    assert "has not answered yet" in run.steps[3].result
    assert stage.stored == [("R-1", "Toner")]


def test_a_save_that_was_slow_to_answer_is_not_repeated_out_of_impatience(stage):
    worker = stage.show(script="const show = answer; answer = () => setTimeout(show, 2500)")

    run = worker.run(*BOTH, click(*SAVE), click(*SAVE), done())

    assert (run.outcomes[2:], stage.stored) == (["done", "refused"], [("R-1", "Toner")])


def test_the_model_is_told_of_messages_that_fade_or_are_out_of_view(stage):
    far = "<input id=v name=v><p role=alert id=far style='margin-top: 2000px'></p>"
    script = """answer = () => {
      far.textContent = 'The period is closed.'
      notice.textContent = 'Not saved.'
      setTimeout(() => { notice.textContent = '' }, 700)
    }"""

    give_up = done("No.", success=False, output='{"period": "May"}')

    run = stage.show(far, script).run(*BOTH, click(*SAVE), give_up, output_schema={})

    assert (run.ending, run.job.output) == ("rejected", {"period": "May"})
    assert run.job.error.message.endswith('It says: "The period is closed." "Not saved."')
    assert "was refused by the application: " in earlier_attempt(History(last_try=run.job))
    told = run.requests[3].results[-1]  # a later one may only say that the message has faded
    assert f"Address: {stage.site.url}{stage.path}" in told
    assert 'Focus: button "Save". Message: "The period is closed.". New text: "Not saved."' in told


@pytest.mark.parametrize(
    ("following", "ending"),
    [
        ("<input><input type=password>", "site_error"),
        ("<h1>Server Error (500)</h1>", "site_error"),
        ("<input aria-label=Value aria-invalid=true value=Toner>", "rejected"),
        ("<p>R-1 already exists.</p><input aria-label=Value value=Toner>", "rejected"),
        ("<p>Saved. 0 rejected.</p><input aria-label=Value value=Toner>", "completed"),
    ],
    ids=[
        "the sign-in has ended",
        "the site fails",
        "it comes back invalid",
        "it is told why",
        "it is saved",
    ],
)
def test_only_a_form_that_was_plainly_not_taken_does_not_complete(stage, following, ending):
    worker = stage.show(
        script="answer = () => { location = location + '/next' }", following=following
    )

    assert worker.run(*BOTH, click(*SAVE), done()).ending == ending


def test_a_form_is_pictured_before_and_after_it_is_sent(fleet, stage):
    run = stage.show().run(together(fill(REFERENCE, "Pallets"), BOTH[1], click(*SAVE)), done())

    assert [step.sent for step in run.steps] == [False, False, True]
    empty, _, filled = (fleet.client.screenshot(run.job, number) for number in (1, 2, 3))
    answered = fleet.client.screenshot(run.job, 3, after=True)
    words = [theft.read(Image.open(io.BytesIO(each))) for each in (empty, filled, answered)]
    assert [("Pallets" in each, "saved" in each) for each in words] == [
        (False, False),
        (True, False),
        (True, True),
    ]


def test_text_is_read_exactly_and_can_be_expected(stage):
    table = "<table><tr><th>Item<th>Sum<tr><td>Ink <b>XL</b><td>312.50</table>"
    worker = stage.show(f"<input id=v name=v>{table}<p style='margin-top: 2000px'>Far below</p>")
    expect = [{"text": "record is saved"}, {"text": "Ink XL 312.50"}]

    run = worker.run(*BOTH, call("read_text"), done(), click(*SAVE), done(), expect=expect)

    read = run.requests[3].results[-1]
    assert "Item | Sum\nInk XL | 312.50" in read and "[Toner]" in read and "Far below" not in read
    assert (run.outcomes[3], run.job.verified, len(run.requests)) == ("failed", True, 6)
    near = [{"text": words} for words in ("312", "Toner", "aved")]
    failed = worker.run(done(), expect=near, max_steps=1)
    assert [check.passed for check in failed.job.checks] == [False] * 3


def test_entries_are_in_a_batchs_results(fleet, stage, tmp_path):
    task = fleet.model.script(*BOTH, done())
    batch = fleet.client.submit_batch([{"task": task}], pool=stage.show().name)
    list(fleet.client.results(batch))

    for kind in ("csv", "jsonl"):
        assert fleet.cli("results", batch.id, "--output", tmp_path / f"out.{kind}").returncode == 0

    assert "2 same" in (tmp_path / "out.csv").read_text()
    assert json.loads((tmp_path / "out.jsonl").read_text())["entries"][1]["found"] == "Toner"


def test_a_path_typed_straight_into_an_open_dialog_arrives_whole(fleet, stage):
    path = "/usr/share/common-licenses/BSD"
    expect = [{"text": "Regents of the University"}]

    worker = fleet.worker(DESKQ_SPARE_DESKTOP=0)
    run = worker.run(press("ctrl o"), write(f"{path}\n"), done(), launch=["editor"], expect=expect)

    worker.stop()
    assert (run.ending, run.job.entries[0].found) == ("completed", path)


def test_on_a_real_desktop_a_hung_application_costs_a_deadline_and_not_the_job(fleet):
    display = fleet.display(manager=True)
    display.start_accessibility_bus()
    hung = display.launch("editor")
    display.await_window("Mousepad")
    hung.send(signal.SIGSTOP)
    window = display.recorder()
    worker = fleet.worker("--unattended", display=display)

    unread = worker.run(write("Hello"), click(), done())
    window.process.stop()
    hung.send(signal.SIGCONT)
    display.await_window("Mousepad")
    read = worker.run(call("wait", seconds=1), write("Hello"), done())

    worker.stop()
    assert (unread.ending, window.text) == ("completed", "Hello")
    assert [run.job.entries[0].state for run in (unread, read)] == ["unread", "same"]
