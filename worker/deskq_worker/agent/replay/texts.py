"""Binds typed text to the columns that it is made of."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from deskq_schemas.template import SECRET

Row = Mapping[str, str]
"""The values of the template's columns, as the task shows them."""
Reading = tuple[str, ...]
"""Constant text and columns' names by turns, with constant text first and last."""

LINE_PREFIX = "lines."
"""Keeps a line's columns apart from its row's."""
_MOST_READINGS = 64


def readings(text: str, row: Row, task_words: str) -> list[Reading]:
    """Every way in which `text` can be made of the row's values. Later rows rule some out.

    A number that is neither the row's nor in the task, such as today's date, is no constant."""
    numbers = set(re.findall(r"\d+", task_words))
    return [
        reading
        for reading in islice(_readings(text, row), _MOST_READINGS)
        if numbers.issuperset(re.findall(r"\d+", " ".join(reading[::2])))
    ]


def _readings(text: str, row: Row) -> Iterator[Reading]:
    secrets = {position for found in SECRET.finditer(text) for position in range(*found.span())}
    places = [
        (found.start(), -len(value), column)
        for column, value in row.items()
        for found in re.finditer(re.escape(value), text)
        if value and found.start() not in secrets
    ]
    for start, minus_length, column in sorted(places):
        for rest in _readings(text[start - minus_length :], row):
            yield text[:start], column, *rest
    yield (text,)


def written(reading: Reading, row: Row) -> str:
    return "".join(row[part] if n % 2 else part for n, part in enumerate(reading))


def columns_of(found: Sequence[Reading]) -> set[str]:
    return {column for reading in found for column in reading[1::2]}


def pieces(text: str, row: Row) -> list[str]:
    """Each Tab and Enter stands alone, as a model may as well press it as type it. Not so a text
    with a value that has several lines."""
    if any(re.search(r"[\t\r\n]", value) and value in text for value in row.values()):
        return [text]
    return [piece for piece in re.split(r"([\t\n])", re.sub(r"\r\n?", "\n", text)) if piece]


def in_words(reading: Reading) -> str:
    names = [f"{{{{{part.removeprefix(LINE_PREFIX)}}}}}" for part in reading]
    return "".join(names[n] if n % 2 else part for n, part in enumerate(reading))
