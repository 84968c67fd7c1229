"""A release, built from git history. `Fleet(folder, release=...)` runs one."""

import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from tests.support.processes import clean_environment, require

FIRST, LAST = "cc33057", "f352bd7"
_REPOSITORY = Path(__file__).parents[2]
_PACKAGES = (
    "deskq",
    "schemas/deskq_schemas",
    "store/deskq_store",
    "api/deskq_api",
    "worker/deskq_worker",
)


@dataclass(frozen=True)
class Release:
    folder: Path

    @property
    def settings(self):
        """With these, a process loads the release's code, and today's dependencies."""
        roots = [str((self.folder / package).parent) for package in _PACKAGES]
        return {"PYTHONPATH": os.pathsep.join(roots)}

    def python(self, code):
        """What the code prints."""
        result = subprocess.run(
            [sys.executable, "-P", "-c", code],
            env=clean_environment(**self.settings),
            capture_output=True,
            text=True,
        )
        assert result.returncode == 0, result.stderr
        return result.stdout


def release_at(commit, folder):
    _unpack(folder, commit)
    _check_that_it_is_loaded(release := Release(folder))
    return release


def _unpack(folder, commit):
    archive = subprocess.run(["git", "archive", commit], cwd=_REPOSITORY, capture_output=True)
    require(archive.returncode == 0, f"git history back to {commit} (git fetch --unshallow)")
    folder.mkdir(exist_ok=True)
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)


def _check_that_it_is_loaded(release):
    """Or a test would compare today's code with itself."""
    names = [Path(package).name for package in _PACKAGES]
    loaded = release.python(f"for name in {names}: print(*__import__(name).__path__)")
    assert loaded.splitlines() == [str(release.folder / package) for package in _PACKAGES]
