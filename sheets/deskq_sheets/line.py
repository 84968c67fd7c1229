"""What a file has at one place, whatever its format."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, slots=True)
class Line:
    number: int
    values: dict[str, Any]
    problem: str | None = None
    """As it follows the line's number in a sentence."""
    is_hidden: bool = False
    roundings: tuple[str, ...] = ()
    is_undone: bool = False
    """It is in a file of results, and its job did not do it."""
    earlier_key: str | None = None
    """That job's."""
    members: tuple[int, ...] = ()
    """Of a record that is made of several rows, their numbers."""


def unpadded(text: str) -> str:
    """A fixed-width export fills a value up with NULs."""
    return text.rstrip(" \0").lstrip("\0") if "\0" in text else text
