"""What the scripted models share. Like a real model, each is a function of the request alone."""

import random
import time

from tests.support.model.script import Message, call, click, say
from tests.support.office import rows
from tests.support.office.sight import Screen

WAIT = call("wait", seconds=1)


class Clerk:
    """For `fleet.model.default`. A subclass has `plan(view)`, which yields all the actions that
    can be foreseen on the screen, or none if it is unfinished."""

    def __init__(self, thinking=0):
        self.thinking = thinking
        self.fills = False
        """Whether it uses fill_field where that is offered."""

    def __call__(self, request):
        actions = list(self.plan(View(request, self.fills))) or [WAIT]
        if not _allows_several(request.body):
            del actions[1:]
        self.take_time_over(request)
        if not request.may_call:
            return say(actions[0].text or "The row is not finished.")
        return Message(actions[0].text, [each for action in actions for each in action.calls])

    def take_time_over(self, request):
        time.sleep(max(0, request.received_at + self.thinking - time.monotonic()))


def _allows_several(body):
    choice = body.get("tool_choice")
    in_messages = isinstance(choice, dict) and choice.get("disable_parallel_tool_use") is False
    return in_messages or body.get("parallel_tool_calls") is True


class View:
    """One request, and the actions that can answer it."""

    def __init__(self, request, fills):
        self.fills = fills and "fill_field" in request.tools
        self.request, self.screen = request, Screen(request.images[-1])
        self.wanted = rows.asked_for(request.texts[0])
        self.allows_several = _allows_several(request.body)

    def _chance(self, position):
        return random.Random(f"{self.wanted['number']} {position}")

    def route(self, position, *routes):
        """The same for a row and a position in it, whoever did the steps before."""
        return self._chance(position).choice(routes)

    def click(self, position, box):
        return click(*self._aim(position, box))

    def fill(self, position, box, text):
        x, y = self._aim(position, box)
        return call("fill_field", x=x, y=y, text=text)

    def has_failed_to_fill(self):
        told = zip(self.request.calls, self.request.results, strict=False)
        failed = [tool for (tool, _), result in told if "not as it was meant" in result]
        return "fill_field" in failed or len(failed) > 1

    def _aim(self, position, box):
        """Somewhere in the middle half of the box."""
        chance, (width, height) = self._chance(f"aim at {position}"), self.screen.image.size
        x = box.x + box.width * chance.uniform(0.25, 0.75)
        y = box.y + box.height * chance.uniform(0.25, 0.75)
        return round(1000 * x / width), round(1000 * y / height)

    def times_typed(self, text):
        return sum(
            tool == "type_text" and given["text"].rstrip("\t\n") == text and "Done" in result
            for (tool, given), result in zip(self.request.calls, self.request.results, strict=False)
        )

    def end(self, summary, success=True):
        if "done" in self.request.tools:
            return call("done", note=summary, summary=summary, success=success)
        return say(summary)


def write(text):
    return call("type_text", text=text)


def press(*keys):
    return call("press_keys", keys=list(keys))
