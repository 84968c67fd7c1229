"""Files as people save them give the same tasks as a clean file, or a message."""

import datetime
import re

import openpyxl
import pytest

from deskq import DeskqError
from deskq.cli.attachments import attached
from deskq_schemas.job import Job
from deskq_schemas.template import render_address
from deskq_sheets.doubts import Doubt
from deskq_sheets.results import write_csv
from deskq_sheets.results_workbook import write_workbook
from deskq_sheets.tasks import Choices, read_tasks

pytestmark = pytest.mark.quick

TEMPLATE = "{{first name}}|{{account}}"
TASKS = ["Zoë, Jr.|00420", "Ibáñez|7"]


def tasks_in(tmp_path, content, name="a.csv", template=TEMPLATE, **options):
    path = tmp_path / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_tasks(path, template, **options).tasks


@pytest.mark.parametrize(
    "content",
    [
        'first name,account\n"Zoë, Jr.",00420\nIbáñez,7\n',
        '\ufefffirst name,account\r\n"Zoë, Jr.",00420\r\nIbáñez,7',
        'first name,account\r"Zoë, Jr.",00420\rIbáñez,7\r',
        "first name;account\nZoë, Jr.;00420\nIbáñez;7\n",
        "sep=;\nfirst name;account;\nZoë, Jr.;00420;\nIbáñez;7;\n",
        "first name\taccount\nZoë, Jr.\t00420\nIbáñez\t7\n",
        ' FIRST_NAME , Account \n"Zoë, Jr.", 00420\nIbáñez, 7\n',
        "Customers, by town\n\n;\nfirst name;account\n\nZoë, Jr.;00420\n;\nIbáñez;7\n\n\n",
        "note;account;first name\n;00420;Zoë, Jr.\nnote;account;first name\nx;7;Ibáñez\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, content):
    assert tasks_in(tmp_path, content) == TASKS


def test_another_encoding_must_be_named(tmp_path):
    content = "first name;account\nZoë, Jr.;00420\nIbáñez;7\n".encode("cp1252")

    with pytest.raises(DeskqError, match=r"line 2 is not utf-8.*--encoding cp1252"):
        tasks_in(tmp_path, content)
    assert tasks_in(tmp_path, content, encoding="cp1252") == TASKS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            "first name,acount\na,1\n",
            "no column 'account'. The header seems to be: first name, aco",
        ),
        ("Title\nfirst name,account\na,1\n\nb, \n", "row 5: 'account' is empty"),
        ("first name,account\na\n", "row 2: 'account' is empty"),
        ("first name,account\nZoë, Jr.,1\n", "row 2 has more cells than the header"),
        ('first name,account\n"a,1\nb,2\n', "check the quotes"),
        ("first name,account,Account\na,1,2\n", "more than one column 'account'"),
        ("first name,account\n", "holds no task"),
        ("", "The file is empty"),
    ],
)
def test_a_doubtful_table_gets_a_message_with_the_cause_and_the_row(tmp_path, content, message):
    with pytest.raises(DeskqError, match=message):
        tasks_in(tmp_path, content)


def test_files_without_a_template(tmp_path):
    assert tasks_in(tmp_path, "\ufeffa, b\r\n\r\n c\u2028d\n", "a.txt", None) == [
        "a, b",
        "c\u2028d",
    ]
    assert tasks_in(tmp_path, 'Task,n\n"a\r\nb",1\n', "a.csv", None) == ["a\nb"]
    assert tasks_in(tmp_path, '{"task": "a"}\n\n"b"\n', "a.jsonl", None) == ["a", "b"]


def test_json_lines_keep_numbers_as_typed(tmp_path):
    assert tasks_in(tmp_path, '{"First Name": "a", "account": 1.50}', "a.jsonl") == ["a|1.50"]
    with pytest.raises(DeskqError, match="line 2 is not JSON"):
        tasks_in(tmp_path, '{"first name": "a", "account": 1}\n{', "a.jsonl")


def workbook(tmp_path, *cells, sheets=1):
    book = openpyxl.Workbook()
    for sheet in [book.active, *(book.create_sheet() for _ in range(sheets - 1))]:
        for row in (["Report"], [], [None, "Name", "Value"]):
            sheet.append(row)
        for value, number_format in cells:
            sheet.append([None, "a", value])
            sheet.cell(sheet.max_row, 3).number_format = number_format
    book.save(tmp_path / "a.xlsx")
    return tmp_path / "a.xlsx"


def test_workbook_cells_read_as_they_are_shown(tmp_path):
    cells = {
        "00420": ("00420", "@"),
        "00421": (421, "00000"),
        "12": (12.0, "General"),
        "0.3": (0.1 + 0.2, "General"),
        "0.00001": (1e-5, "General"),
        "-19.90": (-19.9, '#,##0.00 "€"'),
        "1.24": (1.239, "0.00"),
        "23.79": (23.7881, '#,##0.00 "€"'),
        "33.33": (100 / 3, "0.00"),
        "2.68": (2.675, "0.00"),
        "1234.50": (1234.5, "_-[$€-407]\\ * #,##0.00_-;[Red](#,##0.00)"),
        "1234567": (1234567, '# ### ##0 "kr"'),
        "0.00": (-0.001, "0.00"),
        "0.5": (0.5, "#.##"),
        "1500": (1500, '#,##0,"k"'),
        "INV-00420": (420, '"INV-"00000'),
        "012-34-5678": (12345678, "000\\-00\\-0000"),
        "2.5 kg": (2.5, '0.0 "kg"'),
        "7.3%": (0.0725, "0.0%"),
        "2027-01-02": (datetime.datetime(2027, 1, 2, 13, 5), "dd.mm.yyyy"),
        "7%": (0.07, "0%"),
        "50%": (0.5, "General%"),
        f"1.5{'0' * 449}": (1.5, f"0.{'0' * 450}"),
        "123456789012345": (123456789012345, "0"),
        "2026-01-31": (datetime.datetime(2026, 1, 31), "dd/mm/yyyy"),
        "2026-01-31 09:30": (datetime.datetime(2026, 1, 31, 9, 30), "yyyy-mm-dd hh:mm"),
        "TRUE": (True, "General"),
    }

    assert read_tasks(workbook(tmp_path, *cells.values()), "{{value}}").tasks == list(cells)


