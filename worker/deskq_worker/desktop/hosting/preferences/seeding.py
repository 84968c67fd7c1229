"""Gives a command the preferences that we have for its program."""

from collections.abc import Sequence
from pathlib import Path

from deskq_worker.desktop.hosting.preferences import chromium, firefox, libreoffice

_FAMILIES = chromium, firefox, libreoffice


def seed(folder: Path) -> None:
    """Write every program's preferences, unless `folder` has them."""
    for family in _FAMILIES:
        family.seed(folder)


def with_preferences(command: Sequence[str], folder: Path) -> list[str]:
    """`folder` must be seeded. A command that names a profile of its own keeps it."""
    program = program_of(command)
    for family in _FAMILIES:
        if family.PROGRAM.fullmatch(program):
            return [*command, *family.options(command, folder)]
    return list(command)


def preloading(command: Sequence[str], folder: Path) -> list[str] | None:
    """A command that loads the program and shows nothing, for a later `command` to hand over to.
    Never with a profile of the user's own, which the job in hand may be using."""
    for family in (chromium, libreoffice):
        if family.PROGRAM.fullmatch(program_of(command)):
            options = family.options(command, folder)
            if any(folder.name in option for option in options):
                return list(family.without_window([*command, *options]))
    return None


def is_known_browser(command: Sequence[str]) -> bool:
    return any(family.PROGRAM.fullmatch(program_of(command)) for family in (chromium, firefox))


def without_sandbox(command: Sequence[str]) -> list[str]:
    """For where Chromium's own cannot start, as for root."""
    is_chromium = chromium.PROGRAM.fullmatch(program_of(command))
    return [*command, *(["--no-sandbox", "--test-type"] if is_chromium else [])]


def program_of(command: Sequence[str]) -> str:
    """Also of `env GTK_THEME=Adwaita chromium`."""
    names = (Path(word).name for word in command if "=" not in word)
    return next((name for name in names if name != "env"), "")
