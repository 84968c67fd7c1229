"""The office's data, and the tasks that enter it."""

import random
import re
from datetime import date, timedelta

USER, PASSWORD = "clerk", "ledger-7741-quay"
LARGEST_AMOUNT = 50_000
LONGEST_NOTE = 30
CURRENCIES = "Euro", "Franc", "Pound", "Yen"
PAYMENTS = "Card", "Cash", "Transfer"
# A search lists them in this order, so some come after a near twin.
CUSTOMERS = (
    "Harbour Supplies Ltd",
    "Harbour Supplies",
    "Alder Mills",
    "Alden Mills",
    "Northgate Tools 2",
    "Northgate Tools",
    "Copper Kettle Foods",
    "Juniper Freight",
    "Quarry Lane Print",
    "Westmoor Glass Co",
)
_GOODS = "Pallets", "Toner", "Shelving", "Coffee", "Cables", "Repairs"

SIGN_IN = f"Sign in as {USER} with the password " + '"{{secret.PASSWORD}}". '
_ENTRY = 'number "{{number}}", amount "{{amount}}", date "{{date}}", note "{{note}}"'
_CHOICES = 'customer "{{customer}}", currency "{{currency}}", payment "{{payment}}"'
INVOICE_TASK = f"{SIGN_IN}Add an invoice: {_ENTRY}, {_CHOICES}."
RECEIPT_TASK = f"{SIGN_IN}Add a receipt: {_ENTRY}."
ORDER_TASK = (
    SIGN_IN + 'Add an order: number "{{number}}", date "{{date}}", customer "{{customer}}", '
    'note "{{note}}".{{#lines}}\n- {{quantity}} of <{{item}}> at {{price}}{{/lines}}'
)
APPROVAL_TASK = SIGN_IN + 'Approve the order with the number "{{number}}".'
WORKBOOK_TASK = f"Enter in the second row of the workbook, and save it: {_ENTRY}, {_CHOICES}."
WORKBOOK_COLUMNS = {
    "number": 12,
    "amount": 10,
    "date": 12,
    "note": 24,
    "customer": 22,
    "currency": 10,
    "payment": 10,
}
"""With their widths."""
REVIEW_RULE = " Tick Reviewed if the amount is above {}."
"""To format, and add to `INVOICE_TASK`."""


def entry(index):
    """The values of a receipt. Doubled digits show up a lost key."""
    draw = random.Random(index)
    return {
        "number": f"INV-{11000 + index}",
        "amount": f"{draw.randint(1, 44)}{draw.randint(1, 9) * 11}.{draw.randint(1, 9) * 11}",
        "date": str(date(2026, 1, 1) + timedelta(draw.randrange(365))),
        "note": f"{draw.choice(_GOODS)} for order {draw.randint(100, 999)}",
    }


def invoice(index):
    draw = random.Random(f"choices {index}")
    choices = {"customer": CUSTOMERS, "currency": CURRENCIES, "payment": PAYMENTS}
    return entry(index) | {name: draw.choice(among) for name, among in choices.items()}


def order(index, lines=None):
    draw, head = random.Random(f"lines {index}"), invoice(index)
    count = lines or draw.randint(1, 12)
    items = (
        f"{draw.choice(_GOODS)} {draw.randint(10, 99)}{'abcdefghijklmn'[n]}" for n in range(count)
    )
    prices = (f"{draw.randint(1, 900)}.{draw.randint(1, 9) * 11}" for _ in range(count))
    return {name: head[name] for name in ("number", "date", "customer", "note")} | {
        "lines": [
            {"item": item, "quantity": str(draw.randint(1, 40)), "price": price}
            for item, price in zip(items, prices, strict=True)
        ]
    }


def asked_for(task):
    """The values that a task's words ask for, by field."""
    values = dict(re.findall(r'(\w+) "([^"]*)"', task))
    if lines := re.findall(r"- (\S+) of <(.*)> at (\S+)", task):
        values["lines"] = [{"item": i, "quantity": q, "price": p} for q, i, p in lines]
    elif "customer" in values:
        rule = re.search(REVIEW_RULE.format(r"(\d+)"), task)
        values["reviewed"] = bool(rule) and float(values["amount"]) > int(rule[1])
    return values
