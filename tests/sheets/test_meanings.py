"""Two files' spellings of a value."""

import pytest

from deskq_sheets.meanings import Ambiguous, Column

pytestmark = pytest.mark.quick


def agree(ours, theirs, *stated):
    """The first values are compared, and the rest are their columns' neighbours."""
    ours, theirs = ours.split("|"), theirs.split("|")
    one, other = Column("a", "ours", ours, *stated), Column("b", "theirs", theirs, *stated)
    is_matched = one.meaning(ours[0], other) == other.meaning(theirs[0], one)
    return one.agrees(ours[0], other, theirs[0]) and is_matched


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("1,200.50", "1200.5"),
        ("1.200,50 €", "EUR 1200.50"),
        ("1\xa0200,50", "1’200.50"),
        ("1,200|3.50", "1200"),
        ("1,200|3,50", "1.2"),
        ("1,200", "1,200"),
        ("１２００．５０", "1.20050E+03"),
        ("(5.00)", "5-"),
        ("12,34,567.00", "1234567"),
        ("03/04/2026|30/04/2026", "2026-04-03 00:00:00"),
        ("03/04/2026|04/30/2026", "March 4, 2026"),
        ("3.4.26", "3 Apr 2026"),
        ("04/04/2026 1:05 pm", "2026-04-04T13:05"),
        (" Café  Müller", "cafe\u0301 müller"),
    ],
)
def test_one_value_in_two_spellings_agrees(ours, theirs):
    assert agree(ours, theirs)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("312.50", "31.25"),
        ("00420", "420"),
        ("-5", "5"),
        ("5%", "5"),
        ("$5", "5 €"),
        ("INV 420", "420"),
        ("PEN-100", "-100"),
        ("", "0"),
        ("1,200", "13"),
        ("12345678901234567890123456789012", "12345678901234567890123456789013"),
        ("03/04/2026|30/04/2026", "03/04/2026|04/30/2026"),
        ("1,200|3.50", "1,200|3,50"),
        ("2026-04-03", "2026-04-03 09:00"),
    ],
)
def test_two_values_do_not(ours, theirs):
    assert not agree(ours, theirs)


@pytest.mark.parametrize(
    ("ours", "theirs", "stated"),
    [
        ("1,200", "1200", "."),
        ("1.200", "1,200|3.50", ","),
        ("03/04/2026", "2026-04-03", "dmy"),
        ("03/04/2026|30/04/2026|04/30/2026", "2026-03-04", "mdy"),
    ],
)
def test_what_can_be_read_in_two_ways_is_refused_until_the_user_says_which(ours, theirs, stated):
    with pytest.raises(Ambiguous):
        agree(ours, theirs)
    assert agree(ours, theirs, stated)


@pytest.mark.parametrize(("ours", "theirs"), [("03/04/2026", "04/03/2026"), ("1.200", "1,200")])
def test_two_ambiguous_spellings_are_not_taken_for_each_other(ours, theirs):
    with pytest.raises(Ambiguous):
        Column("a", "ours", [ours]).agrees(ours, Column("b", "theirs", [theirs]), theirs)
