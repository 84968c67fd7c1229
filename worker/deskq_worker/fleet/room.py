"""Whether a worker's own disks have room for another job."""

import shutil
import tempfile
from pathlib import Path

from deskq_schemas import limits

_LEAST_BYTES = 100 * limits.MIB  # a browser's profile, and a job's files


def lack_of_room(data_dir: Path) -> str | None:
    for folder in (Path(tempfile.gettempdir()), data_dir):
        if folder.exists() and shutil.disk_usage(folder).free < _LEAST_BYTES:
            return f"The disk of {folder} has under {_LEAST_BYTES // limits.MIB} MiB free."
    return None
