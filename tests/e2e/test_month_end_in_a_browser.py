"""A month end with no command line. Judged by the database of Django's admin site."""

import csv
import re
import zipfile

import pytest
from playwright.sync_api import expect

from tests.support.browser import button, fill, press
from tests.support.fleet import Fleet
from tests.support.office import rows
from tests.support.office.applications import Orders
from tests.support.office.two_stages import save_with_merged_heads
from tests.support.processes import until


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    with Fleet(tmp_path_factory.mktemp("fleet"), api_settings={"DESKQ_LEASE_SECONDS": 5}) as fleet:
        yield fleet


@pytest.fixture(scope="module", autouse=True)
def site(fleet):
    """Before the dashboard's browser, since its clerk drives one of its own at first."""
    return Orders(fleet).site


def export_by_line(site, path):
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["Order no.", "date", "customer", "item", "quantity", "price"])
        for order in site.orders().values():
            head = order["number"], order["date"], order["customer"]
            writer.writerows([*head, *line.values()] for line in order["lines"])
    return path


@pytest.mark.timeout(480)
def test_a_workbook_is_run_settled_reconciled_and_proven(fleet, site, open_as, tmp_path):
    orders = [rows.order(0, lines=2), rows.order(1, lines=1)]
    site.plan_faults({orders[0]["number"]: {"seconds": 3, "stores_first": True}})
    worker = fleet.worker(DESKQ_ACTIONS_PER_TURN=8)
    page = open_as("submit", "sheet")

    workbook = save_with_merged_heads(orders, tmp_path / "orders.xlsx")
    page.get_by_label("File", exact=True).set_input_files(workbook)
    page.get_by_label("One job for").select_option("Number")
    fill(page, {"Template": rows.ORDER_TASK, "The secret PASSWORD": rows.PASSWORD})
    fill(page, {"Key": "order-{{Number}}", "Open first": f"{site.url}site/order/add/"})
    fill(page, {"Pool": worker.name})
    press(page, "Start 2 records")
    until(lambda: page.wait_for_timeout(20) or site.struck, 200, lambda: worker.log)
    worker.kill()  # its Save has been stored, and has not been answered
    fleet.worker("--pool", worker.name, wait=False, DESKQ_ACTIONS_PER_TURN=8)

    page.get_by_role("link", name="Settle 1 row in doubt").click()
    expect(page.locator(".record")).to_contain_text(orders[0]["lines"][1]["item"])
    expect(page.get_by_alt_text(re.compile("Before step .*pressed Save"))).to_be_visible()
    expect(button(page, "It is there")).to_be_enabled()
    page.keyboard.press("y")
    expect(page.get_by_text("Nothing is in doubt")).to_be_visible()
    page.get_by_role("link", name="Back to the batch").click()

    page.get_by_role("link", name="Reconcile").click(timeout=200_000)
    export = export_by_line(site, tmp_path / "export.csv")
    page.get_by_label("The application's export").set_input_files(export)
    page.get_by_label("Number in the export").select_option("Order no.")
    press(page, "Reconcile")
    expect(page.get_by_text("All rows agree.")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download evidence").click()
    page.get_by_role("link", name="Back to the batch").click()

    account = page.get_by_role("navigation", name="Account").locator("b")
    expect(account).to_have_text(["2", "0", "0", "0"])
    assert list(site.orders().values()) == [order | {"approved": False} for order in orders]
    evidence = zipfile.ZipFile(download.value.path())
    pages = b"".join(evidence.read(name) for name in evidence.namelist() if name.endswith(".html"))
    assert all(each.encode() in pages for each in (page.key_name, orders[1]["number"]))
