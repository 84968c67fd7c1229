"""What a column's texts mean, however its file spells numbers and dates.

1,200 and 03/04/2026 can each be read in two ways. A column's other values usually tell which.
"""

import re
import unicodedata
from collections.abc import Collection, Hashable
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from functools import cache

from babel import Locale
from babel.numbers import list_currencies

from deskq_schemas.errors import DeskqError

Readings = dict[str, Hashable]
"""By each convention that a text fits, what it then means. A convention is a decimal mark or a
date's order, or else ANY."""

ANY = ""
_RIVALS = ("dmy", "mdy"), (".", ",")
_REMEDIES = {
    "dmy": "--date-order dmy or mdy",
    ".": "--decimal-mark . or ,",
}
_SIGNS = {"€": "EUR", "£": "GBP", "$": "USD", "¥": "JPY", "₹": "INR"}
_UNIT = rf"[{''.join(_SIGNS)}]|[A-Z]{{3}}(?= )|(?<= )[A-Z]{{3}}"
_AMOUNT = re.compile(
    rf"(\(?)([-+]?)({_UNIT})? ?([-+]?)([.,]?\d(?:[\d.,' ]{{0,40}}\d)?) ?({_UNIT}|%)?(-?)(\)?)"
)
# A leading zero makes it a code. Groups of two are Indian.
_NUMBERS = {
    mark: re.compile(
        rf"(|0|[1-9]\d*|[1-9]\d{{0,2}}([{group}' ])(?:\d{{2,3}}\2)*\d{{3}})(?:[{mark}](\d+))?"
    )
    for mark, group in (".,", ",.")
}
_MOMENT = re.compile(
    r"(\w{1,10})[-/., ]+(\w{1,10})[-/., ]+(\d{1,4})"
    r"(?:[ T,]+(\d\d?):(\d\d)(?::(\d\d)(?:\.0+)?)? ?([ap]m)?)?",
    re.IGNORECASE,
)
_EXPONENT = re.compile(r"-?\d\.\d+E[-+]\d\d")  # as a spreadsheet writes it
_AS_ASCII = str.maketrans("−’－．，／０１２３４５６７８９", "-'-.,/0123456789")
_LANGUAGES = "en", "de", "fr", "es", "it", "nl", "pt"


class Ambiguous(DeskqError):
    pass


class Column:
    def __init__(self, name: str, place: str, texts: Collection[str], *stated: str | None) -> None:
        """`stated` are the conventions to go by where its own values do not tell."""
        self.name, self._place = name, place
        self._readings = {text: _readings(_plain(text)) for text in texts}
        sole = {next(iter(each)) for each in self._readings.values() if len(each) == 1}
        self._conventions = set[str | None]()
        for rivals in map(set, _RIVALS):
            self._conventions |= sole & rivals if len(sole & rivals) == 1 else rivals & set(stated)
        self._all_meanings = {each for text in texts for each in self._meanings(text)}

    def meaning(self, text: str, other: "Column") -> Hashable:
        """To look for it in the `other` column by."""
        meanings = self._meanings(text)
        if len(meanings) > 1 and text in other._readings:
            meanings = other._meanings(text)
        elif len(meanings) > 1 and not meanings.isdisjoint(other._all_meanings):
            raise self._doubt(text)
        return meanings if len(meanings) == 1 else text

    def agrees(self, text: str, other: "Column", theirs: str) -> bool:
        meanings, others = self._meanings(text), other._meanings(theirs)
        if meanings.isdisjoint(others) or len({_currency(text), _currency(theirs)} - {None}) > 1:
            return False
        is_spelt_alike = self._readings[text] == other._readings[theirs]
        if len(meanings | others) > 1 and not is_spelt_alike:
            raise self._doubt(text) if len(meanings) > 1 else other._doubt(theirs)
        return True

    def _meanings(self, text: str) -> frozenset[Hashable]:
        readings = self._readings[text]
        return frozenset(readings[way] for way in readings.keys() & self._conventions or readings)

    def _doubt(self, text: str) -> Ambiguous:
        remedy = next(_REMEDIES[way] for way in self._readings[text] if way in _REMEDIES)
        return Ambiguous(
            f"In {self._place}, {self.name!r} holds {text!r}, which can be read in two ways, and "
            f"its other values do not tell which. Say which with {remedy}"
        )


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split()).translate(_AS_ASCII)


def _readings(text: str) -> Readings:
    if _EXPONENT.fullmatch(text):
        return {ANY: Decimal(text)}
    readings = _as_amount(text) or _as_moment(text) or {ANY: text.casefold()}
    meanings = set(readings.values())
    return {ANY: meanings.pop()} if len(readings) > 1 and len(meanings) == 1 else readings


def _amount(text: str) -> tuple[bool, str, str | None] | None:
    """Whether it is negative, its digits, and its unit."""
    if not (found := _AMOUNT.fullmatch(text)):
        return None
    opening, sign, before, inner_sign, digits, after, last_sign, closing = found.groups()
    signs, unit = opening + sign + inner_sign + last_sign, before or after
    is_unit = unit in (None, "%", *_SIGNS) or unit in _currencies()
    if len(signs) > 1 or bool(opening) != bool(closing) or (before and after) or not is_unit:
        return None
    return signs in ("-", "("), digits, _SIGNS.get(unit, unit)


def _currency(text: str) -> str | None:
    return amount[2] if (amount := _amount(_plain(text))) else None


def _as_amount(text: str) -> Readings:
    readings: Readings = {}
    if amount := _amount(text):
        is_negative, digits, unit = amount
        for mark, number in _NUMBERS.items():
            if found := number.fullmatch(digits):
                whole = re.sub(r"\D", "", found[1])
                value = Decimal(f"{'-' * is_negative}0{whole}.{found[3] or ''}")
                readings[mark] = (value, unit) if unit == "%" else value
    return readings


def _as_moment(text: str) -> Readings:
    readings: Readings = {}
    if not (found := _MOMENT.fullmatch(text)):
        return readings
    *parts, hour, minute, second, half = found.groups()
    hours = int(hour or 0) % 12 + 12 * (half.lower() == "pm") if half else int(hour or 0)
    orders = _orders(parts, text)
    for order in orders:
        year, month, day = (parts[order.index(letter)] for letter in "ymd")
        with suppress(ValueError):
            if len(year) in (2, 4):
                years = datetime.strptime(year, "%y").year if len(year) == 2 else int(year)
                date = years, _months().get(month.casefold()) or int(month), int(day)
                moment = datetime(*date, hours, int(minute or 0), int(second or 0))
                readings[order if len(orders) > 1 else ANY] = moment
    return readings


def _orders(parts: list[str], text: str) -> list[str]:
    if len(parts[0]) == 4 and parts[0].isdigit():
        return ["ymd"]
    if not parts[0].isdigit():
        return ["mdy"]
    is_dotted = text[len(parts[0])] == "."
    return ["dmy"] if is_dotted or not parts[1].isdigit() else ["dmy", "mdy"]


@cache
def _currencies() -> Collection[str]:
    return list_currencies()


@cache
def _months() -> dict[str, int]:
    return {
        name.casefold().rstrip("."): int(number)
        for language in _LANGUAGES
        for width in ("abbreviated", "wide")
        for number, name in Locale(language).months["format"][width].items()
    } | {"sept": 9}
