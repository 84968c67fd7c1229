"""Rows that share a column make one record, with a head and lines."""

import json

import pytest

from deskq import DeskqError
from deskq_schemas.template import render
from tests.support.files import read

pytestmark = pytest.mark.quick

TEMPLATE = "{{No}} {{Date}}:{{#lines}} {{Qty}}x{{Item}}{{/lines}}"
HEADER = "No,Date,Town,Qty,Item\n"
TASKS = ["A 1 May: 2xCable 2xCable 1xPlug", "B 2 May: 5xLamp"]


def records(tmp_path, rows, template=TEMPLATE, **choices):
    (path := tmp_path / "a.csv").write_text(HEADER + rows.replace("|", "\n"))
    return read(path, template, **{"group_by": ["no"]} | choices)


@pytest.mark.parametrize(
    ("rows", "numbers"),
    [
        ("A,1 May,Ulm,2,Cable|A,1 May,Ulm,2,Cable|A,1 May,Ulm,1,Plug|B,2 May,,5,Lamp", [2, 3, 4]),
        ("A,1 May,Ulm,2,Cable|,,,2,Cable|,,,1,Plug|B,2 May,,5,Lamp", [2, 3, 4]),
        ("A,1 May,Ulm,2,Cable|B,2 May,,5,Lamp|A ,,,2,Cable|,1 May,,1,Plug", [2, 4, 5]),
    ],
)
def test_a_head_is_the_same_written_once_or_repeated(tmp_path, rows, numbers):
    file = records(tmp_path, rows, key="{{No}}", skipped=["duplicates"])

    assert (list(file.tasks), file.line_numbers[0]) == (TASKS, numbers)
    assert file.items[1] == {
        "No": "B",
        "Date": "2 May",
        "Town": "",
        "lines": [{"Qty": "5", "Item": "Lamp"}],
    }


@pytest.mark.parametrize(
    ("rows", "choices", "message"),
    [
        ("A,1 May,,2,x|A,2 May,,1,y", {}, "row 3: 'Date' is '2 May', but '1 May' in row 2"),
        ("A,1 May,,2,x|,2 May,,1,y", {}, "row 3: 'Date' is '2 May', but '1 May' in row 2"),
        (",1 May,,2,x", {}, "row 2: 'no' is empty"),
        ("A,1 May,,2,x|,,,,y", {}, "row 3: 'Qty' is empty"),
        ("A,1 May,,2,x|,,,1,y", {"numbers": {2}}, "--rows leaves out row 3"),
        ("A,1 May,,2,x|,,,1,y|A,1 May,,2,x|,,,1,y", {}, r"row 4 \(as 2\), row 5 \(as 3\)"),
        ("A,1 May,,2,x|B,1 May,,1,y|A,1 May,,2,x", {}, r"row 4 \(as 2\)"),
        ("A,1 May,,2,x|,,,2,Subtotal|B,1 May,,1,y", {}, "a total: row 3"),
        ("A,1 May,,2,x", {"group_by": []}, "needs --group-by"),
    ],
)
def test_a_doubtful_record_is_refused_with_its_rows(tmp_path, rows, choices, message):
    with pytest.raises(DeskqError, match=message):
        records(tmp_path, rows, **choices)


def test_keys_that_collide_propose_grouping(tmp_path):
    with pytest.raises(DeskqError, match=r"same key as row 2.*--group-by"):
        records(tmp_path, "A,1 May,,2,x|A,1 May,,1,y", "{{Item}}", group_by=[], key="{{No}}")


def test_json_gives_lines_as_a_list(tmp_path):
    rows = [{"No": "B", "Date": "2 May", "lines": [{"Qty": 5, "Item": "Lamp"}]}]
    (path := tmp_path / "a.json").write_text(json.dumps(rows, indent=2))
    assert list(read(path, TEMPLATE).tasks) == TASKS[1:]

    path.write_text(json.dumps([rows[0] | {"lines": [{"Qty": 5}]}, rows[0] | {"lines": []}]))
    with pytest.raises(DeskqError, match=r"no column 'Item'.\nline 2: 'lines' must be a list"):
        read(path, TEMPLATE)


def test_a_value_is_never_a_template():
    row = {"No": "{{#lines}}", "lines": [{"Item": "{{No}}"}, {"Item": "{{/lines}}"}]}
    template = "{{No}}\n{{#lines}}\n{{Item}} {{secret.A}}\n{{/lines}}\n."

    assert render(template, row) == "{{#lines}}\n{{No}} {{secret.A}}\n{{/lines}} {{secret.A}}\n."
    with pytest.raises(ValueError, match="secret"):
        render("{{#lines}}{{a}}{{/lines}}", {"lines": [{"a": "{{secr"}, {"a": "et.A}}"}]})
    with pytest.raises(ValueError, match="needs a"):
        render("{{#lines}}{{No}}", row)
