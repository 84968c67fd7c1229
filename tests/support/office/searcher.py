"""A scripted model that also counts receipts in the admin site, by reading its search results."""

import re

from tests.support.model.script import call
from tests.support.office.clerk import press, write
from tests.support.office.web_clerk import Page, WebClerk


class SearchingClerk(WebClerk):
    def plan(self, view):
        kind = _SearchPage if "Count the receipts" in view.request.texts[0] else Page
        return kind(view, self.landmarks, self.font).plan()


class _SearchPage(Page):
    def plan(self):
        request = self.view.request
        listing = re.search(r"listed at (\S+)", request.texts[0])[1]
        search = f"{listing}?q={self.wanted['number']}"
        has_searched = re.findall(r"Address: (\S+)", request.words)[-1:] == [search]
        if not has_searched and re.findall(r'Focus: \w+ "(\w+)', request.words)[-1:] == ["Address"]:
            return [press("enter")]
        if not self._find("loaded"):
            return []
        if self._find("username") and self._find("password"):
            return self._sign_in()
        if not has_searched:
            return [press("ctrl", "l"), write(search)]
        if count := re.search(r"(\d+) receipts?\b", "".join(request.results[-1:])):
            return [call("done", summary="Counted.", output=f'{{"found": {count[1]}}}')]
        return [call("read_text")]
