"""Opens each application on a display, and asks it what it has stored."""

import shlex
from pathlib import Path

from deskq_worker.desktop.hosting.apps import default_apps
from deskq_worker.desktop.protocol import Gesture
from tests.support.display import SYSTEM_PYTHON
from tests.support.firefox import firefox_command
from tests.support.fleet import BROWSER
from tests.support.web import Site

WINDOWS = Path(__file__).with_name("windows")


class App:
    title = "target"
    asking = (Gesture(keys=("f8",)),)
    """Keys, so that the report comes after all earlier input and no waiting can hide a fault."""
    counts = ([1], [1, 2], [1, 2, 3])
    """How it numbers the presses of a single, a double and a triple click."""

    def __init__(self, display):
        self.display, self._log = display, display.folder / "reports.jsonl"
        self._log.touch()
        self.open()

    def open(self):
        self.run_script(f"{type(self).__name__.lower()}.py")

    def close(self):
        """Its programs end with the display."""

    def run_script(self, name, *arguments):
        with self._log.open("a") as log:
            self.display.start(SYSTEM_PYTHON, "-B", WINDOWS / name, *arguments, stdout=log)

    def reports(self):
        return self._log.read_text().split("\n")[:-1]

    def as_stored(self, text):
        return text


class Tk(App):
    pass


class Gtk(App):
    counts = ([1], [1, 1, 2], [1, 1, 2, 1, 3])


class Qt(App):
    counts = ([1], [1, 2], [1, 2, 1])


class Xterm(App):
    counts = ([1], [1, 1], [1, 1, 1])

    def open(self):
        for_the_program = "*omitTranslation: popup-menu,select,reset"
        # Omitting those takes xterm's usual key for pasting with it.
        paste = "*VT100.translations: #override Shift<KeyPress>Insert: insert-selection(PRIMARY)"
        options = ("-u8", "-maximized", "-T", self.title, "-xrm", for_the_program, "-xrm", paste)
        reader = (SYSTEM_PYTHON, "-B", WINDOWS / "terminal.py", self._log)
        self.display.start("xterm", *options, "-e", *reader)


class Chromium(App):
    def open(self):
        self._site = Site({"/": (WINDOWS / "page.html").read_text()})
        self.display.start(*self.command(), self._site.url)

    def command(self):
        return shlex.split(BROWSER)

    def close(self):
        self._site.stop()

    def reports(self):
        return self._site.posts


class Firefox(Chromium):
    def command(self):
        for_the_page = {
            "dom.event.contextmenu.shift_suppresses_event": False,
            "middlemouse.paste": False,
        }
        return firefox_command(self.display.folder, **for_the_page)


class Calc(App):
    """With its plain X11 back end. A Tab leads to the next cell, and an Enter to the next row."""

    title = "LibreOffice Calc"
    asking = (Gesture(keys=("tab",)), Gesture(keys=("ctrl", "a")))
    back_end = "gen"

    def open(self):
        pipe = f"deskq-fidelity-{self.display.name[1:]}"
        self.display.environment["SAL_USE_VCLPLUGIN"] = self.back_end
        command = f"{default_apps()['spreadsheet']} '--accept=pipe,name={pipe};urp;'"
        self.display.launch("spreadsheet", apps={"spreadsheet": command})
        self.run_script("calc.py", pipe)

    def as_stored(self, text):
        """Empty cells after the last of a row leave no trace."""
        return "\n".join(row.rstrip("\t") for row in text.split("\n")).rstrip("\n")


class CalcInGtk(Calc):
    back_end = "gtk3"


APPS = {
    "chromium": Chromium,
    "firefox": Firefox,
    "gtk": Gtk,
    "qt": Qt,
    "tk": Tk,
    "calc-x11": Calc,
    "calc-gtk3": CalcInGtk,
    "xterm": Xterm,
}
