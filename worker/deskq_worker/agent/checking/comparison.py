"""Whether a field holds what was meant. When in doubt, it does not."""

import re
import unicodedata
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Literal

from deskq_worker.agent.checking.moments import looks_like_date, moment_in
from deskq_worker.agent.checking.numbers import Amount, amount_in
from deskq_worker.desktop.elements import Element

Likeness = Literal["same", "reformatted", "differs"]

_PHONE = re.compile(r"\+?(?:[ ()./-]{0,3}\d){7,15}")
_SEPARATORS = " ()./:-"
_CELL_DIGITS = 15  # a spreadsheet keeps no more
_DAY_ZERO = datetime(1899, 12, 30)
_LAST_DAY = 2_958_465


def compare(meant: str, field: Element) -> Likeness:
    if field.role == "password":
        return "same" if len(field.value) in _lengths(meant) else "differs"
    if "formula" in field.states:
        return "reformatted" if meant.startswith("=") else "differs"
    if meant == field.value:
        return "same"
    hint = f"{field.hint} {field.label}"
    if field.role == "cell":  # an apostrophe only says that the rest is text
        is_kept = meant == f"'{field.value}" or _is_stored_as(meant, field.number, hint)
        return "reformatted" if is_kept or is_same_value(meant, field.value, hint) else "differs"
    return "reformatted" if is_same_value(meant, field.value, hint) else "differs"


def is_same_value(meant: str, found: str, hint: str = "") -> bool:
    meant, found = _plain(meant), _plain(found)
    if meant.casefold() == found.casefold():
        return True
    if moment := moment_in(meant, hint):
        return bool((shown := moment_in(found, hint)) and moment.is_shown_as(shown))
    if any(looks_like_date(text) and not moment_in(text, hint) for text in (meant, found)):
        return False
    amounts = amount_in(meant), amount_in(found)
    if amounts[0] and amounts[1]:
        return amounts[0].is_shown_as(amounts[1])
    if any(re.fullmatch(r"\D*[\d ,']*\d[.,]\d+\D*", text) for text in (meant, found)):
        return False  # one of them has a decimal point
    return _is_same_code(meant.casefold(), found.casefold())


def _is_same_code(meant: str, found: str) -> bool:
    """A mask may add separators, and drop spaces. In a phone number it may move any of them."""
    if not re.search(r"\d", meant) or meant.startswith("-") != found.startswith("-"):
        return False
    if _PHONE.fullmatch(meant) and _PHONE.fullmatch(found):
        return re.findall(r"[+\d]", meant) == re.findall(r"[+\d]", found)
    if re.fullmatch(r"\d+( \d+)+", meant) and found.isdigit() and len(found) < 7:
        return False  # two numbers have run into one
    rest = meant.replace(" ", "")
    for character in found:
        if rest.startswith(character):
            rest = rest[1:]
        elif character not in _SEPARATORS:
            return False
    return not rest and not (found.startswith("(") and found.endswith(")"))  # which is negative


def _is_stored_as(meant: str, number: float | None, hint: str) -> bool:
    """A cell may show fewer digits than it holds, or only ###."""
    if number is None:
        return False
    if (amount := amount_in(_plain(meant))) and len(amount.value.as_tuple().digits) <= _CELL_DIGITS:
        return amount.is_shown_as(Amount(Decimal(repr(number))))
    is_day = 0 < number < _LAST_DAY and moment_in(meant, hint)
    return bool(is_day) and is_same_value(meant, f"{_DAY_ZERO + timedelta(number):%Y-%m-%d %H:%M}")


def _plain(text: str) -> str:
    """With one kind of space and of line break, and none at its ends."""
    text = re.sub(r"\r\n?|[\u2028\u2029]", "\n", unicodedata.normalize("NFC", text))
    return re.sub(r"[ \xa0\u2009\u202f]+", " ", text).strip()


def _lengths(text: str) -> tuple[int, int]:
    """Browsers count an emoji twice."""
    return len(text), len(text.encode("utf-16-le", "replace")) // 2
