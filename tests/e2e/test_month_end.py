"""A month end as a bookkeeper does it, from a workbook into Django's admin site and back."""

import csv
import json
import subprocess
from datetime import datetime

import openpyxl
import pytest

from tests.support.office import rows
from tests.support.office.admin_site import AdminSite
from tests.support.office.bill_clerk import BillClerk

TEMPLATE = (
    f"Sign in as {rows.USER} with the password "
    + '"{{secret.PASSWORD}}". Add a bill with its PDF: '
    'number "{{Invoice No.}}", amount "{{Amount}}", date "{{Date}}", note "{{Notes}}".'
)
FIRST = [420, 23.7881, datetime(2026, 12, 2, 13, 5), "=1+1", "open"]
SHEET = [
    ["December 2026"],
    [],
    ["Invoice No.", "Amount", "Date", "Notes", "Status"],
    FIRST,
    [421, 100 / 3, datetime(2026, 12, 9), None, "open"],
    FIRST,
    [422, "12,5O", datetime(2026, 12, 30), "00420", "late"],
    ["Total", 80.91],
]


def save(path, lines):
    book = openpyxl.Workbook()
    for line in lines:
        book.active.append(line)
    for number, amount, date, note, _ in book.active.iter_rows(min_row=4):
        number.number_format, amount.number_format = '"INV-"00000', '#,##0.00 "€"'
        date.number_format, note.data_type = "dd/mm/yyyy", "s" if note.value else "n"
    book.save(path)


def as_libreoffice_reads(path):
    profile = f"-env:UserInstallation={(path.parent / 'profile').as_uri()}"
    convert = ["--convert-to", "csv:Text - txt - csv (StarCalc):44,34,76", "--outdir", path.parent]
    subprocess.run(["soffice", profile, "--headless", *convert, path], check=True, timeout=120)
    return list(csv.DictReader(path.with_suffix(".csv").read_text().splitlines()))


@pytest.mark.timeout(480)
def test_a_file_is_fixed_and_run_again_and_each_bill_is_stored_once_with_its_pdf(fleet):
    site, folder = fleet.own(AdminSite(fleet.folder / "site")), fleet.folder
    fleet.model.default = BillClerk(folder / "calibration")
    worker = fleet.worker(DESKQ_ACTIONS_PER_TURN=16)
    save(folder / "december.xlsx", SHEET)
    (folder / "scans").mkdir()
    scans = {f"INV-0042{n}": f"%PDF-1.4 bill {n}".encode() for n in range(3)}
    for number in list(scans)[:2]:
        (folder / "scans" / f"{number}.pdf").write_bytes(scans[number])

    def submit(*more):
        return fleet.cli(
            *("submit", "--file", "december.xlsx", "--template", TEMPLATE, "--pool", worker.name),
            *("--key", "bill-{{Invoice No.}}", "--attach", "scans/{{Invoice No.}}.pdf"),
            *("--launch", site.url + "site/bill/add/?date={{Date}}", "--secret", "PASSWORD"),
            *("--max-steps", 40, *more),
            PASSWORD=rows.PASSWORD,
        )

    errors = submit("--dry-run").stderr
    assert "row 5: 'Notes' is empty" in errors
    assert "row 6: has the same key as row 4" in errors
    assert "row 7: there is no file scans/INV-00422.pdf" in errors
    assert "What looks like a total: row 8" in errors
    assert "23.7881 and shows as 23.79" in errors

    (folder / "scans/INV-00422.pdf").write_bytes(scans["INV-00422"])
    tidy = "--optional", "Notes", "--skip", "totals", "--skip", "duplicates", "--keep", "rounded"
    dry_run = submit(*tidy, "--dry-run")
    assert (dry_run.returncode, len(dry_run.stdout.splitlines())) == (0, 3)

    first_run = submit(*tidy, "--wait")
    assert first_run.returncode == 1
    assert "Row 7 is failed. gave_up: The form does not take a value." in first_run.stderr
    assert len(site.bills()) == 2, first_run.stderr

    fixed = [line.copy() for line in SHEET]
    fixed[6][1], fixed[4][3] = 12.5, "changed since"
    save(folder / "december.xlsx", fixed)
    cautious = submit(*tidy, "--wait")
    assert (cautious.returncode, len(site.bills())) == (1, 2)
    assert "`deskq resolve`" in cautious.stderr

    (doubted,) = json.loads(fleet.cli("jobs", "--effect", "in_doubt", "--json").stdout)["items"]
    assert fleet.cli("resolve", doubted["id"], "--not-done").returncode == 0
    second_run = submit(*tidy, "--wait", "--json")
    batch = json.loads(second_run.stdout)
    assert (batch["total"], batch["already"], batch["changed_rows"]) == (1, 2, [5])
    assert second_run.returncode == 0, second_run.stderr
    assert [tuple(bill.values()) for bill in site.bills()] == [
        ("INV-00420", "23.79", "2026-12-02", "=1+1", scans["INV-00420"]),
        ("INV-00421", "33.33", "2026-12-09", "", scans["INV-00421"]),
        ("INV-00422", "12.50", "2026-12-30", "00420", scans["INV-00422"]),
    ]

    assert fleet.cli("results", batch["id"], "--output", "results.xlsx").returncode == 0
    results = as_libreoffice_reads(folder / "results.xlsx")
    shown = "Invoice No.", "Amount", "Notes", "Status", "row", "status"
    assert [tuple(map(line.get, shown)) for line in results] == [
        ("INV-00420", "23.79", "=1+1", "open", "4", "completed"),
        ("INV-00421", "33.33", "", "open", "5", "completed"),
        ("INV-00422", "12.50", "00420", "late", "7", "completed"),
    ]
    assert "the change was not entered" in results[1]["reason"]
