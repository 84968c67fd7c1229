"""Django's admin site in a process of its own, and what it has stored."""

import json
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

from tests.support.processes import Process, clean_environment, free_port, is_listening, until


class AdminSite(Process):
    def __init__(self, folder):
        folder.mkdir()
        self.folder, port = folder, free_port()
        self.url = f"http://127.0.0.1:{port}/admin/"
        self.switch()
        command = [sys.executable, "-m", "tests.support.office.site", port]
        environment = clean_environment(PYTHONPATH=Path(__file__).parents[3])
        super().__init__(command, folder / "site.log", environment)
        until(lambda: is_listening(port), what=lambda: self.log)

    def switch(self, **switches):
        """From the next request on. Whatever is not named is switched off.

        delay            seconds more for each page and each search
        banner, dialog   on the form: True at once, or a field's name, once it is filled and left
        moved_button     Save changes places with the form's other buttons
        expired_session  once: the next save is lost, and leads to the sign-in page
        """
        draft = self.folder / "switches.draft"
        draft.write_text(json.dumps(switches))
        draft.replace(self.folder / "switches.json")

    def add_variant(self, name, html):
        """A page whose address has `?variant=` and this name ends with the HTML."""
        (self.folder / "variants").mkdir(exist_ok=True)
        (self.folder / "variants" / f"{name}.html").write_text(html)

    def add_customers(self, *names):
        with self._database() as database, database:
            database.executemany("INSERT INTO site_customer (name) VALUES (?)", zip(names))

    def plan_faults(self, faults):
        """By a receipt's number, what happens to its first save.

        seconds          for which it waits, before it is stored unless it `stores_first`
        signs_out        it is lost, and leads to the sign-in page
        stores_nothing   it is answered as usual, and is rolled back
        """
        (self.folder / "faults.json").write_text(json.dumps(faults))

    @property
    def struck(self):
        """The numbers whose faults have begun."""
        return {path.name for path in self.folder.glob("struck/*")}

    def invoices(self):
        columns = ", name AS customer, currency, payment, reviewed"
        return self._entries("site_invoice JOIN site_customer c ON c.id = customer_id", columns)

    def receipts(self):
        return self._entries("site_receipt")

    def orders(self):
        """By their ids, each with its lines."""
        heads = "SELECT o.id, number, date, name, note, approved FROM site_order o"
        lines = "SELECT order_id, item, quantity || '', printf('%.2f', price) FROM site_line"
        with self._database() as database:
            found = database.execute(f"{heads} JOIN site_customer c ON c.id = customer_id")
            names = "number", "date", "customer", "note", "approved"
            orders = {n: dict(zip(names, head, strict=True), lines=[]) for n, *head in found}
            for n, *line in database.execute(f"{lines} ORDER BY id"):
                orders[n]["lines"].append(
                    dict(zip(("item", "quantity", "price"), line, strict=True))
                )
        return orders

    def bills(self):
        """Each with the content of its scan."""
        bills = self._entries("site_bill", ", scan")
        return [b | {"scan": (self.folder / "media" / b["scan"]).read_bytes()} for b in bills]

    def clear(self):
        with self._database() as database, database:
            for table in (
                "site_invoice",
                "site_receipt",
                "site_line",
                "site_order",
                "django_admin_log",
            ):
                database.execute(f"DELETE FROM {table}")

    @property
    def sign_ins(self):
        path = self.folder / "sign-ins"
        return len(path.read_text()) if path.exists() else 0

    def expire_sessions(self):
        with self._database() as database, database:
            database.execute("DELETE FROM django_session")

    def _database(self):
        return closing(sqlite3.connect(self.folder / "site.sqlite3"))

    def _entries(self, table, more=""):
        query = f"SELECT number, printf('%.2f', amount) AS amount, date, note {more} FROM {table}"
        with self._database() as database:
            database.row_factory = sqlite3.Row
            return [dict(row) for row in database.execute(query)]
