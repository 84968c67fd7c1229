"""A scripted model that fills, saves and says done. It reads no result and no screenshot."""

import re

from tests.support.model.script import call, click, done

TEMPLATE = 'By {route}, enter in {kind} the reference "{{{{ref}}}}" and the value "{{{{v}}}}".'
ROUTES = "clicks", "keys", "fill_field"
"""Click each field and Save; or one text with a Tab and an Enter; or fill_field and Save."""

REFERENCE, VALUE, SAVE = (90, 202), (90, 352), (650, 352)
_CELLS = (60, 238), (125, 238)
_TASK = re.compile(r'(?s)By (\w+), enter in (.+?) the reference "(.*?)" and the value "(.*)"\.')
_REPLAYED = re.compile(r"^(\w+) \{.*\} -> ", re.MULTILINE)


def write(text):
    return call("type_text", text=text)


def fill(place, text):
    return call("fill_field", x=place[0], y=place[1], text=text)


def press(*keys):
    return call("press_keys", keys=list(keys))


def plan(route, kind, ref, value):
    is_sheet = kind == "Calc"
    first, second = _CELLS if is_sheet else (REFERENCE, VALUE)
    save = press("ctrl", "s") if is_sheet else click(*SAVE)
    if route == "fill_field":
        return [fill(first, ref), fill(second, value), save]
    if route == "keys":
        has_no_enter = re.search("Calc|select|text area|picker|inside", kind)  # it sends nothing
        text = f"{ref}\t{value}"
        return [click(*first), *([write(text), save] if has_no_enter else [write(f"{text}\n")])]
    picks = [press("enter")] if "select" in kind else []
    return [click(*first), write(ref), click(*second), write(value), *picks, save]


def careless(request):
    """It counts the steps so far, and takes the next. After a replay, it saves unless that has."""
    steps = plan(*_TASK.match(request.texts[0]).groups())
    if replayed := _REPLAYED.findall(request.words):
        steps = steps[-1:] if replayed[-1] == "fill_field" else []
    taken = len(request.calls)
    return steps[taken] if taken < len(steps) else done()
