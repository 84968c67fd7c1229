"""Texts that are the same in every row, but for the row's own values, numbers and dates."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from urllib.parse import unquote_plus

from deskq_worker.agent.replay.texts import Reading, Row

Pattern = Reading
"""Its constant parts have # for each number."""
Sample = tuple[Sequence[str], Row]

_SHORTEST_VALUE = 3  # a shorter one is everywhere by chance
_SAMPLES_READ = 3
_CALENDAR = (
    r"\b(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?"
    r"|Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?"
    r"|(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day|[AP]M)\b\.?|\b[ap]\.m\."
)
_NUMBER = rf"(?:\d+|{_CALENDAR})(?:[.,:/ -]{{0,2}}(?:\d+|{_CALENDAR}))*+"


def may_be_of_today(text: str) -> bool:
    """As a day in a calendar is, or a month or a year in a list."""
    return bool(re.fullmatch(rf"\d\d?|20\d\d|{_CALENDAR}|.*\b20\d\d\b.*", text))


def masked(text: str) -> str:
    """A count's noun loses its plural too."""
    return re.sub(r"(?<=# )(\w+)s\b", r"\1", re.sub(_NUMBER, "#", text))


def place_of(address_or_title: str, row: Row) -> str:
    values = {value for value in row.values() if len(value) >= _SHORTEST_VALUE}
    if not (address := re.match(r"(\w+://[^/]*)([^?]*)", address_or_title)):
        return masked("#".join(blanked(address_or_title, row)[::2])).strip("* ")
    parts = map(unquote_plus, address[2].split("/"))
    return address[1] + "/".join("#" if p in values or re.search(r"\d", p) else p for p in parts)


def blanked(text: str, row: Row, always: Iterable[str] = ()) -> Pattern:
    """`always` are columns that count however short their values are."""
    columns = {row[c]: c for c in reversed(list(row)) if len(row[c]) >= _SHORTEST_VALUE}
    columns |= {row[column]: column for column in always if row[column]}
    values = sorted((value for value in columns if value in text), key=len, reverse=True)
    found = "|".join(map(re.escape, values))
    parts = re.split(rf"(?<!\w)({found})(?!\w)", text) if values else [text]
    return tuple(columns[part] if n % 2 else masked(part) for n, part in enumerate(parts))


def expression(pattern: Pattern, row: Row, free: Mapping[str, str] = {}) -> re.Pattern[str]:
    """`free` has an expression for each column that is to be read, and not compared."""
    parts = []
    for n, part in enumerate(pattern):
        if n % 2:
            parts.append(free.get(part) or (re.escape(row[part]) if part in row else "(?!)"))
        else:
            plain = re.sub(r"(?<=\\#\\ )(\w+)", r"\1s?", re.escape(part))
            parts.append(plain.replace(r"\#", f"(?:{_NUMBER}|#)"))
    return re.compile("".join(parts))


def absent(patterns: Iterable[Pattern], texts: Sequence[str], row: Row) -> list[Pattern]:
    plain = set(map(masked, texts))

    def shows(pattern: Pattern) -> bool:
        if len(pattern) == 1:
            return pattern[0] in plain
        is_blank = any(row.get(column) == "" for column in pattern[1::2])
        return is_blank or any(map(expression(pattern, row).fullmatch, texts))

    return [pattern for pattern in patterns if not shows(pattern)]


def common(samples: Sequence[Sample]) -> tuple[Pattern, ...]:
    """A value that has never varied may be on the page by chance, and counts as a constant."""
    found: dict[Pattern, None] = {}
    for texts, row in samples[:_SAMPLES_READ]:
        own = {c: row[c] for c in row if any(other.get(c) != row[c] for _, other in samples)}
        kinds = ((blanked(t, own), blanked(t, own, own), (masked(t),)) for t in texts)
        found |= dict.fromkeys(chain.from_iterable(kinds))
    for texts, row in samples:
        for pattern in absent(found, texts, row):
            del found[pattern]
    return tuple(found)


def words_in(texts: Iterable[str]) -> set[str]:
    words = re.findall(r"[^\W\d_]{2,}", masked(" ".join(texts)).casefold())
    return {word.removesuffix("s") for word in words}
