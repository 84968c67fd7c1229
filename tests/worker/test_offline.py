"""The offline dialect, on a real editor."""

import pytest

from deskq_worker.models.offline.script import parse
from tests.support.fleet import Run


@pytest.fixture(scope="module")
def run_offline(fleet):
    worker = fleet.worker(DESKQ_DIALECT="offline", DESKQ_MODEL=None)
    return lambda task, **more: Run(fleet, fleet.client.submit(task, pool=worker.name, **more))


def test_a_note_is_typed_saved_and_read_back(fleet, run_offline):
    run = run_offline(
        'type "Pay the rent", press ctrl+s, wait for "Cancel", type "note.txt", '
        'click the last "Save", then read the screen.',
        launch=["editor"],
        collect=["*.txt"],
    )

    assert run.ending == "completed", run.job.error
    assert fleet.client.download(run.job, "note.txt") == b"Pay the rent"
    assert "Pay the rent" in run.job.answer


def test_a_lone_word_beside_the_caret_is_read(run_offline):
    assert "Hello" in run_offline('type "Hello", read the screen', launch=["editor"]).job.answer


def test_an_enter_at_the_end_of_a_name_confirms_the_save_dialog(fleet, run_offline):
    """GTK enables its Save button only a moment after the last key."""
    run = run_offline(
        'type "Hi", press ctrl+s, wait for "Cancel", type "note.txt\\n"',
        launch=["editor"],
        collect=["*.txt"],
    )

    assert [file.name for file in run.job.artifacts] == ["note.txt"]


def test_plain_language_is_refused_before_anything_is_done(run_offline):
    run = run_offline('type "a"; book me a flight')

    assert (run.ending, run.job.acted) == ("gave_up", False)
    assert "step 2: 'book me a flight'" in run.job.error.message
    assert "no AI" in run.job.error.message


def test_words_that_are_not_on_the_screen_are_not_clicked(run_offline):
    run = run_offline('click "Launch missiles"')

    assert (run.ending, run.job.acted) == ("gave_up", False)
    assert "not on the screen" in run.job.error.message


def test_steps_can_be_written_as_people_write_lists():
    task = (
        '1. Click on “Save, then”\r\n2. Type "a \\"b\\"\\n" and press Ctrl + S\n- wait 2 seconds.'
    )

    assert [(step.verb, step.text, step.word, step.number) for step in parse(task)] == [
        ("click", "Save, then", "", None),
        ("type", 'a "b"\n', "", None),
        ("press", "", "ctrl+s", None),
        ("wait", "", "", 2),
    ]
