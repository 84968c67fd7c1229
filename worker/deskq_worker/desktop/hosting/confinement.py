"""Has bubblewrap show a virtual desktop's programs the system, their job, and nothing else."""

import os
import shutil
import stat
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from deskq_worker.desktop.hosting.programs import tethered

Access = Literal["read", "write"]
View = dict[Path, Path | Access | Literal["nothing"]]
"""By place, what a program finds there: the place itself, another one to read, or nothing."""

_SYSTEM = (
    *("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/sys", "/nix/store"),
    *("/var/cache/fontconfig", "/var/lib/libreoffice", "/var/spool/libreoffice"),
)
# The network stays, and so does shared memory, through which programs draw.
_APART = "--unshare-pid", "--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev"
_OF_ROOT = "--cap-add", "CAP_CHOWN", "--cap-add", "CAP_SETGID"  # on which its terminals insist
_REMEDY = (
    "On Debian or Ubuntu: sudo apt install bubblewrap, and allow it user namespaces. "
    "docs/how-to/deployment.md says how, and scripts/demo does it."
)


@dataclass(frozen=True)
class Confinement:
    folders: Mapping[Path, Access]
    """Further ones, which the operator has named."""
    private: Sequence[Path]
    """The worker's own. They stay hidden within any folder that is shown."""
    user: str | None = None

    def obstacle(self) -> str | None:
        """Why nothing can be confined on this machine, with the remedy."""
        if not shutil.which("bwrap"):
            return f"bubblewrap is not installed. {_REMEDY}"
        trial = tethered(self.around(["/bin/sh", "-c", ""], {}), user=self.user)
        found = subprocess.run(trial, capture_output=True, text=True)
        return (
            f"The system refuses ({found.stderr.strip()}). {_REMEDY}" if found.returncode else None
        )

    def around(self, command: Sequence[str], own: View, temporary: Path | None = None) -> list[str]:
        """`temporary` serves as /tmp, where LibreOffice looks for another of its kind."""
        view: View = dict.fromkeys(map(Path, _SYSTEM), "read")
        view[Path("/etc/resolv.conf").resolve()] = "read"
        view |= {path.resolve(): access for path, access in self.folders.items()} | own
        hidden = [path for path in self._hidden() if not view.keys().isdisjoint(path.parents)]
        view |= {path: "nothing" for path in hidden if path not in view}
        mounts = [word for place in sorted(view) for word in _mount(place, view[place])]
        emptied = (str(place) for place in view if view[place] == "nothing" and place.is_dir())
        mounts += (word for place in emptied for word in ("--remount-ro", place))
        tmp = ["--bind", str(temporary), "/tmp"] if temporary else []
        rights = _OF_ROOT if is_root(self.user) else ()
        return ["bwrap", *_APART, *rights, *tmp, *mounts, "--", *command]

    def needed_by(self, programs: Sequence[str], words: Sequence[str]) -> View:
        """Where an app is installed, and whatever its command names."""
        paths = (Path(word.rpartition("=")[2]) for word in words if "://" not in word)
        named = (path for path in paths if path.is_absolute() and self._is_outside(path))
        view: View = dict.fromkeys(named, "write")
        for found in filter(None, map(shutil.which, programs)):
            for program in (Path(found).absolute(), Path(found).resolve()):
                prefix = program.parent.parent if program.parent.name == "bin" else program.parent
                places = filter(self._is_outside, (prefix, program.parent, program))
                if place := next(places, None):
                    view = {p: view[p] for p in view if p != program} | {place: "read"}
        return view

    def _is_outside(self, path: Path) -> bool:
        """Of the system, and of all that would show the worker's own."""
        is_system = any(map(path.is_relative_to, (*_SYSTEM, "/dev", "/proc")))
        holds_own = any(each.is_relative_to(path.resolve()) for each in self.private)
        return path.exists() and not (is_system or holds_own)

    def _hidden(self) -> Iterator[Path]:
        """Another user is kept out by permissions, and could mount nothing behind them."""
        if self.user:
            return (path for path in self.private if all(map(_is_public, path.parents)))
        return iter((*self.private, *_not_public_in(Path("/etc"))))


def is_root(user: str | None) -> bool:
    """None stands for the worker's own."""
    import pwd  # which Windows lacks

    return (pwd.getpwnam(user).pw_uid if user else os.geteuid()) == 0


def has_namespaces(user: str | None) -> bool:
    """A container often has none, and Chromium's own sandbox needs them too."""
    with suppress(OSError):
        trial = tethered(["unshare", "--user", "true"], user=user)
        return subprocess.run(trial, capture_output=True).returncode != 1
    return True


def _mount(place: Path, shown: Path | str) -> list[str]:
    if isinstance(shown, Path):
        return ["--ro-bind", str(shown), str(place)]
    if shown != "nothing":
        return ["--bind-try" if shown == "write" else "--ro-bind-try", str(place), str(place)]
    if place.is_dir():
        return ["--tmpfs", str(place)]
    return ["--ro-bind", os.devnull, str(place)] if place.exists() else []


def _is_public(path: Path) -> bool:
    with suppress(OSError):
        mode = path.lstat().st_mode
        return bool(mode & (stat.S_IXOTH if stat.S_ISDIR(mode) else stat.S_IROTH))
    return True


def _not_public_in(folder: Path) -> Iterator[Path]:
    """Such as a service's settings, which a program of the worker's own user could read."""
    with suppress(OSError):
        for path in folder.iterdir():
            if not _is_public(path):
                yield path
            elif path.is_dir() and not path.is_symlink():
                yield from _not_public_in(path)
