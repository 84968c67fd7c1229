"""Each kind of row: its task, its application, its scripted model, and what was stored."""

import io
import shlex

import openpyxl

from tests.support.fleet import BROWSER
from tests.support.office import rows
from tests.support.office.admin_site import AdminSite
from tests.support.office.order_clerk import OrderClerk
from tests.support.office.sheet_clerk import SheetClerk
from tests.support.office.web_clerk import WebClerk


class Application:
    """It becomes the fleet's model for every task that has no script."""

    def __init__(self, fleet, clerk):
        self.fleet, self.clerk = fleet, clerk
        fleet.model.default = clerk

    def submit(self, values, template=None, **fields):
        """A template batch, with a job for each row of `values`."""
        fields = (
            {"max_steps": 60, "pause_after_failures": None, "again": True}
            | self.job_fields()
            | fields
        )
        template = template or self.template
        return self.fleet.client.submit_batch(template=template, rows=values, **fields)

    def verdict(self, task, entries):
        """What became of a task's row among `entries`: right, wrong, missing or repeated."""
        wanted = rows.asked_for(task)
        wanted.pop("password", None)
        found = [entry for entry in entries if entry["number"] == wanted["number"]]
        if len(found) == 1:
            return "right" if found == [wanted] else "wrong"
        return "repeated" if found else "missing"


class _OnAdminSite(Application):
    clerk_kind = WebClerk

    def __init__(self, fleet, thinking=0):
        self.site = fleet.own(AdminSite(fleet.folder / fleet.unique("site")))
        super().__init__(
            fleet, self.clerk_kind(fleet.folder / fleet.unique("calibration"), thinking)
        )

    def job_fields(self):
        return {"launch": [self.site.url], "secrets": {"PASSWORD": rows.PASSWORD}}

    def clear(self):
        self.site.clear()

    def start_on(self, display):
        """Without deskq."""
        display.start(*shlex.split(BROWSER), self.site.url)


class Invoices(_OnAdminSite):
    template, row = rows.INVOICE_TASK, staticmethod(rows.invoice)

    def stored(self, _job_or_display=None):
        return self.site.invoices()


class Receipts(_OnAdminSite):
    template, row = rows.RECEIPT_TASK, staticmethod(rows.entry)

    def stored(self, _job_or_display=None):
        return self.site.receipts()


class Orders(_OnAdminSite):
    template, row, clerk_kind = rows.ORDER_TASK, staticmethod(rows.order), OrderClerk
    OUTPUT = {"type": "object", "properties": {"id": {"type": "string"}}, "required": ["id"]}

    def __init__(self, fleet, thinking=0):
        super().__init__(fleet, thinking)
        self.clerk.fills = True

    def job_fields(self):
        own = {"launch": [f"{self.site.url}site/order/add/"], "output_schema": self.OUTPUT}
        return super().job_fields() | own | {"max_steps": 150}

    def stored(self, _job_or_display=None):
        orders = self.site.orders().values()
        return [{name: each[name] for name in each if name != "approved"} for each in orders]


class Workbooks(Application):
    """Each row goes into a copy of one workbook."""

    template, row = rows.WORKBOOK_TASK, staticmethod(rows.invoice)
    HEADINGS = tuple(name.title() for name in rows.WORKBOOK_COLUMNS)

    def __init__(self, fleet, thinking=0):
        super().__init__(fleet, SheetClerk(thinking))
        book = openpyxl.Workbook()
        book.active.append(self.HEADINGS)
        for letter, width in zip("ABCDEFG", rows.WORKBOOK_COLUMNS.values(), strict=True):
            book.active.column_dimensions[letter].width = width
        book.save(file := io.BytesIO())
        self._empty = file.getvalue()

    def job_fields(self):
        files = {"book.xlsx": self.fleet.client.upload(self._empty)}
        return {"launch": ["spreadsheet"], "files": files, "collect": ["book.xlsx"]}

    def clear(self):
        pass

    def start_on(self, display):
        (display.folder / "book.xlsx").write_bytes(self._empty)
        display.launch("spreadsheet", display.folder / "book.xlsx")

    def stored(self, job_or_display):
        if folder := getattr(job_or_display, "folder", None):
            content = (folder / "book.xlsx").read_bytes()
        else:
            content = self.fleet.client.download(job_or_display, "book.xlsx")
        first, *lines = openpyxl.load_workbook(io.BytesIO(content)).active.values
        # Anything that was typed into another cell makes the row wrong.
        strays = {} if first == self.HEADINGS and len(lines) <= 1 else {"strays": [first, *lines]}
        cells = (zip(rows.WORKBOOK_COLUMNS, map(_as_shown, line), strict=False) for line in lines)
        return [dict(each, reviewed=False, **strays) for each in cells]


def _as_shown(value):
    return str(value).removesuffix(" 00:00:00")
