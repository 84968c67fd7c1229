"""Which screen is taken for the finished one, on a clock that the test turns."""

import numpy as np
import pytest

from deskq_worker.desktop.input.typist import codes_in
from deskq_worker.desktop.seeing import settling
from deskq_worker.desktop.seeing.watch import Input, View, Watch

pytestmark = pytest.mark.quick


class Film:
    """It is the app and the clock. At each of `moments`, a mark is drawn in a new place."""

    def __init__(self, moments, busy_until=0, opens_window=False):
        self.now, self._moments, self._busy_until = 0, moments, busy_until
        self._opens_window = opens_window

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds

    def is_at_work(self):
        return self.now < self._busy_until

    def view(self):
        frame = np.zeros((400, 900), np.uint32)
        frame[::2, :50] = 0xFFFFFF  # so that it is not blank
        marks = sum(moment <= self.now for moment in self._moments)
        for mark in range(1, marks + 1):
            frame[100:120, 150 * mark : 150 * mark + 20] = 0xFFFFFF
        return View(frame, self._opens_window and marks > 0, self.now)


@pytest.fixture
def settled_at(monkeypatch):
    def play(film, **input_facts):
        monkeypatch.setattr(settling, "time", film)
        watch = Watch(film.view)
        settling.Settling(watch, film).wait(Input(watch.latest, **input_facts))
        return film.now

    return play


def test_a_mark_that_comes_a_moment_after_a_long_save_is_waited_for(settled_at):
    assert settled_at(Film([0.05, 0.7, 1.02], busy_until=0.7)) > 1.02


def test_a_key_with_a_quick_answer_is_not_waited_on_for_as_long(settled_at):
    assert settled_at(Film([0.05, 0.37])) < 0.37


def test_a_launched_page_is_taken_sooner_than_a_window_that_is_drawn_in_several_goes(settled_at):
    def film(**more):
        return Film([0.05, 0.3], opens_window=True, **more)

    assert settled_at(film(), opens_page=True) < 0.3 < settled_at(film())
    assert settled_at(film(busy_until=0.3), opens_page=True) > 0.3


def test_only_what_may_go_into_a_row_of_boxes_is_typed_slowly():
    codes = ["493021", "4111 1111 1111 1111", "abcde fghij 12345", "Ab3x-Qrs9", "WXYZ"]
    others = ["Cables for order 597", "12 Baker Street West", "clerk", "22.55"]

    assert [code[0] for code in codes_in("\t".join(others + codes))] == codes
