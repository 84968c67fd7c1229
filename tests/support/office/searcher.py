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
        if not self._find("loaded"):
            return []
        if self._find("username") and self._find("password"):
            return self._sign_in()
        request = self.view.request
        listing = re.search(r"listed at (\S+)", request.texts[0])[1]
        search, told = f"{listing}?q={self.wanted['number']}", request.results[-1:]
        if re.findall(r"Address: (\S+)", request.words)[-1:] != [search]:
            return [press("ctrl", "l"), write(f"{search}\n")]
        if count := told and re.search(r"(\d+) receipts?\b", told[0]):
            return [call("done", summary="Counted.", output=f'{{"found": {count[1]}}}')]
        return [call("read_text")]