def test_a_doubtful_workbook_gets_a_message(tmp_path):
    with pytest.raises(DeskqError, match="row 4: 'Value' holds the error #N/A"):
        read_tasks(workbook(tmp_path, ("#N/A", "General")), "{{value}}")
    with pytest.raises(DeskqError, match="Choose one with --sheet"):
        read_tasks(workbook(tmp_path, (1, "0"), sheets=2), "{{value}}")
    assert read_tasks(tmp_path / "a.xlsx", "{{value}}", sheet="Sheet1").tasks == ["1"]
    with pytest.raises(DeskqError, match="not a readable xlsx"):
        tasks_in(tmp_path, "a,b", "b.xlsx")


def test_rounding_is_pointed_out_and_can_be_declined(tmp_path):
    path = workbook(tmp_path, (23.7881, "0.00"), (5, "0.00"))

    (warning,) = read_tasks(path, "{{value}}").warnings
    stored = read_tasks(path, "{{value}}", choices=Choices(stored_values=True))

    assert "row 4: 'Value' is 23.7881 and shows as 23.79. " in warning
    assert (stored.tasks, stored.warnings) == (["23.7881", "5.00"], [])


def test_hidden_rows_totals_and_duplicates_are_named_and_can_be_left_out(tmp_path):
    book = openpyxl.Workbook()
    for row in (
        ["Name", "Sum"],
        ["Total SE", 1],
        ["b", 2],
        ["c", 3],
        ["c", 3],
        ["b", 2],
        ["Total", 9],
    ):
        book.active.append(row)
    book.active.row_dimensions[3].hidden = True
    book.save(path := tmp_path / "a.xlsx")

    everything = read_tasks(path, "{{name}}{{sum}}")
    some = read_tasks(path, "{{name}}{{sum}}", choices=Choices(skipped=list(Doubt)))

    assert [warning.split(": ")[1].split(". ")[0] for warning in everything.warnings] == [
        *("row 3", "row 5 (as 4), row 6 (as 3)", "row 7")
    ]
    assert (len(everything.tasks), some.numbers) == (6, [2, 4, 6])


def test_all_errors_come_at_once_and_only_for_the_rows_that_are_taken(tmp_path):
    content = "first name,account\n,\u00a0x\na,\nb,1\nc,1 \nd,2,3\n"
    key = {"key": "k-{{account}}"}

    with pytest.raises(DeskqError) as refusal:
        tasks_in(tmp_path, content, choices=Choices(**key))

    assert re.findall(r"row \d", str(refusal.value)) == [
        "row 2",
        "row 3",
        "row 5",
        "row 4",
        "row 6",
    ]
    assert tasks_in(tmp_path, content, choices=Choices(numbers={4}, **key)) == ["b|1"]
    assert tasks_in(tmp_path, content, choices=Choices(["Account"], {3})) == ["a|"]


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize("name", ["Status", "status"])
def test_results_read_back_as_the_rows_that_went_in(tmp_path, suffix, name):
    row, path = {name: "=1+1", "Account": "00420", "Phone": "+49 30"}, tmp_path / f"a.{suffix}"
    job = Job(id="job_1", task="a", status="failed", row=row, created_at=datetime.datetime.now())
    if suffix == "xlsx":
        write_workbook([job], path)
    else:
        with path.open("w", newline="") as file:
            write_csv([job], file)

    file = read_tasks(path, "{{status}}|{{account}}|{{phone}}|{{result.status}}")

    assert file.tasks == ["=1+1|00420|+49 30|failed"]


def test_a_value_stays_in_its_place_in_an_address():
    address = "https://a.test/find/{{Invoice No.}}?q={{Invoice No.}}"

    assert (
        render_address(address, {"Invoice No.": "a/b&c=d #é"}).count("a%2Fb%26c%3Dd%20%23%C3%A9")
        == 2
    )
    for pattern, value in ((address, ".."), ("https://a.test{{Invoice No.}}/", ".evil.test")):
        with pytest.raises(ValueError, match="address"):
            render_address(pattern, {"Invoice No.": value})


def test_a_value_names_no_file_outside_its_folder(tmp_path):
    (tmp_path / "scans").mkdir()
    for path in (tmp_path / "scans" / "a.pdf", tmp_path / "private.pdf"):
        path.touch()
    (tmp_path / "scans" / "link.pdf").symlink_to(tmp_path / "private.pdf")
    patterns = [tmp_path / "scans" / "{{n}}.pdf"]

    assert list(attached(patterns, {"n": "a"})) == ["a.pdf"]
    for value, problem in (("../private", "outside"), ("link", "outside"), ("b", "no file")):
        with pytest.raises(ValueError, match=problem):
            attached(patterns, {"n": value})
