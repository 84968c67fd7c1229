"""What Chromium knows of sign-ins: its cookies and local storage, packed as a zip file."""

import io
import json
import shutil
import signal
import socket
import struct
import time
import zipfile
from contextlib import suppress
from pathlib import Path

import psutil

from deskq_schemas import limits
from deskq_schemas.errors import DeskqError
from deskq_worker.desktop.hosting.preferences import chromium

_KEPT = "Cookies", "Cookies-*", "Network/Cookies*", "Local Storage/leveldb/*"
_CLOSING_SECONDS = 15


class UnusableProfile(DeskqError):
    pass


def unpack(content: bytes, desktop_folder: Path) -> None:
    """While no browser runs. Empty `content` makes a new profile."""
    folder = desktop_folder / chromium.FOLDER / "Default"
    shutil.rmtree(folder.parent)
    chromium.seed(desktop_folder)
    if content:
        try:
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                archive.extractall(folder)
        except (zipfile.BadZipFile, OSError) as error:
            raise UnusableProfile(f"It cannot be unpacked: {error}") from None
    # Only a browser that is to carry on where it left off keeps its session cookies.
    preferences = json.loads((folder / "Preferences").read_bytes())
    preferences["session"] = {"restore_on_startup": 1}
    (folder / "Preferences").write_text(json.dumps(preferences))


def close_browser(desktop_folder: Path) -> None:
    """It writes cookies late, and SIGINT is the signal at which it writes all and asks nothing."""
    # None may have been started. Its lock names it by an id that holds only where it is confined.
    with suppress(OSError, psutil.Error), socket.socket(socket.AF_UNIX) as line:
        line.connect(str(desktop_folder / chromium.FOLDER / "SingletonSocket"))
        peer = line.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, struct.calcsize("3i"))
        line.close()
        browser = psutil.Process(struct.unpack("3i", peer)[0])
        if browser.uids().real == desktop_folder.stat().st_uid:
            parts = [browser, *browser.children(recursive=True)]
            browser.send_signal(signal.SIGINT)
            _await_end(parts)


def _await_end(processes: list[psutil.Process]) -> None:
    give_up_at = time.monotonic() + _CLOSING_SECONDS
    while any(map(_is_running, processes)):
        if time.monotonic() > give_up_at:
            raise UnusableProfile(f"The browser did not close within {_CLOSING_SECONDS} seconds.")
        time.sleep(0.02)


def _is_running(process: psutil.Process) -> bool:
    with suppress(psutil.Error):  # waiting for it would take its status from its parent
        return bool(process.status() != psutil.STATUS_ZOMBIE)
    return False


def pack(desktop_folder: Path) -> bytes:
    """Once no program runs, as one could make a name lead to a file that is not its own."""
    folder = desktop_folder / chromium.FOLDER / "Default"
    found = (path for pattern in _KEPT for path in folder.glob(pattern))
    files = [path for path in found if path.is_file() and path.resolve() == path]
    if sum(path.stat().st_size for path in files) > limits.PROFILE_BYTES:
        raise UnusableProfile(f"It is larger than {limits.PROFILE_BYTES // limits.MIB} MiB.")
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for path in files:
            archive.write(path, path.relative_to(folder))
    return content.getvalue()
