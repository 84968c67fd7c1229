"""Files as people save them give the same tasks as a clean file, or a message."""

import datetime

import openpyxl
import pytest

from deskq import DeskqError
from deskq.files.tasks import read_tasks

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


def test_workbook_cells_stay_as_typed(tmp_path):
    cells = {
        "00420": ("00420", "@"),
        "00421": (421, "00000"),
        "12": (12.0, "General"),
        "0.3": (0.1 + 0.2, "General"),
        "0.00001": (1e-5, "General"),
        "-19.90": (-19.9, '#,##0.00 "€"'),
        "1.239": (1.239, "0.00"),
        "7%": (0.07, "0%"),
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
