"""Mouse and keys, judged by what a window receives."""

import asyncio
import shlex
import time
from pathlib import Path

import pytest

from deskq_worker.desktop.protocol import (
    Clicking,
    Dragging,
    Gesture,
    Guard,
    NotPerformed,
    PartlyPerformed,
    Scrolling,
    Typing,
)
from tests.support.display import XServer
from tests.support.fleet import BROWSER
from tests.support.hands import Hands
from tests.support.processes import until
from tests.support.web import Site

SHIFT, CONTROL, ALT, LEFT_BUTTON = 1, 4, 8, 256
MIDDLE = ((0.5, 0.5),)
LONG_DRAG = Dragging(tuple((0.2 + n / 1000, 0.5) for n in range(400)), keys=("ctrl",))


@pytest.fixture
def own():
    things = []
    yield lambda thing: things.append(thing) or thing
    for thing in reversed(things):
        thing.stop()


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    display = XServer(tmp_path_factory.mktemp("input"))
    window, hands = display.recorder(), Hands(display)
    yield display, window, hands
    hands.stop()
    display.stop()


@pytest.fixture
def display(shared):
    return shared[0]


@pytest.fixture
def window(shared):
    shared[2].look()
    shared[1].forget()
    return shared[1]


@pytest.fixture
def hands(shared):
    return shared[2]


def held_now(display, window):
    """The modifiers and buttons that are down, as the window sees them on the next move."""
    window.forget()
    display.run("xdotool", "mousemove", 7, 7, "mousemove", 9, 9)
    return until(lambda: [move for move in window.events("move") if move["x"] == 9])[-1]["state"]


@pytest.mark.parametrize(("right", "down", "button"), [(0, -1, 4), (0, 3, 5)])
def test_scrolling_goes_by_notches(window, hands, right, down, button):
    hands.do(Scrolling(MIDDLE, right=right, down=down))
    hands.look()

    assert window.clicks == [(640, 400, button)] * abs(down)


def test_every_corner_can_be_clicked_and_input_goes_on(window, hands):
    for x, y in [(0, 0), (1, 0), (0, 1), (1, 1), (0.5, 0.5)]:
        hands.click(x, y)
    hands.look()

    corners = [(0, 0), (1279, 0), (0, 799), (1279, 799), (640, 400)]
    assert [click[:2] for click in window.clicks] == corners


@pytest.mark.parametrize(
    ("keys", "keysym", "state"),
    [
        (["s", "ctrl"], "s", CONTROL),
        (["cmd", "a"], "a", CONTROL),
        (["Control", "Shift", "T"], "T", CONTROL | SHIFT),
        (["ctrl+alt+k"], "k", CONTROL | ALT),
        (["F2"], "F2", 0),
        (["shift", "Ins"], "Insert", SHIFT),
        (["ctrl", "/"], "slash", CONTROL),
        (["ctrl", "plus"], "plus", CONTROL | SHIFT),
        (["Return"], "Return", 0),
        (["ARROWLEFT"], "Left", 0),
        (["Page_Down"], "Next", 0),
        (["ü"], "udiaeresis", 0),
        (["KP_Enter"], "KP_Enter", 0),
        (["Control_R"], "Control_R", 0),
        (["RightShift", "KeyB"], "B", SHIFT),
        (["PRTSCR"], "Print", 0),
        (["apostrophe"], "apostrophe", 0),
    ],
)
def test_keys_arrive_with_their_modifiers_already_down(display, window, hands, keys, keysym, state):
    hands.press(*keys)

    until(lambda: keysym in window.keys)
    assert [window.events("key")[-1][fact] for fact in ("keysym", "state")] == [keysym, state]
    assert held_now(display, window) == 0


def test_text_is_exact_in_the_second_of_two_layouts(display, window, hands):
    display.run("setxkbmap", "-layout", "us,ru", "-option", "grp:sclk_toggle")
    display.tap(78)  # Scroll Lock

    hands.type("qж")
    hands.look()
    display.tap(24)  # the key for q, which shows the layout that is active

    until(lambda: "Cyrillic_shorti" in window.keys)
    assert window.text == "qжй"
    display.run("setxkbmap", "-layout", "us", "-option", "")


def test_a_click_with_modifiers_and_a_count(window, hands):
    hands.click(0.5, 0.5, keys=("shift", "ctrl"), count=3)
    hands.look()

    assert [press["state"] for press in window.events("press")] == [SHIFT | CONTROL] * 3


async def _interrupt(hands, window, interruption):
    await hands.desktop.look(1280)
    dragging = asyncio.create_task(hands.desktop.perform(LONG_DRAG, Guard.TARGET))
    await asyncio.to_thread(until, lambda: window.clicks)
    interruption(dragging)
    await asyncio.wait([dragging])
    assert dragging.cancelled() or dragging.exception()


