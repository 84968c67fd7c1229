"""A person who teaches invoices at the dashboard, in a real browser."""

import csv
import re
import time
from urllib.parse import quote

from playwright.sync_api import expect

from tests.support import browser
from tests.support.office import rows
from tests.support.processes import until

_SCREEN = 1280, 800
_BARS_PIXELS = 87  # of the desktop's browser, above its page
_STILL_SECONDS = 2.5  # a busy machine can take a second or two to draw an answer


def teach_invoices(application, values, pool, most=2):
    """With `deskq teach` and as many rows as it asks for. Returns the batch once it has learned."""
    fleet, address = application.fleet, f"{application.site.url}site/invoice/add/"
    with (path := fleet.folder / "invoices.csv").open("w", newline="") as file:
        (writer := csv.DictWriter(file, values[0])).writeheader()
        writer.writerows(values)
    options = "--template", rows.INVOICE_TASK, "--launch", address, "--secret", "PASSWORD"
    told = fleet.cli("teach", "--file", path, *options, "--pool", pool, PASSWORD=rows.PASSWORD)
    assert told.returncode == 0, told.stderr
    with browser.chromium() as chromium:
        places, page = _places_on(chromium, address), chromium.new_page()
        page.goto(re.search(r"http\S+", told.stdout)[0])
        learned = page.get_by_role("heading", name="What deskq has learned")
        for number, row in enumerate(values[:most]):
            offered = page.get_by_role("button", name="Type number").filter(has_text=row["number"])
            expect(offered.or_(learned)).to_be_visible()
            if not learned.is_visible():
                _Teacher(page, application.site, places, types=number % 2).enter(row)
        expect(learned).to_be_visible()
    return next(fleet.client.batches())


def _places_on(chromium, address):
    """Where they see each control: on a copy of the page, in a window of the same size."""
    width, height = _SCREEN
    page = chromium.new_page(viewport={"width": width, "height": height - _BARS_PIXELS})
    page.goto(address)
    page.get_by_label("Username").fill(rows.USER)
    page.get_by_label("Password").fill(rows.PASSWORD)
    page.keyboard.press("Enter")
    controls = {name: page.locator(f"#id_{name}") for name in ("number", "amount", "date", "note")}
    controls |= {name: page.get_by_label(name, exact=True) for name in rows.PAYMENTS}
    controls |= {"customer": page.locator(".select2-selection"), "save": page.locator(".default")}
    boxes = {name: control.bounding_box() for name, control in reversed(controls.items())}
    page.close()
    return {name: (box["x"] + 7, box["y"] + 7 + _BARS_PIXELS) for name, box in boxes.items()}


class _Teacher:
    def __init__(self, page, site, places, types):
        """Unless they are one who `types`, they press the values that the page offers."""
        self.page, self.site, self.places, self.types = page, site, places, types
        self.desktop = page.get_by_role("img", name="The desktop, live")

    def enter(self, row):
        page, keyboard = self.page, self.page.keyboard
        browser.press(page, "Take over")
        expect(page.get_by_role("button", name="Type number")).to_be_enabled()
        expect(self.desktop).to_have_js_property("width", _SCREEN[0])
        page.get_by_label("The desktop's keyboard").focus()
        keyboard.type(rows.USER)
        keyboard.press("Tab")
        browser.press(page, "Type PASSWORD")
        self._and_watch(lambda: keyboard.press("Enter"))
        for name in ("number", "amount", "date", "note"):
            self._click(name)
            self._give(name, row)
        keyboard.press("Tab")
        self._and_watch(lambda: self._give("currency", row))
        self._click(row["payment"])
        self._search("autocomplete/?app_label", lambda: self._click("customer"))
        self._search(f"term={quote(row['customer'])}&", lambda: self._give("customer", row))
        self._and_watch(lambda: keyboard.press("Enter"))
        self._and_watch(lambda: self._click("save"))
        browser.press(page, "Hand back")

    def _give(self, name, row):
        if self.types:
            self.page.keyboard.type(row[name])
        else:
            browser.press(self.page, f"Type {name}")

    def _search(self, asked, act):
        """They wait for the results, as anybody would."""
        before = self.site.log.count(asked)

        def act_and_wait():
            act()
            until(lambda: self.page.wait_for_timeout(50) or self.site.log.count(asked) > before)

        self._and_watch(act_and_wait)

    def _click(self, name):
        scale, (x, y) = self.desktop.bounding_box()["width"] / _SCREEN[0], self.places[name]
        self.desktop.click(position={"x": x * scale, "y": y * scale})

    def _and_watch(self, act):
        """Until more than a caret has changed, and then for as long as anything does."""
        self.page.evaluate(_REMEMBER)
        act()
        changed_at = None

        def has_come_to_rest():
            nonlocal changed_at
            self.page.wait_for_timeout(100)
            if self.page.evaluate(_REMEMBER) > 150:
                changed_at = time.monotonic()
            return changed_at and time.monotonic() - changed_at > _STILL_SECONDS

        until(has_come_to_rest)


_REMEMBER = """() => {
  const canvas = document.querySelector(".desktop canvas"), before = window.seen ?? [];
  const now = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
  let changed = 0;
  for (let n = 1; n < now.length; n += 4) changed += Math.abs(now[n] - before[n]) > 40;
  window.seen = now;
  return changed;
}"""
