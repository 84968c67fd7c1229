"""A policy for each kind of MiniWoB++ page: a generator that reads the DOM and yields calls."""

import re
from dataclasses import dataclass

from deskq_schemas.actions import GRID
from tests.support.model.script import call, click


@dataclass
class Element:
    """Lengths are in screen pixels. `above` and `below` are how far it can still scroll."""

    tag: str
    id: str
    text: str
    left: float
    top: float
    width: float
    height: float
    above: float
    below: float
    screen: list[int]

    @property
    def middle(self):
        return self.top + self.height / 2

    def point(self, across=0.5, down=0.5):
        """On the grid, from fractions of the element's own size."""
        x, y = self.left + across * self.width, self.top + down * self.height
        return round(x / self.screen[0] * GRID), round(y / self.screen[1] * GRID)


class Page:
    """Each look-up reads the page as it is now."""

    def __init__(self, read):
        self._read = read
        self.reward = None
        """The page's raw reward at the latest look, if the episode was over by then."""

    def look(self):
        report = self._read()
        self.reward = report["reward"]
        return [Element(**each, screen=report["screen"]) for each in report["elements"]]

    def all(self, **wanted):
        return [each for each in self.look() if wanted.items() <= vars(each).items()]

    def find(self, **wanted):
        if not (found := self.all(**wanted)):
            raise LookupError(f"no element has {wanted}")
        return found[0]

    def query(self, pattern):
        """The pattern's groups in the task's wording."""
        text = self.find(id="query").text
        if not (match := re.search(pattern, text)):
            raise LookupError(f"{pattern} is not in {text!r}")
        return match.groups()

    def click(self, **wanted):
        return click(*self.find(**wanted).point())

    def submit(self):
        return self.click(tag="button")


def play(policy, page):
    yield page.click(id="sync-task-cover")
    yield from policy(page)
    page.look()


def press(*keys):
    return call("press_keys", keys=keys)


def scroll(element, direction, amount):
    x, y = element.point()
    return call("scroll", x=x, y=y, direction=direction, amount=amount)


def drag(start, end):
    return call("drag", start_x=start[0], start_y=start[1], end_x=end[0], end_y=end[1])


def click_button(page):
    (text,) = page.query('"(.+)"')
    yield page.click(tag="button", text=text)


def click_checkboxes(page):
    (names,) = page.query("Select (.+) and click")
    for label in page.all(tag="label"):
        if label.text in names.split(", "):
            yield click(*label.point())
    yield page.submit()


def enter_text(page):
    (text,) = page.query('"(.+)"')
    yield page.click(id="tt")
    yield call("type_text", text=text)
    yield page.submit()


def login_user(page):
    user, password = page.query('"(.+)" and the password "(.+)"')
    yield page.click(id="username")
    yield call("type_text", text=user)
    yield press("tab")
    yield call("type_text", text=password)
    yield page.submit()


def choose_list(page):
    """The open list is a window of its own, with no rectangles in the DOM, so keys choose."""
    (name,) = page.query("Select (.+) from the list")
    yield page.click(tag="select")
    for option in page.all(tag="option"):
        if option.text == name:
            break
        yield press("down")
    yield press("enter")
    yield page.submit()


def click_scroll_list(page):
    (names,) = page.query("Select (.+) from the scroll list")
    box = page.find(tag="select")
    listed = [option.text for option in page.all(tag="option")]
    for name in sorted(names.split(", "), key=listed.index):
        while (option := page.find(tag="option", text=name)).middle > box.top + box.height - 4:
            yield scroll(box, "down", 1)
        x, y = option.point()
        yield call("click_with", x=x, y=y, button="left", modifiers=["ctrl"], count=1)
    yield page.submit()


def scroll_text(page):
    (end,) = page.query("to the (top|bottom)")
    direction, room = ("up", "above") if end == "top" else ("down", "below")
    while getattr(area := page.find(tag="textarea"), room) > 1:
        yield scroll(area, direction, 3)
    yield page.submit()


def drag_box(page):
    yield drag(page.find(id="draggableSmall").point(), page.find(id="draggableLarge").point())
    yield page.submit()


def drag_items(page):
    name, where = page.query(r"Drag (.+?) (?:to the )?(top|bottom|up|down|\d)(?:\.| by|\w\w pos)")
    items = page.all(tag="li")
    start = [item.text for item in items].index(name)
    named = {"top": 0, "bottom": len(items) - 1, "up": start - 1, "down": start + 1}
    end = named[where] if where in named else int(where) - 1
    yield drag(items[start].point(), items[end].point(down=0.75 if end > start else 0.25))


def highlight_text(page):
    text = page.find(id="randomText")
    yield drag(text.point(across=0.005, down=4 / text.height), text.point(across=0.995, down=0.9))
    yield page.submit()


def copy_paste(page):
    yield page.click(id="to-copy")
    yield press("ctrl", "a")
    yield press("ctrl", "c")
    yield page.click(id="answer-input")
    yield press("ctrl", "v")
    yield page.submit()


POLICIES = {
    "click-button": click_button,
    "click-checkboxes": click_checkboxes,
    "enter-text": enter_text,
    "login-user": login_user,
    "choose-list": choose_list,
    "click-scroll-list": click_scroll_list,
    "scroll-text-2": scroll_text,
    "drag-box": drag_box,
    "drag-items": drag_items,
    "highlight-text": highlight_text,
    "copy-paste": copy_paste,
}
