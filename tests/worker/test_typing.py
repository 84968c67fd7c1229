"""Any text arrives exactly, in any toolkit, under any layout."""

import shlex
import signal
import threading
from contextlib import ExitStack

import pytest

from deskq_worker.desktop.protocol import Impossible
from tests.support.display import SYSTEM_PYTHON, XServer
from tests.support.fleet import BROWSER
from tests.support.hands import Hands
from tests.support.processes import until
from tests.support.web import Site

ASCII = "".join(map(chr, range(32, 127)))
WORLD = "x<y Ibáñez Résumé.txt ẞß Привет 東京 한글 שלום 😀 👍🏽 e\u0301 € ^~`"
MANY_GLYPHS = "".join(map(chr, range(0x4E00, 0x4E00 + 90)))  # more than there are spare keys
TEXT = f"{ASCII}\n{WORLD}\n{MANY_GLYPHS} aAaa\n"

TK_EDITOR = """
import pathlib, tkinter
root = tkinter.Tk()
root.title("target")
text = tkinter.Text(root)
text.pack()
text.focus_force()
def save(_):
    pathlib.Path("typed").write_text(text.get("1.0", "end-1c"))
    text.delete("1.0", "end")
root.bind("<F5>", save)
root.mainloop()
"""
WEB_EDITOR = """<title>target</title><textarea autofocus rows=20 cols=100 spellcheck=false
  onkeydown="if (event.key == 'F2') { fetch('/', {method: 'POST', body: value}); value = '' }">
</textarea>"""


@pytest.fixture(scope="module")
def display(tmp_path_factory):
    display = XServer(tmp_path_factory.mktemp("typing"), manager=True)
    yield display
    display.stop()


@pytest.fixture(scope="module")
def hands(display):
    hands = Hands(display)
    yield hands
    hands.stop()


@pytest.fixture(scope="module", params=["gtk", "xterm", "chromium", "tk"])
def app(request, display, hands):
    """Its `take()` gives what was typed since the last time."""
    file, site = display.folder / "typed", Site({"/": WEB_EDITOR})
    file.write_text("")
    command = {
        "gtk": ["mousepad", file],
        "xterm": ["xterm", "-u8", "-T", "target", "-e", "stty -icanon; cat >>typed"],
        "chromium": [*shlex.split(BROWSER), site.url],
        "tk": [SYSTEM_PYTHON, "-c", TK_EDITOR],
    }[request.param]

    def take(length):
        if request.param == "chromium":
            hands.press("f2")
            return until(lambda: site.posts and site.posts.pop())
        if request.param == "gtk":
            hands.press("ctrl", "a")
            hands.press("ctrl", "x")
            hands.look()
            return hands.run(hands.desktop.read_clipboard())
        if request.param == "tk":
            hands.press("f5")
        until(lambda: len(file.read_text()) >= length, 10, file.read_text)
        typed = file.read_text()
        file.write_text("")
        return typed

    with ExitStack() as stack:
        stack.callback(site.stop)
        app = display.start(*command)
        stack.callback(app.stop)
        title = ("xdotool", "getwindowfocus", "getwindowname")
        until(lambda: any(w in display.run(*title, check=False) for w in ("target", "typed")), 60)
        hands.await_stillness()
        app.take = take
        yield app


@pytest.mark.parametrize(
    ("layout", "caps_lock"), [("us", False), ("de", True), ("fr", False), ("ru", True)]
)
def test_text_is_exact_though_the_layout_changes_under_the_worker(
    display, hands, app, layout, caps_lock
):
    display.run("setxkbmap", layout)
    if caps_lock:
        hands.press("capslock")

    hands.type(TEXT)

    assert app.take(len(TEXT)) == TEXT
    assert ("Caps Lock:   on" in display.run("xset", "q")) == caps_lock
    if caps_lock:
        hands.press("capslock")


def test_a_few_foreign_letters_and_any_line_ending(display, hands, app):
    display.run("setxkbmap", "us")

    hands.type("é\r\nÉ\rж\n")

    assert app.take(6) == "é\nÉ\nж\n"


def test_an_app_that_stalls_loses_nothing(display, hands, app):
    display.run("setxkbmap", "us")
    app.send(signal.SIGSTOP)
    threading.Timer(1.5, app.send, [signal.SIGCONT]).start()

    hands.type(f"{MANY_GLYPHS}\n")

    assert app.take(len(MANY_GLYPHS) + 1) == f"{MANY_GLYPHS}\n"


def test_what_cannot_be_typed_is_refused_before_any_of_it_is(hands, app):
    with pytest.raises(Impossible, match=r"U\+001B"):
        hands.type("no\x1b")
    hands.type("yes\n")

    assert app.take(4) == "yes\n"