def test_nothing_is_left_held_after_a_cancel(display, window, hands):
    hands.run(_interrupt(hands, window, lambda dragging: dragging.cancel()))

    assert held_now(display, window) == 0


def test_nothing_is_left_held_when_the_worker_dies(display, window, own):
    doomed = own(Hands(display))

    doomed.run(_interrupt(doomed, window, lambda _: doomed.desktop._requests.close()))

    assert held_now(display, window) == 0


def test_a_new_desktop_process_releases_what_a_killed_one_held(display, window, own):
    doomed = own(Hands(display))
    doomed.run(_interrupt(doomed, window, lambda _: doomed.desktop._process.kill()))
    assert held_now(display, window) == CONTROL | LEFT_BUTTON

    own(Hands(display))

    assert held_now(display, window) == 0


def test_no_input_is_sent_once_the_lease_has_run_out(display, window, own):
    late = own(Hands(display))
    late.desktop.permit_input(time.monotonic())

    for gesture in (Clicking(MIDDLE), Typing(text="a"), Gesture(keys=("a",))):
        with pytest.raises(NotPerformed, match="lost touch"):
            late.do(gesture)
    held_now(display, window)
    assert window.events("press", "key") == []

    late.desktop.permit_input(time.monotonic() + 2)
    with pytest.raises(PartlyPerformed, match="cut short"):
        late.do(LONG_DRAG)


def test_a_chosen_monitor_and_a_high_resolution(tmp_path, own):
    display = own(XServer(tmp_path, size="4840x2160"))
    display.run("xrandr", "--setmonitor", "left", "1000/250x800/200+0+0", "screen")
    display.run("xrandr", "--setmonitor", "right", "3840/340x2160/190+1000+0", "none")
    window, hands = display.recorder(), own(Hands(display, monitor=2))

    hands.click(0.25, 0.5)

    screenshot = hands.look().screenshot
    assert (screenshot.width, screenshot.height) == (1280, 720)
    assert until(lambda: window.clicks) == [(1000 + 960, 1080, 1)]


def test_a_change_of_resolution(tmp_path, own):
    display = own(XServer(tmp_path, size="1920x1080"))
    window, hands = display.recorder(), own(Hands(display))
    hands.look()
    display.run("xrandr", "--newmode", "small", 0, 1024, 0, 0, 1024, 768, 0, 0, 768)
    display.run("xrandr", "--addmode", "screen", "small")
    display.run("xrandr", "--size", "1024x768")

    with pytest.raises(NotPerformed, match="resolution has changed"):
        hands.run(hands.desktop.perform(Clicking(MIDDLE), Guard.SURROUNDINGS))
    hands.click(0.5, 0.5)

    assert until(lambda: window.clicks) == [(512, 384, 1)]


DRAG_PAGE = """<title>target</title><script src=/jquery.js></script><script src=/ui.js></script>
<style>div { position: fixed; width: 20vw; height: 20vh; background: teal }</style>
<div style="left: 10vw; top: 10vh" draggable=true></div>
<div style="left: 60vw; top: 10vh" ondragover="return false" ondrop="post('html5')"></div>
<div style="left: 10vw; top: 60vh" id=from></div><div style="left: 60vw; top: 60vh" id=to></div>
<script>
  const post = body => fetch('/', {method: 'POST', body})
  $('#from').draggable({helper: 'clone'}); $('#to').droppable({drop: () => post('jquery')})
  addEventListener('wheel', e => post(`wheel ${Math.sign(e.deltaX)}`))
  onload = () => requestAnimationFrame(() => post('ready'))
</script>"""


def test_pages_accept_every_drag_and_sideways_scrolling(tmp_path, own):
    scripts = Path("/usr/share/javascript")
    pages = {
        "/": DRAG_PAGE,
        "/jquery.js": (scripts / "jquery/jquery.min.js").read_text(),
        "/ui.js": (scripts / "jquery-ui/jquery-ui.min.js").read_text(),
    }
    site, display = own(Site(pages)), own(XServer(tmp_path, manager=True))
    display.start(*shlex.split(BROWSER), "--kiosk", site.url)
    hands = own(Hands(display))
    until(lambda: site.posts, 60)
    hands.click(0.5, 0.5)

    expected = ["ready"]
    for kind, y in [("html5", 0.2), ("jquery", 0.7)] * 5:
        hands.do(Dragging(((0.2, y), (0.7, y))))
        expected.append(kind)
        until(lambda: site.posts == expected, 10, lambda: site.posts)
    for right in (1, -1):
        hands.do(Scrolling(MIDDLE, right=right))
        expected.append(f"wheel {right}")
        until(lambda: site.posts == expected, 10, lambda: site.posts)
