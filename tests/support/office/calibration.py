"""Learns how the admin site looks in this machine's browser, on a copy of the site."""

import io
import shlex
from contextlib import ExitStack

import mss
from PIL import Image
from playwright.sync_api import sync_playwright

from tests.support.display import XServer
from tests.support.fleet import BROWSER
from tests.support.office import rows
from tests.support.office.admin_site import AdminSite
from tests.support.office.font import Font
from tests.support.office.sight import Box, Landmark, Screen
from tests.support.processes import free_port, is_listening, until

_RELOAD_BUTTON = Box(84, 52, 22, 22)


def calibrate(folder):
    """The site's landmarks by name, and its font."""
    folder.mkdir()
    with ExitStack() as stack:
        display, port = XServer(folder / "display", manager=True), free_port()
        stack.callback(display.stop)
        display.start(*shlex.split(BROWSER), f"--remote-debugging-port={port}", "about:blank")
        site = AdminSite(folder / "site")
        stack.callback(site.stop)
        until(lambda: is_listening(port))
        playwright = stack.enter_context(sync_playwright())
        browser = playwright.chromium.connect_over_cdp(f"http://127.0.0.1:{port}")
        context = browser.contexts[0]
        tour = _Tour(context.pages[0] if context.pages else context.wait_for_event("page"), site)
        tour.sign_in()
        tour.invoice_form()
        font = Font(tour.page)
        # While a page loads, a cross takes this button's place.
        tour.landmarks["loaded"] = _on_display(display, _RELOAD_BUTTON)
        tour.order_form()
        tour.bill_form()
        tour.receipt_form()
        return tour.landmarks, font


def _on_display(display, box):
    with mss.MSS(display=display.name) as capture:
        shot = capture.grab(capture.monitors[1])
    screen = Screen(Image.frombytes("RGB", shot.size, shot.bgra, "raw", "BGRX"))
    return Landmark([screen.crop(box)], {"itself": box._replace(x=0, y=0)})


class _Tour:
    def __init__(self, page, site):
        self.page, self.site, self.landmarks = page, site, {}

    def sign_in(self):
        self.page.goto(self.site.url)
        self._look()
        for field in ("username", "password"):
            self._learn(field, f"[for=id_{field}]", field=f"#id_{field}", button="[type=submit]")
        self._submit(username=rows.USER, password="wrong")
        self._learn("refused", ".errornote")
        self._submit(password=rows.PASSWORD)
        self._learn("home", "#content h1")
        for form in ("invoice", "receipt"):
            self._learn(f"{form}s", f".model-{form} th a", add=f".model-{form} .addlink")

    def invoice_form(self):
        self._open("invoice")
        for field in ("number", "amount", "date", "note", "currency"):
            self._learn(field, f"[for=id_{field}]", field=f"#id_{field}")
        radios = {name: f"[name=payment][value={name}]" for name in rows.PAYMENTS}
        self._learn("payment", ".field-payment :is(legend, label)", **radios)
        self._learn("reviewed", "[for=id_reviewed]", field="#id_reviewed")
        self._learn("save", "[name=_save]", inset=8)
        self.page.click(".select2-selection")
        self.page.wait_for_selector(".select2-results__option--highlighted")
        search = {"search": ".select2-search__field", "results": ".select2-results"}
        self._learn("customer", "[for=id_customer]", field=".select2-selection", **search)

    def order_form(self):
        self._open("order")
        self._learn("approved", "[for=id_approved]", field="#id_approved")
        fields = {name: f"#id_line_set-1-{name}" for name in ("item", "quantity", "price")}
        for count in range(4):  # its row is striped
            for point in ((0, 0), self._box(".add-row a").centre):
                self.page.mouse.move(*point)
                self.page.wait_for_timeout(250)  # its colour fades
                self._look()
                self._learn("add line", ".add-row a")
                if count == 2:
                    self._learn("last line", ".add-row a", above="#id_line_set-0-item", **fields)
            self.page.click(".add-row a")
        self.landmarks["last line"].looks[:] = self.landmarks["add line"].looks

    def bill_form(self):
        self._open("bill")
        self._learn("optional note", "[for=id_note]", field="#id_note")
        self._learn("scan", "[for=id_scan]", field="#id_scan")
        words = self._box("#id_scan").inset(2).moved(100, 0).left(90)  # "No file chosen"
        self.landmarks["no scan"] = Landmark([self.screen.crop(words)], {"itself": words})

    def receipt_form(self):
        self.site.switch(moved_button=True, dialog=True)
        self._open("receipt")
        self._learn("dialog", "dialog p", dismiss="dialog button")
        self.page.keyboard.press("Escape")
        self._look()
        self._learn("save", "[name=_save]", inset=8)
        self.site.switch()
        self._submit(**rows.entry(0) | {"amount": str(rows.LARGEST_AMOUNT + 1)})
        self._learn("rejected", ".errornote")
        self._submit(amount="1")
        self._learn("saved", ".messagelist .success", width=60)

    def _open(self, form):
        self.page.goto(f"{self.site.url}site/{form}/add/")
        self._look()

    def _submit(self, **values):
        for field, value in values.items():
            self.page.fill(f"#id_{field}", value)
        with self.page.expect_navigation():
            self.page.keyboard.press("Enter")
        self._look()

    def _look(self):
        self.screen = Screen(Image.open(io.BytesIO(self.page.screenshot())))

    def _learn(self, name, selector, inset=1, width=150, **parts):
        """Another look of a landmark that is known already is added to it."""
        whole = self._box(selector)
        # Only the text or icon, as the space round it may be a pixel taller elsewhere.
        lines = self.screen.lines(whole.inset(inset).left(width))
        box = max((line.box for line in lines), key=lambda box: box.height)
        boxes = {"itself": whole} | {part: self._box(where) for part, where in parts.items()}
        near = {part: each.moved(-box.x, -box.y) for part, each in boxes.items()}
        self.landmarks.setdefault(name, Landmark([], near)).looks.append(self.screen.crop(box))

    def _box(self, selector):
        box = self.page.locator(selector).first.bounding_box()
        return Box(**{name: round(value) for name, value in box.items()})
