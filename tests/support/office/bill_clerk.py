"""A scripted model that enters a bill in the admin site, and attaches its scan."""

from tests.support.office.clerk import WAIT, press, write
from tests.support.office.web_clerk import Page, WebClerk

_OPENS_CHOOSER = "\t "  # from the note


class BillClerk(WebClerk):
    def plan(self, view):
        landmarks = self.landmarks | {"note": self.landmarks["optional note"]}
        return _BillPage(view, landmarks, self.font).plan()


class _BillPage(Page):
    def plan(self):
        request = self.view.request
        told = zip(request.calls, request.results, strict=False)
        done = [given for (tool, given), result in told if tool != "wait" and "Done" in result]
        if done[-1:] != [{"text": _OPENS_CHOOSER}]:
            return super().plan()
        # Once it covers the form, it shows the job's folder, with its one file selected.
        return [WAIT if self._find("no scan") else press("alt", "o")]

    def _save(self):
        if self._find("no scan"):
            return [*self._go_to("note"), write(_OPENS_CHOOSER)]
        return [self.view.click("save", self._find("save")["itself"])]
