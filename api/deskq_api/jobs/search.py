"""Finds jobs by their words and their times. Redis narrows them down, a short script at a time."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from deskq_schemas.job import Job

_LETTERS = 60  # as much of a text as Redis looks for
_ALIKE = str.maketrans("İıς", "iiσ")
_ANY_I = b"\xc4?[i\xb0\xb1]"


@dataclass(frozen=True)
class Search:
    text: str | None = None
    since: datetime | None = None
    before: datetime | None = None
    row: int | None = None
    retried: bool | None = None

    def __bool__(self) -> bool:
        return bool(self.text or self.since or self.before or self.row) or self.retried is not None

    @property
    def arguments(self) -> dict[str, Any]:
        times = {"since": self.since, "before": self.before}
        given = {name: round(time.timestamp() * 1000) for name, time in times.items() if time}
        # Lua sees JSON, in which these characters are escaped. JSON cannot carry half a letter.
        stretches = re.split(r'["\\/\x00-\x1f\x7f]', _folded(self.text or ""))
        phrase = max(stretches, key=len).strip()[:_LETTERS].strip()
        patterns = {"phrase": list(_pattern(phrase)) if phrase else None}
        if " " in phrase:
            patterns["last_word"] = list(_pattern(phrase.split()[-1]))
        plain = max(re.findall(r"[ -hj-~]*", phrase), key=len)
        patterns["plain"] = list(plain.encode())  # which is found far sooner than a pattern
        return {**patterns, "row": self.row, "retried": self.retried, **given}

    def finds(self, job: Job) -> bool:
        text, numbers = _folded(self.text or ""), job.line_numbers or ()
        return (
            any(text in _folded(each) for each in _texts_of(job))
            and self.row in (None, job.row_number or job.position, *numbers)
            and self.retried in (None, bool(job.retried_by))
            and (not self.since or job.created_at >= self.since)
            and (not self.before or job.created_at < self.before)
        )


def _texts_of(job: Job) -> Iterator[str]:
    yield from (job.task, job.id, job.key or "")
    yield from (job.error.code, job.error.message) if job.error else ()
    for value in (job.row or {}).values():
        yield value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _folded(text: str) -> str:
    """The same whatever its case and its kind of spaces."""
    return " ".join(text.translate(_ALIKE).lower().translate(_ALIKE).split())


def _pattern(text: str) -> bytes:
    """For Lua, which knows only bytes and ASCII's cases. It may match too much."""
    return b"".join(map(_pattern_of_letter, text))


def _pattern_of_letter(letter: str) -> bytes:
    if letter == "i":
        return _ANY_I
    if letter.isascii():
        return (f"%{letter}" if letter in "^$*+?.([%-)]" else letter).encode()
    cases = {letter, letter.upper(), letter.title(), *"ς" * (letter == "σ")}
    spellings = [each.encode() for each in cases if len(each) == 1 and not each.isascii()]
    if len(set(map(len, spellings))) > 1:
        return b"[\xc2-\xf4][\x80-\xbf]+"
    return b"".join(b"[%s]" % bytes(set(each)) for each in zip(*spellings, strict=True))
