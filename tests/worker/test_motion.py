"""What is taken for an animation, and so no longer counts as a change."""

import pytest

from deskq_worker.desktop.seeing.changes import Box
from deskq_worker.desktop.seeing.motion import Motions

pytestmark = pytest.mark.quick

SMALL, PAGE = Box(520, 250, 600, 266), Box(0, 400, 1280, 800)


def animations_after(changes):
    """The same ones, three times and a second apart."""
    motions = Motions()
    for second in range(3):
        motions.observe(changes, second)
        motions.observe([], second + 0.5)
    return motions.animations_at(2)


def test_what_changes_once_a_second_is_a_clock():
    assert animations_after([SMALL]) == [SMALL]


def test_a_field_on_pages_that_come_a_second_apart_is_no_clock():
    assert animations_after([SMALL, PAGE]) == []


@pytest.mark.parametrize("is_clock", [True, False])
def test_a_beat_without_input_tells_a_clock_from_a_counter_of_clicks(is_clock):
    motions = Motions()
    for second in range(4):
        motions.note_input(second - 0.1)
        motions.observe([SMALL], second)
    assert (motions.has_doubtful_clock(), motions.has_animation()) == (True, False)

    motions.observe([SMALL] * is_clock, 4)
    motions.observe([], 4.5)

    assert (motions.has_doubtful_clock(), motions.has_animation()) == (False, is_clock)
