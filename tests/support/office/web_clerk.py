"""A scripted model that enters invoices and receipts in the admin site."""

from tests.support.office import rows
from tests.support.office.calibration import calibrate
from tests.support.office.clerk import WAIT, Clerk, press, write
from tests.support.office.sight import Box

# The plain loop's browser offers to save the password, and may cover a field from here on.
_READABLE_WIDTH = 220
_ARROWS_WIDTH = 18
_OPTION_HEIGHT = 24
_TEXT_FIELDS = "number", "amount", "date", "note"
_TYPED_FIELDS = *_TEXT_FIELDS, "currency"
_TAB_LEADS = {"username": "password", "number": "amount", "amount": "date", "note": "currency"}


class WebClerk(Clerk):
    def __init__(self, folder, thinking=0):
        super().__init__(thinking)
        self.landmarks, self.font = calibrate(folder)

    def plan(self, view):
        return Page(view, self.landmarks, self.font).plan()


class Page:
    def __init__(self, view, landmarks, font):
        self.view, self.screen, self.wanted = view, view.screen, view.wanted
        self.landmarks, self.font = landmarks, font
        self.form = "invoice" if "customer" in self.wanted else "receipt"
        self._found = {}
        self.focus = None
        """The field that has it, once the actions planned so far are done."""

    def plan(self):
        if not self._find("loaded"):
            return
        if dialog := self._find("dialog"):
            yield self.view.click("dismiss", dialog["dismiss"])
        elif self._find("saved"):
            yield self.view.end(f"Saved {self.form} {self.wanted['number']}.")
        elif self._find("rejected") or self._find("refused"):
            yield self.view.end("The site rejected what I entered.", success=False)
        elif self.view.has_failed_to_fill():
            yield self.view.end("The form does not take a value.", success=False)
        elif self._find("username") and self._find("password"):
            yield from self._sign_in()
        elif self._find("home") and (link := self._find(f"{self.form}s")):
            yield self.view.click("add", link["add"])
        elif all(map(self._find, self.wanted.keys() - {"password"})):
            yield from self._work_on_form()

    def _sign_in(self):
        if self.view.fills:
            for name, text in ("username", rows.USER), ("password", self.wanted["password"]):
                if self._says(self._field(name), ""):
                    yield self.view.fill(name, self._field(name), text)
            yield self.view.click("sign in", self._find("password")["button"])
            return
        self._note_focus("username", "password")
        if not self._says(self._field("username"), rows.USER):
            yield from self._fill("username", rows.USER, tab_to="password")
        route = self.view.route("sign in", "key", "in text", "click")
        if self._says(self._field("password"), ""):
            if route == "in text":
                yield from self._fill("password", self.wanted["password"] + "\n")
                return
            yield from self._fill("password", self.wanted["password"])
        if route != "click" and self.focus == "password":
            yield press("enter")
        else:
            yield self.view.click("sign in", self._find("password")["button"])

    def _work_on_form(self):
        if self.form == "invoice" and (open_list := self._search() or self._options()):
            return open_list
        self._note_focus(*(name for name in _TYPED_FIELDS if name in self.wanted))
        wrong = [name for name in self.wanted if name != "password" and not self._is_right(name)]
        for name in set(wrong) & set(_TEXT_FIELDS):
            is_empty = self._says(self._field(name), "")
            if not is_empty and self.view.times_typed(self.wanted[name]) > 1:
                return [self.view.end(f"The form does not take the {name}.", success=False)]
        # A form is saved only after it has been seen filled.
        return self._fill_form(wrong) if wrong else self._save()

    def _fill_form(self, wrong):
        if self.view.fills:
            for name in filter(wrong.__contains__, (*_TYPED_FIELDS, "customer")):
                yield self.view.fill(name, self._field(name), self.wanted[name])
            wrong = set(wrong) & {"payment", "reviewed"}
        for name in filter(wrong.__contains__, _TEXT_FIELDS):
            following = _TAB_LEADS.get(name)
            yield from self._fill(name, self.wanted[name], following in wrong and following)
        if "currency" in wrong:
            yield from self._go_to("currency")
            if self.focus != "currency":  # it was clicked, and its options have yet to be seen
                return
            yield write(self.wanted["currency"])
        if "payment" in wrong:
            yield self.view.click("payment", self._find("payment")[self.wanted["payment"]])
        if "reviewed" in wrong:
            yield self.view.click("reviewed", self._field("reviewed"))
        if "customer" in wrong:  # last, as its results cover the fields below
            yield self.view.click("customer", self._field("customer"))
            yield write(self.wanted["customer"])

    def _save(self):
        button = self._find("save")
        if button and (
            self.view.fills
            or self.focus not in _TEXT_FIELDS
            or self.view.route("save", True, False)
        ):
            yield self.view.click("save", button["itself"])
            return
        if self.focus not in _TEXT_FIELDS:
            yield from self._go_to("number")
        yield press("enter")

    def _search(self):
        """What to do in the search box, if it is open."""
        parts, name = self._find("customer"), self.wanted["customer"]
        box = parts["search"].left(_READABLE_WIDTH)
        top = Box(box.x + 10, box.y - 1, 100, 3)
        if self.screen.crop(top).min(axis=0).max() > 50:  # it has a black ring
            return None
        if not self._says(box, name):
            return self._type_over(box, name)
        results = self.screen.lines(parts["results"].inset(2).left(_READABLE_WIDTH))
        if not results or self.font.says(results[0], "Searching…"):
            return [WAIT]
        match = next((line for line in results if self.font.says(line, name)), None)
        if not match:
            return [self.view.end(f"There is no customer named {name}.", success=False)]
        is_highlighted = self.screen.blue_share(match.box) > 0.5
        if is_highlighted and self.view.route("result", "key", "click") == "key":
            return [press("enter")]
        return [self.view.click("result", match.box)]

    def _options(self):
        """What to do among the options of the select, if they are shown."""
        select, name = self._field("currency"), self.wanted["currency"]
        height = _OPTION_HEIGHT * (len(rows.CURRENCIES) + 1)
        popup = Box(select.x, select.y + select.height, select.width, height)
        if not (self.screen.crop(popup.inset(4).moved(-5, 0).left(3)).min(axis=1) < 150).all():
            return None
        for line in self.screen.lines(popup.inset(3)):
            if self.font.says(line, name):
                return [self.view.click("option", line.box)]
        return [self.view.end(f"There is no currency named {name}.", success=False)]

    def _fill(self, name, text, tab_to=None):
        yield from self._go_to(name)
        if tab_to and self._route_to(tab_to) == "in text":
            text, self.focus = f"{text}\t", tab_to
        yield from self._type_over(self._field(name), text)

    def _type_over(self, box, text):
        is_selected = self.screen.blue_share(box.inset(4).left(20)) > 0.1
        is_in_the_way = not (is_selected or self._says(box, ""))
        return [press("ctrl", "a"), write(text)] if is_in_the_way else [write(text)]

    def _go_to(self, name):
        if self.focus == name:
            return
        if _TAB_LEADS.get(self.focus) == name and self._route_to(name) != "click":
            self.focus = name
            yield press("tab")
        else:
            self.focus = None if name == "currency" else name
            yield self.view.click(name, self._field(name))

    def _route_to(self, name):
        if name == "currency" and self.view.allows_several:  # a click would end the turn
            return self.view.route(name, "key", "in text")
        return self.view.route(name, "key", "in text", "click")

    def _is_right(self, name):
        wanted = self.wanted[name]
        if name == "payment":
            return self.screen.blue_share(self._find(name)[wanted].inset(3)) > 0.2
        box = self._field(name)
        if name == "reviewed":
            return (self.screen.blue_share(box.inset(3)) > 0.2) == wanted
        return self._says(box, wanted)

    def _note_focus(self, *names):
        focused = (name for name in names if self.screen.has_dark_edge(self._field(name)))
        self.focus = next(focused, None)

    def _says(self, box, text):
        lines = self.screen.lines(box.inset(4))
        return self.font.says(lines[0], text) if lines else not text

    def _field(self, name):
        box = self._find(name)["field"].left(_READABLE_WIDTH)
        return box.left(box.width - _ARROWS_WIDTH) if name in ("currency", "amount") else box

    def _find(self, name):
        if name not in self._found:
            self._found[name] = self.landmarks[name].on(self.screen)
        return self._found[name]
