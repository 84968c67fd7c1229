"""Stand-ins for everything round the agent, for tests of its logic that take milliseconds."""

import asyncio
import io
from functools import cache

from PIL import Image

from deskq_schemas.decision import Decision
from deskq_worker.agent.turn import Proposal, Turn
from deskq_worker.desktop.elements import NoReader
from deskq_worker.desktop.protocol import (
    Clicking,
    Gesture,
    NotPerformed,
    Reaction,
    Screenshot,
    Sight,
    Typing,
)
from deskq_worker.desktop.seeing.screen import locate
from deskq_worker.desktop.systems.keys import shortcuts

SIZE = 1280, 800
_BUTTONS = {"left": 1, "middle": 2, "right": 3}


@cache
def screenshot(width=SIZE[0], shade=0):
    width = min(width, SIZE[0])
    image = Image.new("L", (width, round(width * SIZE[1] / SIZE[0])), shade)
    image.save(file := io.BytesIO(), "PNG")
    return Screenshot(file.getvalue(), "image/png", *image.size)


class FakeDesktop:
    """Clicks and keys change its screen, unless it is inert. Moving the mouse does not."""

    reader = NoReader()

    def __init__(self):
        self.gestures, self.guards, self.opened = [], [], []
        self.is_inert = False
        self.changes = []
        """Why the screen has moved on, or None, for each time that a guard asks."""
        self.mishaps = []
        """What to raise, or None, for each gesture that passes its guard."""
        self.overtakings = []
        """Whether the screen moves on meanwhile, for each request that may be dropped."""
        self._shade, self._has_changed = 0, False

    @property
    def clicks(self):
        clicks = [each for each in self.gestures if isinstance(each, Clicking)]
        return [(*locate(each.points[0], 0, 0, *SIZE), _BUTTONS[each.button]) for each in clicks]

    @property
    def text(self):
        def text_of(gesture):
            if isinstance(gesture, Typing):
                return gesture.text
            return "\n" * shortcuts(gesture.keys, "ctrl").count(["enter"])

        return "".join(map(text_of, self.gestures))

    async def look(self, width, awaited=None):
        return Sight(screenshot(width, self._shade), await self.settle())

    async def redraw(self, width):
        return screenshot(width, self._shade)

    show_reviewer = photograph = redraw

    async def note_arrival(self):
        pass

    async def settle(self):
        changed, self._has_changed = self._has_changed, False
        return Reaction(changed, settle_ms=1, capture_ms=1)

    async def watch(self, until_moved_on=False):
        if until_moved_on and self.overtakings and self.overtakings.pop(0):
            self._shade += 1
            return
        await asyncio.Event().wait()

    async def moved_on(self, points, guard):
        self.guards.append(guard)
        return self.changes.pop(0) if self.changes else None

    async def perform(self, gesture, guard):
        if reason := await self.moved_on(gesture.points, guard):
            raise NotPerformed(reason)
        shortcuts(gesture.keys, "ctrl")
        if self.mishaps and (mishap := self.mishaps.pop(0)):
            raise mishap
        self.gestures.append(gesture)
        if not self.is_inert and (gesture.keys or type(gesture) is not Gesture):
            self._shade, self._has_changed = (self._shade + 1) % 16, True

    async def pause(self, before_enter):
        pass

    async def zoom(self, corner, opposite, width):
        return screenshot(320)

    async def open_app(self, name):
        self.opened.append(name)

    async def read_clipboard(self):
        return ""


class MemoryStepLog:
    attempt = 1
    may_act = True

    def __init__(self):
        self.steps, self.acts = [], []

    @property
    def step_count(self):
        return len(self.steps)

    async def record(self, step, seen, *, acts):
        self.amend(step, acts=acts)

    def add_picture(self, screen, *, is_after=False):
        pass

    def amend(self, step, *, acts):
        self.steps[step.number - 1 :], self.acts[step.number - 1 :] = [step], [acts]


class ScriptedReviewer:
    def __init__(self, *verdicts):
        self._verdicts, self.queries = list(verdicts), []

    async def decide(self, query, step, seen):
        self.queries.append(query)
        return Decision(step=step.number, decision=self._verdicts.pop(0))


class ScriptedPolicy:
    """Each turn is a list of actions. The last one repeats."""

    width = SIZE[0]

    def __init__(self, *turns, source="model"):
        self._turns, self._source = list(turns), source
        self.screens, self.heard = [], []

    async def propose(self, screen, outlook):
        self.screens.append(screen)
        actions = self._turns.pop(0) if len(self._turns) > 1 else self._turns[0]
        return Turn(self._source, [Proposal(action) for action in actions], screen, self.width)

    def hear(self, results):
        self.heard.append(list(results))

    async def conclude(self, screen):
        return Turn(self._source, (), screen, self.width, note="So far so good.")
