"""Dates and times, however they are spelt."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, time
from functools import cache

from babel import Locale

from deskq_worker.agent.checking.locales import desktop_locale

_TIME = re.compile(r"(?:^|[ T,]+)(\d\d?):(\d\d)(?::(\d\d))? ?([AP]M)?$", re.IGNORECASE)
_DATE = re.compile(r"(\w{1,9})[-/., ]+(\w{1,9})[-/., ]+(\d{1,6})")
_ISO = re.compile(r"\d{4}-\d\d-\d\d([ T].+)?|\d\d:\d\d(:\d\d)?")
# With the letters of German, French, Spanish and Italian forms.
_DAY, _YEAR = "dd|tt|jj|gg", "yyyy|jjjj|aaaa|yy"
_PATTERN = re.compile(rf"\b(?:(?:{_YEAR}|mm|{_DAY})\b[-/.]?){{3}}", re.IGNORECASE)


@dataclass(frozen=True)
class Moment:
    day: date | None
    clock: time | None

    def is_shown_as(self, found: "Moment") -> bool:
        return self.day == found.day and (self.clock or time()) == (found.clock or time())


def looks_like_date(text: str) -> bool:
    return bool(re.fullmatch(r"\d{1,4}([-/.])\d\d?\1\d{2,6}|\d{4}([-/.])\d\d?\2\d", text))


def moment_in(text: str, hint: str = "") -> Moment | None:
    """`hint` may hold a pattern such as dd/mm/yyyy."""
    with suppress(ValueError):
        clock = _TIME.search(text)
        rest = text[: clock.start()] if clock else text
        if rest or clock:
            return Moment(_day(rest, hint) if rest else None, _clock(clock) if clock else None)
    return None


def iso_moment_in(text: str) -> Moment | None:
    return moment_in(text) if _ISO.fullmatch(text) else None


def spelt_as(day: date, hint: str) -> str | None:
    """By the pattern in `hint`, if it has one."""
    if not (pattern := _PATTERN.search(hint)):
        return None
    codes = {"y": "%Y", "m": "%m", "d": "%d"}
    return re.sub(
        r"\w+",
        lambda part: day.strftime("%y" if part[0].lower() == "yy" else codes[_letter(part[0])]),
        pattern[0].rstrip("."),
    )


def _clock(found: re.Match[str]) -> time:
    hour, half = int(found[1]), (found[4] or "").upper()
    hour = hour % 12 + 12 * (half == "PM") if half else hour
    return time(hour, int(found[2]), int(found[3] or 0))


def _day(text: str, hint: str) -> date:
    if not (found := _DATE.fullmatch(text)):
        raise ValueError("no date")
    parts = found.groups()
    for order in _orders(parts, text, hint):
        with suppress(ValueError):
            year, month, day = (parts[order.index(letter)] for letter in "ymd")
            if len(year) in (2, 4):
                century = 0 if len(year) == 4 else 2000 if int(year) < 30 else 1900  # as in Calc
                month_number = _months().get(month.lower()) or int(month)
                return date(century + int(year), month_number, int(day))
    raise ValueError("no date")


def _orders(parts: tuple[str, ...], text: str, hint: str) -> list[str]:
    if len(parts[0]) == 4 and parts[0].isdigit():
        return ["ymd"]
    if not (parts[0].isdigit() and parts[1].isdigit()):
        return ["dmy" if parts[0].isdigit() else "mdy"]
    if pattern := _PATTERN.search(hint):
        return ["".join(map(_letter, re.findall(r"\w+", pattern[0])))]
    usual = re.findall("[ymd]", desktop_locale().date_formats["short"].pattern.lower())
    return ["dmy"] if "." in text else ["".join(dict.fromkeys(usual)), "dmy", "mdy"]


def _letter(part: str) -> str:
    return "y" if part.lower() in _YEAR.split("|") else "m" if part.lower() == "mm" else "d"


@cache
def _months() -> dict[str, int]:
    return {
        name.lower().rstrip("."): int(number)
        for locale in (Locale("en"), desktop_locale())
        for width in ("abbreviated", "wide")
        for number, name in locale.months["format"][width].items()
    }
