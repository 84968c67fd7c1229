"""deskq as a user installs it, without the packages that only the tests need."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
UV = sys.executable, "-m", "uv"


def sh(*command, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def installed(requirement, folder, *options):
    """The `deskq` command of a new virtual environment."""
    venv = folder / "venv"
    sh(*UV, "venv", "--python", sys.executable, venv)
    constraints = "--constraint", ROOT / "constraints.txt"
    sh(*UV, "pip", "install", "--python", venv, *constraints, *options, requirement)
    return venv / "bin" / "deskq"
