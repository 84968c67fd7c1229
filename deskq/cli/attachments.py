"""The files of `deskq submit --attach`, whose names may hold {{column}}."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from deskq_schemas import limits
from deskq_schemas.template import columns_in, render


def attached(patterns: Sequence[Path], row: Mapping[str, Any] | None = None) -> dict[str, Path]:
    """By their names in the job's folder. `ValueError` for one that cannot be attached."""
    paths = [pattern if row is None else _path_for(pattern, row) for pattern in patterns]
    if len({path.name for path in paths}) < len(paths):
        raise ValueError("two of the files to attach have the same name")
    for path in paths:
        if not path.is_file():
            raise ValueError(f"there is no file {path}")
        if path.stat().st_size > limits.FILE_BYTES:
            raise ValueError(f"{path} is larger than {limits.FILE_BYTES // limits.MIB} MiB")
    return {path.name: path for path in paths}


def _path_for(pattern: Path, row: Mapping[str, Any]) -> Path:
    if not columns_in([str(pattern)]):
        return pattern
    folder = Path(str(pattern).partition("{{")[0] + "x").parent
    path = Path(render(str(pattern), row, escape=str.strip))
    if "\0" in str(path) or not path.resolve().is_relative_to(folder.resolve()):
        raise ValueError(f"{str(path)!r} lies outside {folder.resolve()}")
    return path
