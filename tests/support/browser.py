"""The dashboard in a real browser, and what a network can do to it."""

import re
import shutil
from contextlib import contextmanager, suppress

from playwright.sync_api import Error, expect, sync_playwright

from tests.support.fleet import LOOPBACK_ONLY

expect.set_options(timeout=30_000)

_NOTE_CLICK = """() => addEventListener(
    "click", (event) => (window.wasHeldBack = event.defaultPrevented), {capture: true, once: true}
)"""


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        path = shutil.which("chromium")
        yield playwright.chromium.launch(executable_path=path, args=[LOOPBACK_ONLY])


def button(page, label):
    return page.get_by_role("button", name=label, exact=True)


def press(page, label):
    """Again, as a user would, if the button moved just then and so took no click."""
    control = button(page, label)
    for _ in range(3):
        control.evaluate(_NOTE_CLICK)
        control.click()
        if not _was_held_back(control.page):
            return
    raise AssertionError(f"{label} keeps moving")


def _was_held_back(page):
    with suppress(Error):  # the click has loaded another page
        return page.evaluate("window.wasHeldBack")
    return False


def double_click(page, label):
    button(page, label).dblclick()


def fill(page, fields):
    for label, text in fields.items():
        page.get_by_label(label, exact=True).fill(text)


def aim_at(control):
    """Gives what clicks where it is now, whatever is there by then."""
    control.hover()
    box = control.bounding_box()
    return lambda: control.page.mouse.click(box["x"] + 9, box["y"] + 9)


def open_id(page, prefix):
    page.wait_for_url(re.compile(f"/{prefix}"))
    return page.url.rpartition("/")[2]


def await_refreshes(page, count=2):
    """Two outlast the moment in which a new button takes no click."""
    for _ in range(count):
        with page.expect_response("**/v1/summary"):
            pass


def lose_replies(page, pattern, times=1):
    """The API gets each of these writes, and the page hears nothing."""
    lost = []

    def lose(route):
        if route.request.method == "GET" or len(lost) == times:
            route.fallback()
        else:
            lost.append(route.fetch())
            route.abort()

    page.route(pattern, lose)
    return lost


@contextmanager
def held_back(page, pattern):
    """These requests reach the API only when the block ends, as on a slow line."""
    held = []
    page.route(pattern, lambda route: held.append(route))
    yield held
    for route in held:
        route.continue_()
    page.unroute(pattern)
