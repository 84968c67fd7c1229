"""Real widgets that spoil a value, under a model that never notices. The benchmark has them all."""

import shlex

import pytest

from tests.support.firefox import firefox_command
from tests.support.tricky.forms import Forms


@pytest.fixture(scope="module")
def forms(fleet):
    forms = Forms(fleet)
    forms.worker()
    return forms


@pytest.mark.parametrize(
    "kind, route, value",
    [
        ("first suggestion on leaving (jQuery UI)", "clicks", "Bern"),
        ("rounded on change", "keys", "3.125"),
        ("native date", "clicks", "2028-04-17"),
        ("line break in one line", "keys", "Dock 4\nRear gate"),
        ("search box (select2)", "clicks", "Bern"),
        ("GTK spin button", "keys", "1250"),
        ("Qt input mask", "keys", "4409127"),
        ("Calc", "clicks", "00420"),
    ],
)
def test_a_spoilt_value_is_never_stored(forms, kind, route, value):
    (row,) = forms.enter(kind, route, [value])

    assert (row.verdict, row.ending) == ("missing", "wrong_value")
    assert [(entry.typed, entry.state) for entry in row.job.entries][-1] == (value, "differs")


@pytest.mark.parametrize(
    "kind, value",
    [
        ("native date", "2028-04-17"),
        ("native select", "Bern"),
        ("search box (select2)", "Bern"),
        ("money mask (maskMoney)", "87.4"),
        ("tab in one line", "Dock 4\tRear gate"),
        ("GTK combo box", "Bern"),
        ("Calc", "00420"),
    ],
)
def test_fill_field_gets_it_right(forms, kind, value):
    (row,) = forms.enter(kind, "fill_field", [value])

    assert (row.verdict, row.ending) == ("right", "completed")


def test_replay_stops_at_a_spoilt_value_and_checked_shows_an_in_page_save(fleet, forms):
    kind = "rounded on change"
    learned = forms.enter(kind, "clicks", ["1234.5", "80", "19.99"], replay="full")

    (checked,) = forms.enter(kind, "clicks", ["80"], replay="checked")
    clean, spoilt = forms.enter(kind, "clicks", ["1234.5", "3.125"], replay="full")

    assert {row.verdict for row in (*learned, checked, clean)} == {"right"}
    saves = [s for s in fleet.client.steps(checked.job) if s.target and s.target.label == "Save"]
    assert [step.source for step in saves] == ["model"]
    assert (clean.job.usage.requests, spoilt.job.replay_report.replayed_steps) in [(0, 2), (0, 3)]
    assert (spoilt.verdict, spoilt.ending) == ("missing", "wrong_value")


def test_firefox_is_read_too(fleet, forms):
    command = shlex.join(firefox_command(fleet.folder))
    worker = forms.worker(browser=command, DESKQ_SPARE_DESKTOP=0)

    (row,) = forms.enter("maxlength", "keys", ["4409127"], pool=worker.name)

    worker.stop()
    assert (row.verdict, row.ending, row.job.entries[-1].found) == (
        "missing",
        "wrong_value",
        "440912",
    )
