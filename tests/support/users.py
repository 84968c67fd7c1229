"""Runs a worker as an ordinary user, from a suite that runs as root."""

import os
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

import deskq

ORDINARY = "nobody"


def require_root():
    if os.geteuid():
        pytest.skip("needs root, to be another user")


def own_folder(fleet, user):
    """Short enough for Chromium's socket, and within that user's reach."""
    folder = Path(fleet.enter_context(tempfile.TemporaryDirectory()))
    if os.geteuid() == 0:
        shutil.chown(folder, user)
    return folder


def becoming(user, folder):
    """A command's prefix. Python may lie in root's home, so a private view opens the way to it."""
    if os.geteuid() or user == "root":
        return ["env", "--chdir", folder]
    needed = {Path(sys.base_prefix), Path(sys.prefix), Path(deskq.__file__).parents[1]}
    closed = {
        path: parent
        for path in sorted(needed)
        for parent in path.parents
        if not parent.stat().st_mode & 0o001
    }
    steps = []
    for number, path in enumerate(closed):
        steps += [["mount", "--mkdir", "--bind", path, folder / f".{number}"]]
    steps += [["mount", "-t", "tmpfs", "none", parent] for parent in set(closed.values())]
    for number, path in enumerate(closed):
        steps += [["mount", "--mkdir", "--move", folder / f".{number}", path]]
    script = "".join(f"{shlex.join(map(str, step))}; " for step in steps) + 'exec "$@"'
    dropping = [f"--reuid={user}", "--regid=nogroup", "--clear-groups", "--pdeathsig=KILL"]
    return [
        "unshare",
        "--mount",
        "sh",
        "-ec",
        script,
        "sh",
        "setpriv",
        *dropping,
        "env",
        "-C",
        folder,
    ]
