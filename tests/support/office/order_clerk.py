"""A scripted model that enters orders with their lines in the admin site, and approves them."""

import json
import re

from tests.support.model.script import call
from tests.support.office.clerk import press
from tests.support.office.web_clerk import Page, WebClerk

_HEAD = "number", "date", "note", "customer"
_DOWN = call("scroll", x=800, y=600, direction="down", amount=5)


class OrderClerk(WebClerk):
    """It needs fill_field."""

    def plan(self, view):
        return list(_OrderPage(view, self.landmarks, self.font).plan())


class _OrderPage(Page):
    def plan(self):
        request = self.view.request
        if not self._find("loaded"):
            return
        if dialog := self._find("dialog"):
            yield self.view.click("dismiss", dialog["dismiss"])
        elif self._find("saved"):
            yield self._conclude(request)
        elif self._find("rejected") or self._find("refused") or self._has_failed(request):
            yield self.view.end("The site does not take it.", success=False)
        elif self._find("username") and self._find("password"):
            yield from self._sign_in()
        elif "lines" in self.wanted:
            yield from self._enter_head() or self._enter_lines()
        elif self._find("approved"):
            if self.screen.blue_share(self._field("approved").inset(3)) < 0.2:
                yield self.view.click("approved", self._field("approved"))
            else:
                yield press("enter")

    def _has_failed(self, request):
        return self.view.has_failed_to_fill() or "not as it was meant" in request.words

    def _conclude(self, request):
        if '"id"' not in request.words:
            return self.view.end("Saved.")
        if found := re.search(r"The order “\s*SO-(\d+)", "".join(request.results[-1:])):
            return call("done", summary="Saved.", output=json.dumps({"id": found[1]}))
        return call("read_text")

    def _enter_head(self):
        """Until it has been scrolled away."""
        wrong = [name for name in _HEAD if self._find(name) and not self._is_right(name)]
        is_whole = all(map(self._find, _HEAD)) and self._field("number").y > 150
        return is_whole and [self.view.fill(n, self._field(n), self.wanted[n]) for n in wrong]

    def _enter_lines(self):
        if not ((link := self._find("add line")) and (save := self._find("save"))):
            return [_DOWN]
        add, lines, last = (
            self.view.click("add", link["itself"]),
            self.wanted["lines"],
            self._find("last line"),
        )
        if not self.screen.has_edge(last["item"]):
            return [add]
        if not self._says(last["item"].left(150), ""):
            number = self._which_line(last["item"])
            if empty := [n for n in ("quantity", "price") if self._says(last[n].left(40), "")]:
                return [self.view.fill(n, last[n].left(40), lines[number][n]) for n in empty]
            return [add if lines[number + 1 :] else self.view.click("save", save["itself"])]
        number = self._which_line(last["above"]) + 1 if self.screen.has_edge(last["above"]) else 0
        fills = [self.view.fill(n, last[n].left(40), text) for n, text in lines[number].items()]
        return [*fills, *[add] * bool(lines[number + 1 :])]

    def _which_line(self, box):
        lines = enumerate(self.wanted["lines"])
        return next(n for n, line in lines if self._says(box.left(150), line["item"]))
