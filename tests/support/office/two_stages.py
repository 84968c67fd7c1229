"""Enters a workbook's orders in the admin site, and has a chained batch approve them."""

import datetime
import json

import openpyxl

from tests.support.office import rows

_HEAD = "number", "date", "customer", "note"


def save_with_merged_heads(orders, path):
    sheet = (book := openpyxl.Workbook()).active
    sheet.append([name.title() for name in (*_HEAD, "item", "quantity", "price")])
    for order in orders:
        first, head = sheet.max_row + 1, [order[name] for name in _HEAD]
        head[1] = datetime.date.fromisoformat(head[1])
        for line in order["lines"]:
            sheet.append([*head, line["item"], int(line["quantity"]), float(line["price"])])
            sheet.cell(sheet.max_row, 7).number_format = '#,##0.00 "€"'
        for letter in "ABCD":
            sheet.merge_cells(f"{letter}{first}:{letter}{sheet.max_row}")
    book.save(path)
    return path


def enter_and_approve(application, orders, pool, *options, seconds=120):
    """With the command line. The second stage is submitted while the first runs."""
    fleet, address = application.fleet, f"{application.site.url}site/order/"
    shared = "--secret", "PASSWORD", "--pool", pool, "--json", *options

    def submit(*arguments):
        result = fleet.cli("submit", *arguments, *shared, seconds=seconds, PASSWORD=rows.PASSWORD)
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)["id"]

    entering = submit(
        *("--file", save_with_merged_heads(orders, fleet.folder / "orders.xlsx")),
        *("--group-by", "Number", "--key", "order-{{Number}}", "--template", rows.ORDER_TASK),
        *("--launch", f"{address}add/", f"--field=output_schema={json.dumps(application.OUTPUT)}"),
    )
    return entering, submit(
        *("--from-batch", entering, "--template", rows.APPROVAL_TASK, "--wait"),
        *("--launch", address + "{{output.id}}/change/"),
    )
