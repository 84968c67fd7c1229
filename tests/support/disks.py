"""Disks that fill up."""

import os
import resource
import shlex
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.support.processes import require


def with_own_disk(folder, megabytes):
    """A prefix for a command, which alone sees a small disk in memory there."""
    own_mounts = "unshare", "--map-root-user", "--mount"
    require(subprocess.run([*own_mounts, "true"]).returncode == 0, "user namespaces")
    folder.mkdir(parents=True, exist_ok=True)
    mount = f"mount -t tmpfs -o size={megabytes}m none {shlex.quote(str(folder))}"
    return *own_mounts, "sh", "-c", f'{mount} && exec "$@"', "sh"


@contextmanager
def filled(process, folder):
    ballast = Path(f"/proc/{process.popen.pid}/root{folder}/ballast")
    with ballast.open("wb", buffering=0) as file, suppress(OSError):
        while True:
            os.write(file.fileno(), bytes(2**20))
    try:
        yield
    finally:
        ballast.unlink(missing_ok=True)


@contextmanager
def refusing_writes(process):
    """No file of the process can grow, as on a full disk, but on one that it keeps when it ends."""
    limits = resource.prlimit(process.popen.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(process.popen.pid, resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        yield
    finally:
        resource.prlimit(process.popen.pid, resource.RLIMIT_FSIZE, limits)
