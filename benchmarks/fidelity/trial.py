"""One application on a display of its own, worked through the real desktop process."""

import json
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from benchmarks.fidelity.apps import APPS
from deskq_worker.desktop.protocol import Impossible, NotPerformed, PartlyPerformed, Typing
from tests.support.display import XServer
from tests.support.hands import Hands
from tests.support.processes import until


@dataclass(frozen=True)
class Outcome:
    asked: object
    got: object
    failure: str | None
    """Why the result was not `Done`."""

    @property
    def is_wrong(self):
        return not self.failure and self.got != self.asked


class Trial:
    def __init__(self, app, hands, display):
        self._app, self._hands, self.display = app, hands, display

    def type(self, text):
        failure, report = self._try(Typing(text=text))
        stored = self._app.as_stored
        return Outcome(stored(text), stored(report["text"]), failure)

    def click(self, click):
        failure, report = self._try(click)
        counts = self._app.counts[click.count - 1]
        asked = [[click.button, count, sorted(click.keys)] for count in counts]
        return Outcome(asked, report["presses"], failure)

    def _try(self, gesture):
        earlier, failure = len(self._app.reports()), None
        try:
            self._perform(gesture)
        except (Impossible, NotPerformed, PartlyPerformed) as stop:
            failure = str(stop)
        for key in self._app.asking:
            self._perform(key)
        return failure, json.loads(until(lambda: self._app.reports()[earlier:])[0])

    def _perform(self, gesture):
        # With no settling after the last action, which is both quicker and harder on the app.
        self._hands.run(self._hands.desktop.begin_job())
        self._hands.do(gesture)


@contextmanager
def trial_of(name, folder):
    with ExitStack() as stack:
        display = XServer(folder / name, manager=True)
        stack.callback(display.stop)
        app = APPS[name](display)
        stack.callback(app.close)
        hands = Hands(display)
        stack.callback(hands.stop)
        title = ("xdotool", "getwindowfocus", "getwindowname")
        until(lambda: app.reports() and app.title in display.run(*title, check=False), 120)
        hands.await_stillness()
        yield Trial(app, hands, display)
