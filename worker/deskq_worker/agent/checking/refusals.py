"""Tells from a page's answer to a form that it was not taken, and whose doing that was."""

import re
from collections.abc import Sequence

from deskq_schemas.job import ErrorCode, JobError
from deskq_worker.agent.checking.comparison import is_same_value
from deskq_worker.agent.checking.presses import Press
from deskq_worker.agent.text import quoted
from deskq_worker.desktop.elements import Element, Page

_MOST_QUOTED = 6
_ERROR_PAGE_TEXTS = 12
_BROKEN = re.compile(
    r"server error|bad gateway|service unavailable|gateway time-?out", re.IGNORECASE
)
REFUSING = re.compile(
    r"^\W*error\b|\b(refused|rejected|denied|already exists"
    r"|(not|cannot|n['’]t)( be| been)? (saved?|stored?|allowed|accepted|posted|valid))\b",
    re.IGNORECASE,
)
_SUCCEEDING = re.compile(r"\b(success(ful(ly)?)?|saved|added|created|stored)\b", re.IGNORECASE)


def refusal_in(now: Page, press: Press, has_given_up: bool = False) -> JobError | None:
    """Once the model has given up too, a weaker sign will do."""
    if not (press.is_fresh and press.is_answered):
        return None
    words = _own_words(press)
    if fault := _fault_of_site(now, press, words):
        return _with_words("site_error", fault, press.answer)
    held, invalid = _holding_values(now.fields, press), _holding_values(now.invalid, press)
    is_worded_so = any(map(REFUSING.search, words))
    if invalid:
        problem = f"The form has come back with the field {invalid[0].label!r} marked as invalid."
    elif (held and is_worded_so) or (has_given_up and (is_worded_so or (held and words))):
        problem = "The application did not take the form."
    else:
        return None
    if _is_sign_in(press.page):
        return _with_words("site_error", "The site did not accept the sign-in.", press.answer)
    return _with_words("rejected", problem, press.answer)


def _holding_values(fields: Sequence[Element], press: Press) -> list[Element]:
    return [each for each in fields if any(is_same_value(v, each.value) for v in press.values)]


def _own_words(press: Press) -> list[str]:
    """Without the row's, which it may repeat. None count if any tells of success."""
    values = "|".join(re.escape(value) for value in press.values if len(value) > 3) or "^$"
    words = [re.sub(values, "", text, flags=re.IGNORECASE) for text in press.answer]
    return [] if any(_SUCCEEDING.search(REFUSING.sub("", text)) for text in words) else words


def _fault_of_site(now: Page, press: Press, words: Sequence[str]) -> str | None:
    doubt = "so it may not have been stored."
    if (now.is_error or press.led_to_error) and not (
        press.target and "tool" in press.target.states
    ):
        return f"The form led to a page that was not opened, {doubt}"
    if _is_sign_in(now) and not _passwords(press.page) and len(press.values) > 1:
        return f"The form led to a sign-in page, {doubt}"
    if len(now.texts) < _ERROR_PAGE_TEXTS and any(map(_BROKEN.search, words)):
        return f"The form led to an error of the site, {doubt}"
    return None


def _with_words(code: ErrorCode, problem: str, answer: Sequence[str]) -> JobError:
    telling = answer if len(answer) <= _MOST_QUOTED else list(filter(REFUSING.search, answer))
    words = " ".join(quoted(text, 300) for text in telling[:_MOST_QUOTED])
    return JobError(code=code, message=f"{problem} It says: {words}" if words else problem)


def _passwords(page: Page) -> int:
    return sum(each.role == "password" for each in page.fields)


def _is_sign_in(page: Page) -> bool:
    return _passwords(page) == 1 and 1 < len(page.fields) <= 3
