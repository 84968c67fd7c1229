"""What a job's `launch` entries mean on this machine. A job never supplies a command line."""

import os
import shlex
import shutil
import sys
from collections.abc import Mapping

from deskq_schemas.job import is_web_address
from deskq_worker.desktop.protocol import DesktopError

_EDITORS = ("mousepad", "gnome-text-editor", "gedit", "kate")
_BROWSERS = ("chromium", "chromium-browser", "google-chrome", "firefox")
_CHROMIUM_FLAGS = (
    "--no-first-run --no-default-browser-check --start-maximized --password-store=basic "
    "--disable-background-networking --disable-component-update --disable-sync --new-window"
)


def default_apps() -> dict[str, str]:
    if sys.platform == "win32":
        return {"editor": "notepad", "browser": "explorer"}
    if sys.platform == "darwin":
        return {"editor": "open -a TextEdit", "browser": "open -a Safari"}
    editor, browser = (
        next(filter(shutil.which, choices), choices[0]) for choices in (_EDITORS, _BROWSERS)
    )
    if "chrom" in browser:
        browser += f" {_CHROMIUM_FLAGS}"
        if os.geteuid() == 0:  # as root, or in a container, its sandbox cannot start
            browser += " --no-sandbox --test-type"
    return {"editor": editor, "browser": browser}


def available_apps(configured: Mapping[str, str]) -> set[str]:
    """The configured and built-in apps whose programs are installed."""
    apps = default_apps() | dict(configured)
    return {name for name, command in apps.items() if _is_installed(command)}


def _is_installed(command: str) -> bool:
    try:
        return shutil.which(shlex.split(command)[0]) is not None
    except (ValueError, IndexError):  # an open quote, or no command at all
        return False


def command_for(target: str, configured: Mapping[str, str]) -> list[str]:
    apps = default_apps() | dict(configured)
    name, arguments = ("browser", [target]) if is_web_address(target) else (target, [])
    if name not in apps:
        raise DesktopError(
            f"This worker has no app named {name!r}, only {', '.join(sorted(apps))}. "
            "DESKQ_APPS adds more."
        )
    command = shlex.split(apps[name])
    if not shutil.which(command[0]):
        raise DesktopError(f"The app {name!r} needs {command[0]}, which this worker lacks.")
    return command + arguments
