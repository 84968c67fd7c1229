"""A workbook reads as its sheet shows it, whichever program saved it, or gets a message."""

import datetime
import zipfile

import openpyxl
import pytest

from deskq import DeskqError
from tests.support.files import read, saved_as

CELLS = {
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
    "-1234.50": (-1234.5, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)'),
    "1234567": (1234567, '# ### ##0 "kr"'),
    "0.00": (-0.001, "0.00"),
    "0": (0, '0;-0;"-"'),
    "0.5": (0.5, "#.##"),
    "1500": (1500, '#,##0,"k"'),
    "-5": (-5, '"+"0;"-"0'),
    "+5": (5, '"+"0;"-"0'),
    "61.50 Cr": (-61.5, '0.00 "Dr";0.00 "Cr"'),
    "61.50 Dr": (61.5, '0.00 "Dr";0.00 "Cr"'),
    "-7.0": (-7, "0.0;[Red]0.0"),
    "-8.0": (-8, "0.0;0.0-"),
    "-2.5 kg": (-2.5, '0.0 "kg";(0.0 "kg")'),
    "(555) 123-4567": (5551234567, "[<=9999999]###-####;(###) ###-####"),
    "123-4567": (1234567, "[<=9999999]###-####;(###) ###-####"),
    "INV-00420": (420, '"INV-"00000'),
    "012-34-5678": (12345678, "000\\-00\\-0000"),
    "2.5 kg": (2.5, '0.0 "kg"'),
    "7.3%": (0.0725, "0.0%"),
    "7%": (0.07, "0%"),
    "123456789012345": (123456789012345, "0"),
    "2027-01-02": (datetime.datetime(2027, 1, 2, 13, 5), "dd.mm.yyyy"),
    "2026-01-31": (datetime.datetime(2026, 1, 31), "dd/mm/yyyy"),
    "2026-01-31 09:30": (datetime.datetime(2026, 1, 31, 9, 30), "yyyy-mm-dd hh:mm"),
    "09:30": (datetime.time(9, 30), "h:mm"),
    "41:15": (41.25 / 24, "[h]:mm"),
    "90:05": (5405 / 86400, "[mm]:ss"),
    "two  spaces\nand a line": ("two  spaces\nand a line", "General"),
    "TRUE": (True, "General"),
}
TABLE = [
    ["Report"],
    [],
    ["No", "Note", "Item"],
    ["A", "soon", "x"],
    [None, None, "hidden"],
    [None, None, "y"],
    ["B", None, "=1+1"],
]


def of_cells(path, *cells):
    book = openpyxl.Workbook()
    for row in (["Report"], [], [None, "Name", "Value"]):
        book.active.append(row)
    for value, number_format in cells:
        book.active.append([None, "a", value])
        book.active.cell(book.active.max_row, 3).number_format = number_format
    book.save(path)
    return path


def edited(path, part, old, new):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    assert old in parts[part]
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (parts | {part: parts[part].replace(old, new)}).items():
            archive.writestr(name, content)
    return path


def values(path, **choices):
    return list(read(path, "{{value}}", **choices).tasks)


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    book = openpyxl.load_workbook(
        of_cells(path := tmp_path_factory.mktemp("books") / "a.xlsx", *CELLS.values())
    )
    for sheet in (book.create_sheet("Old"), book.create_sheet("Lines")):
        for row in TABLE:
            sheet.append(row)
    book["Old"].sheet_state = "hidden"
    sheet.merge_cells("A4:A6")
    sheet.merge_cells("B4:B6")
    sheet.row_dimensions[5].hidden = True
    book.save(path)
    return path


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods"])
def test_a_workbook_reads_the_same_in_every_format(whole, suffix):
    path, template = saved_as(suffix, whole), "{{No}} {{Note}} {{Item}}"

    assert values(path, kept=["rounded"]) == list(CELLS)
    with pytest.raises(DeskqError, match=r"filtered out: row 5\. `--skip hidden`.*`--keep hidden`"):
        read(path, template, optional=["Note"])
    file = read(path, template, optional=["Note"], skipped=["hidden"])
    assert (list(file.tasks), file.numbers) == (["A soon x", "A soon y", "B  2"], [4, 6, 7])


def test_a_workbook_that_a_program_wrote_reads_alike_but_for_its_formulas(whole):
    assert values(whole, kept=["rounded"]) == list(CELLS)
    with pytest.raises(DeskqError, match="'Item', in C7, is a formula with no saved value"):
        read(whole, "{{Item}}", optional=["Item"], kept=["hidden"])


@pytest.mark.quick
def test_a_placeholder_for_a_formulas_value_is_not_taken_for_one(tmp_path):
    path = of_cells(tmp_path / "a.xlsx", ("=6*7", "General"))

    with pytest.raises(DeskqError, match="no saved value"):
        values(edited(path, "xl/worksheets/sheet1.xml", b"<v />", b"<v>0</v>"))


@pytest.mark.quick
@pytest.mark.parametrize("built_in", [31, 57])
def test_east_asian_dates_are_dates(tmp_path, built_in):
    path = of_cells(tmp_path / "a.xlsx", (46053, "0.00"))

    edited(path, "xl/styles.xml", b'numFmtId="2"', b'numFmtId="%d"' % built_in)

    assert values(path) == ["2026-01-31"]


@pytest.mark.quick
def test_what_xml_cannot_hold_is_unescaped_once(tmp_path):
    path = of_cells(tmp_path / "a.xlsx", ("a_x000D_\nb", "@"), ("_x005F_x000D_", "@"))

    assert values(path) == ["a\nb", "_x000D_"]


@pytest.mark.quick
def test_hidden_digits_are_refused_until_their_owner_says(tmp_path):
    path = of_cells(tmp_path / "a.xlsx", (0.125, "0%"), (5, "0.00"))

    with pytest.raises(DeskqError, match=r"row 4: 'Value' is 12\.5% and shows as 13%"):
        values(path)
    assert values(path, kept=["rounded"]) == ["13%", "5.00"]
    assert values(path, stored_values=True) == ["12.5%", "5.00"]
    assert values(path, skipped=["rounded"]) == ["5.00"]
    assert read(path, "{{name}}", kept=["duplicates"]).items[0]["Value"] == "12.5%"


@pytest.mark.quick
def test_a_doubtful_workbook_gets_a_message(tmp_path):
    path = of_cells(tmp_path / "a.xlsx", ("#N/A", "General"), (-1, "dd/mm/yyyy"))
    with pytest.raises(
        DeskqError, match=r"C4, holds the error #N/A.\n.*C5, is formatted as a date"
    ):
        values(path)
    book = openpyxl.load_workbook(of_cells(path, (1, "0")))
    book.copy_worksheet(book.active).title = "Copy"
    book.save(path)
    with pytest.raises(DeskqError, match="Choose one with --sheet"):
        values(path)
    assert values(path, sheet="Copy") == ["1"]


@pytest.mark.quick
@pytest.mark.parametrize(
    ("part", "old", "new"),
    [
        ("xl/worksheets/sheet1.xml", b't="n"', b't="s"'),
        ("xl/worksheets/sheet1.xml", b"</sheetData>", b""),
        ("xl/_rels/workbook.xml.rels", b"sheet1.xml", b"sheet9.xml"),
        ("xl/worksheets/sheet1.xml", b"<v>70</v>", b"<v>NaN</v>"),
    ],
)
def test_a_damaged_workbook_is_called_that(tmp_path, part, old, new):
    path = edited(of_cells(tmp_path / "a.xlsx", (70, "0")), part, old, new)

    with pytest.raises(DeskqError, match="not a readable xlsx workbook"):
        values(path)
