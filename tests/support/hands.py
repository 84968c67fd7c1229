"""The desktop process, driven directly, for tests that need no queue and no model."""

import asyncio
import math
from contextlib import suppress

from deskq_worker.desktop.process.parent import DesktopProcess
from deskq_worker.desktop.protocol import Clicking, Gesture, Guard, NotPerformed, Typing
from tests.support.processes import until


class Hands:
    def __init__(self, display, monitor=1):
        self._runner = asyncio.Runner()
        self.run = self._runner.run
        self.desktop = self.run(DesktopProcess.start(display.environment, monitor))
        self.desktop.permit_input(math.inf)

    def look(self):
        return self.run(self.desktop.look(1280))

    def await_stillness(self):
        """For an app that has just started, and draws itself in several goes."""

        def has_held_still():
            self.look()
            with suppress(TimeoutError):
                self.run(asyncio.wait_for(self.desktop.watch(), 0.7))
            return not self.run(self.desktop.moved_on((), Guard.WHOLE_SCREEN))

        until(has_held_still)

    def do(self, gesture):
        """Look, then perform. Like a model, it looks again if the screen was still changing."""
        for _ in range(10):
            self.look()
            try:
                return self.run(self.desktop.perform(gesture, Guard.TARGET))
            except NotPerformed as refusal:
                last = refusal
        raise last

    def type(self, text):
        self.do(Typing(text=text))

    def press(self, *keys):
        self.do(Gesture(keys=keys))

    def click(self, x, y, **more):
        self.do(Clicking(((x, y),), **more))

    def stop(self):
        self.run(self.desktop.close())
        self._runner.close()
