"""Puts a row's values into a text: as plain text, and once."""

import json
import re
import unicodedata
from collections.abc import Callable, Collection, Container, Iterable, Mapping
from functools import lru_cache
from typing import Any
from urllib.parse import quote, urlsplit

from deskq_schemas import limits

_NAME_AND_END = r"([^{}]*[^{}\s]|)\s*\}\}"  # a lazy match would take quadratic time on spaces
SECRET = re.compile(r"\{\{\s*(?:secret|totp)\." + _NAME_AND_END)
"""Stands for a secret, or for the one-time code that is made from it."""
ONE_TIME_CODE = re.compile(r"\{\{\s*totp\." + _NAME_AND_END)
_PLACEHOLDER = re.compile(r"\{\{\s*(?![\s}]|secret\.|totp\.)" + _NAME_AND_END)


@lru_cache(maxsize=4096)
def column_key(name: str) -> str:
    """The same for "First name", "first_name" and " FIRST  NAME "."""
    return "".join(re.split(r"[\s_-]+", unicodedata.normalize("NFKC", name).casefold()))


def columns_in(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(name for text in texts for name in _PLACEHOLDER.findall(text)))


def render(
    template: str,
    row: Mapping[str, Any],
    optional: Collection[str] = (),
    escape: Callable[[str], str] = str,
) -> str:
    """A `ValueError` names the column that is missing or unusable."""
    values: dict[str, str] = {}
    length = 0

    def value_of(found: re.Match[str]) -> str:
        nonlocal length
        if (name := found[1]) not in values:
            values[name] = escape(cell(row, name, optional))
        length += len(values[name])
        if length > limits.TASK_CHARACTERS:  # before the text is built, however large it would be
            raise ValueError(f"its task is longer than {limits.TASK_CHARACTERS:,} characters")
        return values[name]

    text = _PLACEHOLDER.sub(value_of, template)
    # Also catches two values that only together spell a secret's placeholder.
    if "{{" in text and _secrets_in(text) != _secrets_in(template):
        raise ValueError("a value must not contain {{secret.NAME}} or {{totp.NAME}}")
    return text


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
