"""Puts a row's values into a text: as plain text, and once. A section repeats for its lines."""

import json
import re
import unicodedata
from collections import ChainMap
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any
from urllib.parse import quote, urlsplit

from deskq_schemas import limits

LINES = "lines"

_NAME_AND_END = r"([^{}]*[^{}\s]|)\s*\}\}"  # a lazy match would take quadratic time on spaces
SECRET = re.compile(r"\{\{\s*(?:secret|totp)\." + _NAME_AND_END)
"""Stands for a secret, or for the one-time code that is made from it."""
ONE_TIME_CODE = re.compile(r"\{\{\s*totp\." + _NAME_AND_END)
_PLACEHOLDER = re.compile(r"\{\{\s*(?![\s}]|secret\.|totp\.)" + _NAME_AND_END)
_TAG = r"\{\{ {0,9}([#/]) {0,9}lines {0,9}\}\}"
# One that has a line to itself leaves no empty line behind.
_SECTION_TAG = re.compile(rf"^[ \t]*{_TAG}[ \t]*\r?(?:\n|\Z)|{_TAG}", re.MULTILINE | re.IGNORECASE)


@lru_cache(maxsize=4096)
def column_key(name: str) -> str:
    """The same for "First name", "first_name" and " FIRST  NAME "."""
    return "".join(re.split(r"[\s_-]+", unicodedata.normalize("NFKC", name).casefold()))


@lru_cache(maxsize=64)
def _parts(template: str) -> tuple[str, ...]:
    """Every second one is a section."""
    marks = "".join(alone or inline for alone, inline in _SECTION_TAG.findall(template))
    if marks != "#/" * (len(marks) // 2):
        raise ValueError("each {{#lines}} needs a {{/lines}} after it, and before the next")
    return tuple(_SECTION_TAG.split(template)[::3])


def has_section(texts: Iterable[str]) -> bool:
    """A `ValueError` if one is not closed."""
    return any([len(_parts(text)) > 1 for text in texts])  # noqa: C419 (all are checked)


def columns_in(texts: Iterable[str]) -> list[str]:
    return _names_in(part for text in texts for part in _SECTION_TAG.split(text)[::3])


def head_columns_in(texts: Iterable[str]) -> list[str]:
    return _names_in(part for text in texts for part in _parts(text)[::2])


def line_columns_in(texts: Iterable[str]) -> list[str]:
    return _names_in(part for text in texts for part in _parts(text)[1::2])


def _names_in(parts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(name for part in parts for name in _PLACEHOLDER.findall(part)))


def lines_in(row: Mapping[str, Any] | None) -> list[dict[str, Any]]:
    """None, unless they are a list of rows."""
    lines = (row or {}).get(LINES)
    is_list = isinstance(lines, list) and all(isinstance(line, dict) for line in lines)
    return lines if is_list and lines else []


def line_within(row: Mapping[str, Any], line: Mapping[str, Any]) -> Mapping[str, Any]:
    """A line also has those of its row's columns that it has not got itself."""
    own = set(map(column_key, line))
    return ChainMap(dict(line), {name: row[name] for name in row if column_key(name) not in own})


def require_lines(row: Mapping[str, Any], optional: Collection[str] = ()) -> list[dict[str, Any]]:
    if not (lines := lines_in(row)) and (row.get(LINES) or LINES not in optional):
        raise ValueError(f"{LINES!r} must be a list of one or more objects, for {{{{#lines}}}}")
    return lines


def render(
    template: str,
    row: Mapping[str, Any],
    optional: Collection[str] = (),
    escape: Callable[[str], str] = str,
) -> str:
    """A `ValueError` names the column that is missing or unusable."""
    pieces, own_words, length = [], [], 0
    for part, values, place in _repeated(template, row, optional):
        own_words.append(part)
        texts: dict[str, str] = {}
        for index, piece in enumerate(_PLACEHOLDER.split(part)):
            try:
                if index % 2 and piece not in texts:
                    texts[piece] = escape(cell(values, piece, optional))
            except ValueError as error:
                raise ValueError(f"{place}{error}") from None
            pieces.append(texts[piece] if index % 2 else piece)
            length += len(pieces[-1])
            if length > limits.TASK_CHARACTERS:  # before it is built, however large it would be
                raise ValueError(f"its task is longer than {limits.TASK_CHARACTERS:,} characters")
    text = "".join(pieces)
    # Also catches two values that only together spell a secret's placeholder.
    if "{{" in text and _secrets_in(text) != [s for part in own_words for s in _secrets_in(part)]:
        raise ValueError("a value must not contain {{secret.NAME}} or {{totp.NAME}}")
    return text


def _repeated(
    template: str, row: Mapping[str, Any], optional: Collection[str]
) -> Iterator[tuple[str, Mapping[str, Any], str]]:
    """Each part, with its values and how an error in those begins."""
    for index, part in enumerate(_parts(template)):
        if index % 2 == 0:
            yield part, row, ""
            continue
        for number, line in enumerate(require_lines(row, optional), 1):
            yield part, line_within(row, line), f"in line {number} of its lines, "


def _secrets_in(text: str) -> list[str]:
    return [found[0] for found in SECRET.finditer(text)]


def without_columns(template: str) -> str:
    """For checking the form of what the template will give."""
    return _PLACEHOLDER.sub("x", template)


def render_address(template: str, row: Mapping[str, Any], optional: Collection[str] = ()) -> str:
    """A value can neither change the host, add a parameter nor lead up the path."""
    if not columns_in([template]):
        return template
    if not re.match(r"https?://[^/?#\\{]+[/?#]", template):
        raise ValueError("a column can stand only in an address, and only after its host")
    address = render(template, row, optional, lambda value: quote(value, safe=""))
    if _dot_segments(address) != _dot_segments(without_columns(template)):
        raise ValueError("a value in an address must not be '.' or '..'")
    return address


def _dot_segments(address: str) -> int:
    return sum(part in (".", "..") for part in urlsplit(address).path.split("/"))


def require_secrets(given: Container[str], **texts: str | None) -> None:
    """A `ValueError` names the first text that asks for a secret which is not among `given`."""
    for field, text in texts.items():
        for name in SECRET.findall(text or ""):
            if name not in given:
                raise ValueError(f"{field}: names the secret {name!r}, which was not given")


def cell(row: Mapping[str, Any], name: str, optional: Collection[str] = ()) -> str:
    """As a template shows it."""
    columns = [name] if name in row else [c for c in row if column_key(c) == column_key(name)]
    value = row[columns[0]] if columns else None
    is_empty = value is None or (isinstance(value, str) and not value.strip())
    if is_empty and len(columns) < 2 and column_key(name) in map(column_key, optional):
        return ""
    if len(columns) != 1:
        raise ValueError(f"there is {'more than one' if columns else 'no'} column {name!r}")
    if is_empty:
        raise ValueError(f"{name!r} is empty, and the template needs it")
    if isinstance(value, dict | list):
        raise ValueError(f"{name!r} must be text or a number")
    return value if isinstance(value, str) else json.dumps(value)
