"""This version of deskq. pyproject.toml reads it from here."""

import re

VERSION = "0.3.0"


def is_older(version: str | None, than: str) -> bool:
    """A worker from before 0.2 reports none."""
    return _numbers(version or "") < _numbers(than)


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:3]]
