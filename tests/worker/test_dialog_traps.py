"""No Enter or Tab of a text goes to a dialog that has opened since the text began."""

import os
import shlex
from contextlib import closing, contextmanager

import pytest
from Xlib.display import Display

from deskq_worker.desktop.protocol import PartlyPerformed
from deskq_worker.desktop.systems.x11.focus import _awaits_manager
from tests.support.display import SYSTEM_PYTHON, XServer
from tests.support.fleet import BROWSER
from tests.support.hands import Hands
from tests.support.processes import until
from tests.support.web import Site

TK_FORM = """
import tkinter, tkinter.messagebox
root = tkinter.Tk()
root.title("target")
name = tkinter.StringVar()
field = tkinter.Entry(textvariable=name)
field.pack(padx=200, pady=200)
field.focus_force()
def ask():
    is_confirmed = tkinter.messagebox.askokcancel("Twin", "Overwrite?")
    print("confirmed" if is_confirmed else "kept", flush=True)
name.trace_add("write", lambda *_: name.get() == "Globex" and %s)
root.mainloop()
"""
PAGE = """<title>loading</title><body style="text-align: center" onload="document.title = 'target'">
<script>const tell = (word) => fetch("/", {method: "POST", body: word})</script>
<form action="javascript:void tell(new URLSearchParams(new FormData(document.forms[0])))">
<p><input name=name autofocus list=names oninput="if (value == 'Globex') %s">
<datalist id=names><option>Initech A<option>Initech B<option>Initech C<option>Initech D</datalist>
<p><textarea name=notes rows=8 cols=50></textarea><p><input name=city><button>Save</button></form>
<dialog onclose="tell(returnValue || 'kept')"><form method=dialog style="padding: 40px 90px">
Overwrite? <button value=confirmed>OK</button></form></dialog>"""
WEB_DIALOGS = {
    "the browser's": "setTimeout(() => tell(confirm('Sure?') ? 'confirmed' : 'kept'), 30)",
    "the page's": "document.querySelector('dialog').showModal()",
}


@pytest.fixture(scope="module")
def display(tmp_path_factory):
    yield (display := XServer(tmp_path_factory.mktemp("traps"), manager=True))
    display.stop()


@pytest.fixture(scope="module")
def hands(display):
    yield (hands := Hands(display))
    hands.stop()


@contextmanager
def running(display, *command):
    app = display.start(*command)
    try:
        title = ("xdotool", "getwindowfocus", "getwindowname")
        until(lambda: "target" in display.run(*title, check=False), 60)
        yield app
    finally:
        app.stop()


@contextmanager
def page(display, hands, dialog):
    site = Site({"/": PAGE % dialog})
    with running(display, *shlex.split(BROWSER), "--incognito", site.url):
        hands.await_stillness()
        yield site
    site.stop()


@pytest.mark.parametrize(
    ("text", "trigger"),
    [
        ("Globex\n", "root.after(30, ask)"),
        ("Globex\t\t\nBerlin\n", "ask()"),
        ("Globex\n Berlin", "ask()"),
    ],
)
def test_a_window_that_opens_gets_no_enter_or_tab(display, hands, text, trigger):
    with running(display, SYSTEM_PYTHON, "-c", TK_FORM % trigger) as app:
        with pytest.raises(PartlyPerformed, match="a window has opened") as stop:
            hands.type(text)
        hands.press("esc")

        assert (until(lambda: app.log), stop.value.typed) == ("kept\n", len("Globex"))


@pytest.mark.parametrize(
    ("dialog", "text"),
    [("the browser's", "Globex\n"), ("the page's", "Globex\n"), ("the page's", "Globex\nBerlin")],
)
def test_a_dialog_inside_a_browser_gets_no_enter(display, hands, dialog, text):
    with page(display, hands, WEB_DIALOGS[dialog]) as site:
        with pytest.raises(PartlyPerformed, match="has opened") as stop:
            hands.type(text)
        hands.press("esc")

        assert (until(lambda: site.posts), stop.value.typed) == (["kept"], len("Globex"))


def test_suggestions_and_focus_rings_are_no_dialogs(display, hands):
    with page(display, hands, "null") as site:
        hands.type("Initech\tone\ntwo\tBerlin\n")

        assert until(lambda: site.posts) == ["name=Initech&notes=one%0Atwo&city=Berlin"]


def test_every_window_that_is_not_shown_yet_is_waited_for_but_an_empty_one(display, monkeypatch):
    monkeypatch.setenv("XAUTHORITY", os.devnull)

    def is_awaited(size, has_hints):
        window = connection.screen().root.create_window(0, 0, size, size, 0, 0)
        if has_hints:
            window.set_wm_hints(flags=0)
        return _awaits_manager(window)

    with closing(Display(display.name)) as connection:
        found = [is_awaited(size, has_hints) for size in (200, 300) for has_hints in (False, True)]

    assert found == [False, True, True, True]
