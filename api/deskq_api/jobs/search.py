"""Finds jobs by their words and their times. Redis narrows them down, a short script at a time."""

import itertools
import json
import re
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from deskq_schemas.job import Job

_CASED_LETTERS = 3


@dataclass(frozen=True)
class Search:
    text: str | None = None
    since: datetime | None = None
    before: datetime | None = None

    def __bool__(self) -> bool:
        return bool(self.text or self.since or self.before)

    @property
    def arguments(self) -> dict[str, Any]:
        times = {"since": self.since, "before": self.before}
        given = {name: round(time.timestamp() * 1000) for name, time in times.items() if time}
        return {"needles": _needles((self.text or "").lower()), **given}

    def finds(self, job: Job) -> bool:
        values = (v if isinstance(v, str) else json.dumps(v) for v in (job.row or {}).values())
        has_text = any((self.text or "").lower() in each.lower() for each in (job.task, *values))
        is_late_enough = not self.since or job.created_at >= self.since
        return has_text and is_late_enough and (not self.before or job.created_at < self.before)


def _needles(text: str) -> list[str]:
    """Any job that has the text has one of these. Lua sees JSON, and knows only ASCII's cases."""
    stretch = max(re.split(r'["\\\x00-\x1f]', text), key=len)
    spellings: list[set[str]] = []
    for letter in stretch:
        spellings.append({letter} if letter.isascii() else {letter, letter.upper(), letter.title()})
        if sum(len(each) > 1 for each in spellings) == _CASED_LETTERS:
            break
    return list(map("".join, itertools.product(*spellings)))
