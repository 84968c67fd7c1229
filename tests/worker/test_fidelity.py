"""The short form of the fidelity benchmark: each toolkit stores what it was sent."""

import signal
import threading

import pytest

from benchmarks.fidelity import cases
from benchmarks.fidelity.apps import APPS
from benchmarks.fidelity.trial import trial_of

TEXTS = ["1000\t22.55\tCoffee\na\t\tb", *cases.texts(8, seed=2)[2:], "\tb\nc"]


@pytest.mark.parametrize("app", APPS)
def test_what_was_asked_for_is_what_the_application_got(app, tmp_path):
    with trial_of(app, tmp_path) as trial:
        outcomes = [*map(trial.type, TEXTS), *map(trial.click, cases.clicks()[1::7])]

    assert [(each.got, each.failure) for each in outcomes] == [(e.asked, None) for e in outcomes]


def test_no_key_overtakes_a_click_that_a_slow_window_manager_holds(tmp_path):
    with trial_of("tk", tmp_path) as trial:
        manager = trial.display.openbox
        manager.send(signal.SIGSTOP)
        # Longer than a display may be silent.
        threading.Timer(6, manager.send, [signal.SIGCONT]).start()

        outcome = trial.click(cases.clicks()[1])

    assert (outcome.got, outcome.failure) == (outcome.asked, None)
