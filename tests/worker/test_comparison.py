"""Which values count as the same in other dress. The locale is English."""

import pytest
from babel import Locale

from deskq_worker.agent.checking import numbers
from deskq_worker.agent.checking.comparison import compare
from deskq_worker.agent.checking.sending import Sends, by_keys
from deskq_worker.agent.secrets import Secrets
from deskq_worker.desktop.elements import Element
from deskq_worker.desktop.systems.keys import shortcuts

pytestmark = pytest.mark.quick

REFORMATTED = [
    *[("1234.5", "1,234.50"), ("1234,5", "1.234,50"), ("1234.5", "1 234,50 €"), ("80", "80.00")],
    *[("87.4", "$87.40"), ("$87.40", "87.4"), ("19,90", "19.90"), (".5", "0.50"), ("5", "5%")],
    *[("-12", "-$12.00"), ("1234", "1,234"), ("1234567", "12,34,567"), ("9", "EUR 9.00")],
    *[("2028-04-17", "04/17/2028"), ("2028-04-17", "17.04.2028"), ("2028-04-17", "Apr 17, 2028")],
    *[("2028-04-17", "17/04/28"), ("4/5/2028", "04/05/2028"), ("04172028", "04/17/2028")],
    *[("13:05", "01:05 PM"), ("2028-04-17T13:05", "04/17/2028 01:05 PM")],
    *[("2025550143", "(202) 555-0143"), ("202-555-0143", "202.555.0143")],
    *[("+43 660 1234567", "+436601234567"), ("gb29nwbk6016", "GB29 NWBK 6016")],
    *[("Zoe\u0308", "ZOË"), (" Bern ", "Bern"), ("a\r\nb", "a\nb")],
]
DIFFERENT = [
    *[("4409127", "440912"), ("Bern", "Bernau"), ("87.4", "8.74"), ("19,90", "1990")],
    *[("8740", "87.40"), ("0874", "8.74"), ("0874", "08.74"), ("1234", "1.234"), ("3.125", "3.13")],
    *[("00420", "420"), ("420", "00420"), ("15E2", "1500"), ("+4366012345", "4366012345")],
    *[("-5", "5"), ("5", "(5)"), ("-5551234", "555-1234"), ("$5", "€5"), ("5%", "5")],
    *[("2028-04-17", "02/02/80417"), ("2028-04-05", "05/04/2028"), ("20280417", "20/28/0417")],
    *[("2028-04-17", "20280417"), ("31/02/2028", "02/03/2028"), ("01:05", "01:05 PM")],
    *[("2028-04-17 13:05", "04/17/2028"), ("555123", "(555) 123-____"), ("INV-001", "INV001")],
    *[("12 3", "123"), ("12-3", "123"), ("a\nb", "a b"), ("a\tb", "a b"), ("a b", "ab")],
    *[("Zoë", "Zoe"), ("fragile", "Standard fragile"), ("0", ""), ("1.5.2", "152")],
]


def field(value, role="textbox", **more):
    return Element("a field", role, value=value, **more)


@pytest.mark.parametrize("typed, found", REFORMATTED)
def test_the_same_value_in_other_dress_is_reformatted(typed, found):
    assert compare(typed, field(found)) == "reformatted"


@pytest.mark.parametrize("typed, found", DIFFERENT)
def test_any_other_value_differs(typed, found):
    assert compare(typed, field(found)) == "differs"


def test_a_fields_own_pattern_says_which_is_the_day():
    likeness = [
        compare("2028-04-05", field(v, hint="dd/mm/yyyy")) for v in ("05/04/2028", "04/05/2028")
    ]

    assert likeness == ["reformatted", "differs"]


def test_the_locale_says_what_a_lone_mark_before_three_digits_is(monkeypatch):
    monkeypatch.setattr(numbers, "desktop_locale", lambda: Locale("de"))

    assert [compare("1234", field(v)) for v in ("1.234", "1,234")] == ["reformatted", "differs"]


@pytest.mark.parametrize(
    "typed, shown, number, likeness",
    [
        ("87.456", "87.46", 87.456, "reformatted"),
        ("2028-04-17", "###", 46860, "reformatted"),
        ("'00420", "00420", None, "reformatted"),
        ("00420", "420", 420, "differs"),
        ("4111111111111111", "4.11E+15", 4111111111111111, "differs"),
    ],
)
def test_a_cell_is_judged_by_what_it_stores(typed, shown, number, likeness):
    assert compare(typed, field(shown, "cell", number=number)) == likeness


def test_a_password_is_judged_by_its_length():
    assert [compare("hunter2", field("•" * n, "password")) for n in (7, 6)] == ["same", "differs"]


def test_a_secret_is_hidden_in_a_reading_though_it_is_cut_short_or_in_capitals():
    secrets = Secrets({"KEY": "ledger-7741-quay&co"})

    shown = secrets.hide_in_reading("The ledger has no LEDGER-7741. ?k=ledger-7741-quay%26co")

    assert shown == "The ledger has no •••••••••••. ?k={{secret.KEY}}"


@pytest.mark.parametrize(
    "keys, role, sends",
    [
        *[(keys, "textbox", Sends.YES) for keys in ("enter", "ctrl+enter", "cmd+s")],
        *[(keys, "textbox", Sends.MAYBE) for keys in ("alt+s", "f8", "ctrl+shift+p")],
        *[(keys, "textbox", Sends.NO) for keys in ("tab", "ctrl+a", "space", "shift+home")],
        ("space", "button", Sends.YES),
        ("enter", "cell", Sends.NO),
    ],
)
def test_which_keys_may_send(keys, role, sends):
    assert by_keys(shortcuts([keys], "ctrl")[0], field("", role)) is sends


@pytest.mark.parametrize(
    "name, keys",
    [
        ("ctrl j", ["ctrl", "j"]),
        ("Ctrl Shift t", ["ctrl", "shift", "t"]),
        ("ctrl page down", ["ctrl", "pagedown"]),
        ("shift right", ["shiftright"]),
    ],
)
def test_a_chord_may_be_written_with_spaces(name, keys):
    assert shortcuts([name], "ctrl") == [keys]
