"""Starting programs on a desktop, with none of the worker's credentials."""

import asyncio
import os
import shlex
import shutil
import sys
from collections.abc import Iterable, Mapping, Sequence
from subprocess import DEVNULL
from typing import Any

from deskq_schemas.errors import DeskqError

_DEBIAN_PACKAGES = {"Xvfb": "xvfb", "setpriv": "util-linux", "tesseract": "tesseract-ocr"}

# What a program needs to find its way about a person's session. No prefix here covers a key.
_SESSION_VARIABLES = (
    *("PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "LANGUAGE", "TZ", "TMPDIR"),
    *("DISPLAY", "XAUTHORITY", "DBUS_SESSION_BUS_ADDRESS", "DESKTOP_SESSION"),
    "AT_SPI_BUS_ADDRESS",
    *("SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PATHEXT", "TEMP", "TMP"),
    *("USERNAME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "ALLUSERSPROFILE", "PUBLIC"),
    *("HOMEDRIVE", "HOMEPATH", "HOMESHARE", "COMPUTERNAME", "LOGONSERVER", "SESSIONNAME", "OS"),
    *("USERDOMAIN", "USERDNSDOMAIN", "NUMBER_OF_PROCESSORS", "PSMODULEPATH", "DRIVERDATA"),
    *("PROGRAMDATA", "PROGRAMFILES", "PROGRAMFILES(X86)", "PROGRAMFILES(ARM)", "PROGRAMW6432"),
    *("ONEDRIVE", "ONEDRIVECOMMERCIAL", "ONEDRIVECONSUMER"),
)
_SESSION_PREFIXES = ("LC_", "XDG_", "COMMONPROGRAM", "PROCESSOR_")


def session_environment() -> dict[str, str]:
    return {
        name: value
        for name, value in os.environ.items()
        if name.upper() in _SESSION_VARIABLES or name.upper().startswith(_SESSION_PREFIXES)
    }


def regional_environment() -> dict[str, str]:
    """The worker's time zone and locale. The plain C locale could not show a user's text."""
    return {"LANG": "C.UTF-8"} | {
        name: value
        for name, value in os.environ.items()
        if name.startswith("LC_") or name in ("LANG", "LANGUAGE", "TZ")
        if value not in ("", "C", "POSIX")
    }


def has_clipboard() -> bool:
    return sys.platform != "linux" or any(map(shutil.which, ("xclip", "xsel")))


def split_command(command: str) -> list[str]:
    """As a shell would, but on Windows a backslash is part of a path. `ValueError` if it cannot."""
    words = shlex.shlex(command, posix=True)
    words.whitespace_split, words.commenters = True, ""
    if sys.platform == "win32":
        words.escape, words.quotes = "", '"'
    return list(words)


def require_programs(programs: Iterable[str]) -> None:
    missing = [program for program in programs if not shutil.which(program)]
    if missing:
        packages = " ".join(_DEBIAN_PACKAGES.get(program, program) for program in missing)
        raise DeskqError(
            f"Not installed: {', '.join(missing)}. On Debian or Ubuntu: sudo apt install {packages}"
        )


def tethered(command: Sequence[str], signal: str = "KILL", user: str | None = None) -> list[str]:
    """`command`, made to get `signal` when we die, however we die. Linux only."""
    as_user = []
    if user and sys.platform != "win32":
        import pwd

        group = pwd.getpwnam(user).pw_gid
        as_user = [f"--reuid={user}", f"--regid={group}", "--init-groups", "--no-new-privs"]
    return ["setpriv", *as_user, f"--pdeathsig={signal}", "--", *command]


async def spawn(
    command: Sequence[str], environment: Mapping[str, str], **options: Any
) -> asyncio.subprocess.Process:
    """In a session of its own, so that Ctrl-C in the worker's terminal does not reach it."""
    quiet: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), DEVNULL)
    return await asyncio.create_subprocess_exec(
        *command, env=environment, start_new_session=True, **(quiet | options)
    )
