"""What a job's `launch` entries mean on this machine. A job never supplies a command line."""

import shlex
import shutil
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from deskq_schemas.encodings import UTF_8
from deskq_schemas.job import is_web_address
from deskq_worker.desktop.hosting.documents import file_for, import_options
from deskq_worker.desktop.hosting.preferences import chromium, libreoffice
from deskq_worker.desktop.hosting.preferences.seeding import is_known_browser, program_of
from deskq_worker.desktop.hosting.programs import split_command
from deskq_worker.desktop.protocol import DesktopError

_EDITORS = ("mousepad", "gnome-text-editor", "gedit", "kate")
_BROWSERS = ("chromium", "chromium-browser", "google-chrome", "firefox", "firefox-esr")
_LONGEST_SCRIPT = 8_000
_CHROMIUM_FLAGS = (
    "--no-first-run --no-default-browser-check --start-maximized --password-store=basic "
    "--disable-background-networking --disable-component-update --disable-sync --new-window"
)
# Hands an address to the default browser whole. To `explorer`, one with a query is a folder.
_WINDOWS_BROWSER = "rundll32 url.dll,FileProtocolHandler"


@dataclass(frozen=True)
class Launch:
    program: tuple[str, ...]
    """The app's command, which is the same for every job."""
    arguments: tuple[str, ...] = ()
    """What it is to open."""
    is_built_in: bool = True
    is_browser: bool = False

    @property
    def command(self) -> list[str]:
        return [*self.program, *self.arguments]


def default_apps() -> dict[str, str]:
    if sys.platform == "win32":
        return {"editor": "notepad", "browser": _WINDOWS_BROWSER} | _office_apps()
    if sys.platform == "darwin":
        return {"editor": "open -a TextEdit", "browser": "open -a Safari"} | _office_apps()
    editor, browser = (
        next(filter(_can_run, choices), choices[0]) for choices in (_EDITORS, _BROWSERS)
    )
    if "chrom" in browser:
        browser += f" {_CHROMIUM_FLAGS}"
    return {"editor": editor, "browser": browser} | _office_apps()


def _can_run(program: str) -> bool:
    """Not a snap, which cannot reach a job's folder or profile. Ubuntu starts those by scripts."""
    if (found := shutil.which(program)) is None:
        return False
    path = Path(found).resolve()
    with path.open("rb") as file:
        start = file.read(_LONGEST_SCRIPT)
    return path.name != "snap" and not (start.startswith(b"#!") and b"/snap/bin/" in start)


def _office_apps() -> dict[str, str]:
    program = libreoffice.find()
    if program is None:
        return {}
    quoted = f'"{program}"' if sys.platform == "win32" else shlex.quote(str(program))
    parts = {"spreadsheet": "calc", "document": "writer"}
    return {
        app: f"{quoted} --{part}" for app, part in parts.items() if libreoffice.has(program, part)
    }


def available_apps(configured: Mapping[str, str]) -> set[str]:
    """The configured and built-in apps whose programs are installed."""
    apps = default_apps() | dict(configured)
    return {name for name, command in apps.items() if _is_installed(command)}


def browser_takes_profiles(configured: Mapping[str, str]) -> bool:
    """It must be a Chromium, on the folder that deskq gives it."""
    command = (default_apps() | dict(configured))["browser"]
    is_chromium = _is_installed(command) and chromium.PROGRAM.fullmatch(
        program_of(split_command(command))
    )
    return bool(is_chromium) and "--user-data-dir" not in command


def _is_installed(command: str) -> bool:
    try:
        return shutil.which(split_command(command)[0]) is not None
    except (ValueError, IndexError):  # an open quote, or no command at all
        return False


def launch_for(
    target: str, configured: Mapping[str, str], files: Sequence[Path] = (), encoding: str = UTF_8
) -> Launch:
    """`files` are the job's. An office app opens the one of its kind."""
    apps = default_apps() | dict(configured)
    name = "browser" if is_web_address(target) else target
    if name not in apps:
        raise DesktopError(
            f"This worker has no app named {name!r}, only {', '.join(sorted(apps))}. "
            "DESKQ_APPS adds more."
        )
    program = split_command(apps[name])
    if not shutil.which(program[0]):
        raise DesktopError(f"The app {name!r} needs {program[0]}, which this worker lacks.")
    arguments = [target] if is_web_address(target) else []
    if file := file_for(name, files):
        is_libreoffice = libreoffice.PROGRAM.fullmatch(program_of(program))
        arguments = [*(import_options(file, encoding) if is_libreoffice else ()), str(file)]
    elif apps[name] == _WINDOWS_BROWSER and not arguments:
        arguments = ["https://"]  # any address brings the browser up, and this one leads nowhere
    is_browser = name == "browser" or is_known_browser(program)
    return Launch(tuple(program), tuple(arguments), name not in configured, is_browser)
