"""What was asked for is what a real browser got."""

import shlex

import pytest

from deskq_worker.desktop.protocol import Impossible, PartlyPerformed
from tests.support.display import XServer
from tests.support.fleet import BROWSER
from tests.support.hands import Hands
from tests.support.processes import until
from tests.support.web import Site

PAGE = """<title>loading</title><body onload="document.title = 'target'" style="margin: 0">
<style>input { outline: none; margin: 2px }</style>
<script>const tell = (word) => fetch("/", {method: "POST", body: word})
onkeydown = (key) => {
  const boxes = [...document.querySelectorAll("input")]
  if (key.key == "F8") tell(boxes.map((box) => box.value).join("|"))
  if (key.key == "F9") location.reload()
}</script>"""
FIELD = '<input autofocus value="old words" style="width: 100vw; height: 100vh">'
PASSING_ON = {
    "the next frame": "requestAnimationFrame(pass)",
    "a timer": "setTimeout(pass)",
    "a slow timer": "setTimeout(pass, 60)",
}


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    display, site = XServer(tmp_path_factory.mktemp("exact"), manager=True), Site({"/": PAGE})
    display.start(*shlex.split(BROWSER), "--kiosk", site.url)
    yield (browser := Browser(display, site))
    for part in (browser.hands, site, display):
        part.stop()


class Browser:
    def __init__(self, display, site):
        self.display, self.site, self.hands = display, site, Hands(display)
        self._await_title("target")
        self.hands.await_stillness()

    def show(self, body):
        title = f"page-{id(body)}-{len(self.site.posts)}"
        self.site.pages["/"] = PAGE.replace("target", title) + body
        self.hands.press("f9")
        self._await_title(title)
        return self.hands

    def told(self, action=None):
        earlier = len(self.site.posts)
        action() if action else self.hands.press("f8")
        return until(lambda: self.site.posts[earlier:])[0]

    def _await_title(self, title):
        command = ("xdotool", "getwindowfocus", "getwindowname")
        until(lambda: title in self.display.run(*command, check=False), 60)


def boxes(count, size, passing_on):
    script = f"""<script>oninput = ({{target: box}}) => {{
        const pass = () => box.nextElementSibling.focus()
        if (box.value.length == {size}) {passing_on} }}</script>"""
    return f"<input autofocus maxlength={size} size={size}>" * count + script


def test_a_double_click_is_one(browser):
    hands = browser.show(
        """<button ondblclick="tell('double')" style="width: 99vw; height: 99vh">"""
    )

    assert browser.told(lambda: hands.click(0.5, 0.5, count=2)) == "double"


def test_a_triple_click_selects_the_line(browser):
    hands = browser.show(FIELD)

    hands.click(0.02, 0.5, count=3)
    hands.type("new")

    assert browser.told() == "new"


@pytest.mark.parametrize(
    ("code", "size", "passing_on"),
    [
        *(("482991", 1, name) for name in PASSING_ON),
        ("KXQMTB", 1, "a timer"),
        ("4111111111111234", 4, "the next frame"),
    ],
)
def test_a_code_fills_boxes_that_pass_the_focus_on(browser, code, size, passing_on):
    browser.show(boxes(len(code) // size, size, PASSING_ON[passing_on])).type(code)

    assert browser.told().replace("|", "") == code


@pytest.mark.parametrize(
    ("keys", "stored"),
    [
        (["left", "left", "left"], "old wo!rds"),
        (["ctrl+a", "backspace"], "!"),
        (["shift", "left", "left"], "old wor!"),
        (["apostrophe", "KP_Add", "Digit1"], "old words'+1!"),
    ],
)
def test_a_list_of_keys_is_pressed_as_written(browser, keys, stored):
    hands = browser.show(FIELD)
    hands.press("end")

    hands.press(*keys)
    hands.type("!")

    assert browser.told() == stored


def test_a_list_of_keys_with_two_readings_is_refused(browser):
    hands = browser.show(FIELD)

    with pytest.raises(Impossible, match="unclear which keys"):
        hands.press("ctrl", "a", "backspace")

    assert browser.told() == "old words"


def test_a_second_enter_does_not_confirm_what_the_first_opened(browser):
    hands = browser.show(
        """<input autofocus onkeyup="event.key == 'Enter' && nextElementSibling.showModal()">
        <dialog onclose="tell(returnValue || 'kept')"><form method=dialog><button value=gone>OK"""
    )

    with pytest.raises(PartlyPerformed, match="after 1 of the 2 keys"):
        hands.press("enter", "enter")

    assert browser.told(lambda: hands.press("esc")) == "kept"


def test_a_modifier_that_was_left_down_changes_nothing(browser):
    hands = browser.show("<input autofocus>")
    browser.display.run("xdotool", "keydown", "shift")

    hands.type("abc 123")

    assert browser.told() == "abc 123"
