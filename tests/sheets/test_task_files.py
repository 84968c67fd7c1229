"""Files as people save them give the same tasks as a clean file, or a message."""

import datetime
import json
import re

import pytest

from deskq import DeskqError
from deskq.cli.attachments import attached
from deskq_schemas.account import Settlement
from deskq_schemas.job import Job
from deskq_schemas.template import render_address
from deskq_sheets.results import write_csv, write_jsonl
from deskq_sheets.results_workbook import write_workbook
from tests.support.files import read

pytestmark = pytest.mark.quick

TEMPLATE = "{{first name}}|{{account}}"
TASKS = ["Zoë, Jr.|00420", "Ibáñez|7"]


def tasks_in(tmp_path, content, name="a.csv", template=TEMPLATE, **options):
    path = tmp_path / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(read(path, template, **options).tasks)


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
        "first name\0\0;account\nZoë, Jr.\0;00420\0 \0\nIbáñez;7\0\0\0\0\n\0\0\n\x1a",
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
        ("first name,account\na\0b,1\n", "has a NUL within it"),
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


ROWS = [{"first name": "Zoë, Jr.", "account": "00420"}, {"first name": "Ibáñez\0", "account": 7}]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", json.dumps(ROWS)),
        ("a.json", f"\n{json.dumps(ROWS, indent=2)}\n"),
        ("a.json", "\n".join(json.dumps(row, indent=2) for row in ROWS)),
    ],
)
def test_json_may_be_a_list_or_be_spread_over_lines(tmp_path, name, content):
    assert tasks_in(tmp_path, content, name) == TASKS
    with pytest.raises(DeskqError, match="it is not JSON"):
        tasks_in(tmp_path, content.rstrip()[:-1], name)


def test_repeated_rows_and_totals_are_refused_until_their_owner_says(tmp_path):
    content = "first name,account\nTotal SE,1\nb,2\nb,2\nSum,5\n"

    with pytest.raises(DeskqError, match=r"row 4 \(as 3\).*--group-by.*\n.*a total: row 5"):
        tasks_in(tmp_path, content)
    assert tasks_in(tmp_path, content, skipped=["totals"], kept=["duplicates"]) == [
        "Total SE|1",
        "b|2",
        "b|2",
    ]
    assert tasks_in(tmp_path, content, skipped=["duplicates"], kept=["totals"]) == [
        "Total SE|1",
        "b|2",
        "Sum|5",
    ]


def test_a_file_too_large_to_keep_whole_keeps_the_used_columns(tmp_path, monkeypatch):
    monkeypatch.setattr("deskq_sheets.shelf._MOST_BYTES", 400)
    (path := tmp_path / "a.csv").write_text(
        "a,b\n" + "".join(f"{n},{'x' * 50}\n" for n in range(9))
    )

    file = read(path, "{{a}}")

    assert (list(file.items), len(file.warnings)) == ([{"a": str(n)} for n in range(9)], 1)
    with pytest.raises(DeskqError, match="in parts"):
        read(path, "{{a}}{{b}}")


def test_all_errors_come_at_once_and_only_for_the_rows_that_are_taken(tmp_path):
    content = "first name,account\n,\u00a0x\na,\nb,1\nc,1 \nd,2,3\n"
    key = {"key": "k-{{account}}"}

    with pytest.raises(DeskqError) as refusal:
        tasks_in(tmp_path, content, **key)

    assert re.findall(r"row \d", str(refusal.value)) == [
        "row 2",
        "row 3",
        "row 5",
        "row 4",
        "row 6",
    ]
    assert tasks_in(tmp_path, content, numbers={4}, **key) == ["b|1"]
    assert tasks_in(tmp_path, content, optional=["Account"], numbers={3}) == ["a|"]


def results_file(path, *jobs):
    jobs = [Job(id="job_1", task="a", created_at=datetime.datetime.now(), **each) for each in jobs]
    if path.suffix == ".xlsx":
        write_workbook(jobs, path)
    else:
        with path.open("w", newline="") as file:
            (write_csv if path.suffix == ".csv" else write_jsonl)(jobs, file)
    return path


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "jsonl"])
@pytest.mark.parametrize("name", ["Status", "status"])
def test_results_read_back_as_the_rows_that_went_in(tmp_path, suffix, name):
    row = {name: "=1+1", "Account": "00420", "Phone": "+49 30"}
    path = results_file(tmp_path / f"a.{suffix}", {"status": "failed", "row": row, "key": "k00420"})

    file = read(path, "{{status}}|{{account}}|{{phone}}|{{result.status}}", key="k{{account}}")

    assert list(file.tasks) == ["=1+1|00420|+49 30|failed"]


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "jsonl"])
def test_results_feed_a_next_stage_only_their_done_rows(tmp_path, suffix):
    undone = [Settlement(effect="none", how="person", by="a", at=datetime.datetime.now())]
    endings = [
        {"status": "completed", "effect": "claimed"},
        {"status": "failed", "effect": "none"},
        {"status": "failed", "effect": "confirmed"},
        {"status": "completed", "effect": "in_doubt"},
        {"status": "completed", "effect": "none", "settlements": undone},
        {"status": "completed", "effect": "none"},
    ]
    jobs = (each | {"row": {"n": n}, "output": {"id": f"D{n}"}} for n, each in enumerate(endings))
    path, template = results_file(tmp_path / f"a.{suffix}", *jobs), "Pay {{n}} as {{output.id}}"

    with pytest.raises(DeskqError, match=r"Not done .*--skip undone"):
        read(path, template)
    assert list(read(path, template, skipped=["undone"]).tasks) == [
        "Pay 0 as D0",
        "Pay 2 as D2",
        "Pay 5 as D5",
    ]


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_each_row_of_a_record_gets_its_result_and_the_cost_stands_once(tmp_path, suffix):
    row = {"No": "A", "lines": [{"Item": "x"}, {"Item": "y"}]}
    job = {"status": "completed", "row": row, "line_numbers": [2, 5], "usage": {"requests": 7}}
    number = "row" if suffix == "xlsx" else "row_number"
    template = "{{No}} {{Item}} {{status}} {{%s}} {{requests}}" % number  # noqa: UP031

    file = read(results_file(tmp_path / f"a.{suffix}", job), template, optional=["requests"])

    assert list(file.tasks) == ["A x completed 2 7", "A y completed 5 "]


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
