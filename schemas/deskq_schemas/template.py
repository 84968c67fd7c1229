"""Puts a row's values into a text: as plain text, and once."""

import json
import re
import unicodedata
from collections.abc import Container, Iterable, Mapping
from typing import Any

SECRET = re.compile(r"\{\{\s*secret\.([^{}]*?)\s*\}\}")
_PLACEHOLDER = re.compile(r"\{\{\s*(?!\s|secret\.)([^{}]+?)\s*\}\}")


def column_key(name: str) -> str:
    """The same for "First name", "first_name" and " FIRST  NAME "."""
    return "".join(re.split(r"[\s_-]+", unicodedata.normalize("NFKC", name).casefold()))


def columns_in(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(name for text in texts for name in _PLACEHOLDER.findall(text)))


def render(template: str, row: Mapping[str, Any]) -> str:
    """A `ValueError` names the column that is missing or unusable."""
    text = _PLACEHOLDER.sub(lambda found: _cell(row, found[1]), template)
    # Also catches two values that only together spell a secret's placeholder.
    if "secret." in text and SECRET.findall(text) != SECRET.findall(template):
        raise ValueError("a value must not contain {{secret.NAME}}")
    return text


def require_secrets(given: Container[str], **texts: str | None) -> None:
    """A `ValueError` names the first text that asks for a secret which is not among `given`."""
    for field, text in texts.items():
        for name in SECRET.findall(text or ""):
            if name not in given:
                raise ValueError(f"{field}: names the secret {name!r}, which was not given")


def _cell(row: Mapping[str, Any], name: str) -> str:
    columns = [name] if name in row else [c for c in row if column_key(c) == column_key(name)]
    if len(columns) != 1:
        raise ValueError(f"there is {'more than one' if columns else 'no'} column {name!r}")
    value = row[columns[0]]
    if value is None or (isinstance(value, str) and not value.strip()):
        raise ValueError(f"{name!r} is empty, and the template needs it")
    if isinstance(value, dict | list):
        raise ValueError(f"{name!r} must be text or a number")
    return value if isinstance(value, str) else json.dumps(value)
