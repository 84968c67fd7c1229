"""Amounts, however they are spelt."""

import re
from dataclasses import dataclass
from decimal import Decimal

from deskq_worker.agent.checking.locales import desktop_locale

_UNIT = r"[$€£¥₹₩₽₺₪¢]|[A-Z]{1,2}\$|[A-Z]{3}(?= )|(?<= )[A-Z]{3}"
_AMOUNT = re.compile(
    rf"(?P<sign>[-−]?)(?P<before>{_UNIT})? ?(?P<inner_sign>[-−]?)"
    rf"(?P<digits>[.,]?\d[\d.,'’ ]{{0,40}}?) ?(?P<after>{_UNIT}|%)?"
)
# A leading zero makes it a code. Groups of two are Indian.
_WHOLE = re.compile(r"|0|[1-9]\d*|[1-9]\d{0,2}(?:(\D)(?:\d{2,3}\1)*\d{3})")
_EITHER = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")


@dataclass(frozen=True)
class Amount:
    value: Decimal
    unit: str = ""

    @property
    def places(self) -> int:
        return -min(int(self.value.as_tuple().exponent), 0)

    def is_shown_as(self, found: "Amount") -> bool:
        """A field may add a unit, or leave a currency's sign out."""
        is_dropped = not found.unit and len(self.unit) == 1 and self.unit != "%"
        return self.value == found.value and (self.unit in ("", found.unit) or is_dropped)


def amount_in(text: str) -> Amount | None:
    if not (found := _AMOUNT.fullmatch(text)) or (found["sign"] and found["inner_sign"]):
        return None
    digits = found["digits"]
    mark = _decimal_mark(digits)
    whole, _, fraction = digits.rpartition(mark) if mark else (digits, "", "")
    is_well_formed = _WHOLE.fullmatch(whole) and re.fullmatch(r"\d*", fraction)
    if not is_well_formed or (mark and mark in whole):
        return None
    sign = "-" if found["sign"] or found["inner_sign"] else ""
    value = Decimal(f"{sign}0{re.sub(r'[^0-9]', '', whole)}.{fraction}")
    return Amount(value, found["before"] or found["after"] or "")


def decimal_mark() -> str:
    return str(desktop_locale().number_symbols["latn"]["decimal"])


def _decimal_mark(digits: str) -> str | None:
    marks: list[str] = re.findall(r"[.,]", digits)
    if not marks or (len(marks) > 1 and len(set(marks)) == 1):
        return None
    # Only the locale can tell whether 1,234 is one and a bit, or a thousand and more.
    return None if _EITHER.fullmatch(digits) and marks[0] != decimal_mark() else marks[-1]
