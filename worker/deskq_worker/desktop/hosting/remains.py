"""What outlasts a virtual desktop: its folder, with the browser's profile, and stray programs."""

from contextlib import suppress
from pathlib import Path

import psutil

from deskq_worker.desktop.hosting.scratch import Scratch


def authority_in(folder: Path) -> Path:
    """The desktop's X cookie. Every program on the desktop inherits this path."""
    return folder / "Xauthority"


def kill_strays(folder: Path) -> None:
    authority = str(authority_in(folder))
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if process.environ().get("XAUTHORITY") == authority:
                process.kill()


def remove_abandoned_desktops() -> None:
    for scratch in Scratch.abandoned("desktop"):
        kill_strays(scratch.path)
        scratch.remove()
