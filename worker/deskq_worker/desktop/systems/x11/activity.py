"""Whether the focused app is at work. On a busy machine, that is all that tells a page which is
finished from one that is waiting for its turn to be drawn."""

import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
from Xlib import X, error

from deskq_worker.desktop.systems.x11.owners import Owners

_SHORTEST_SAMPLE = 0.03
_BUSY_SHARE = 0.5
_FAMILY_SECONDS = 1


class Activity:
    def __init__(self, display: Any, owners: Owners) -> None:
        self._display, self._owners = display, owners
        self._root = display.screen().root
        self._active, self._kind, self._splash = (
            display.intern_atom(f"_NET_{name}")
            for name in ("ACTIVE_WINDOW", "WM_WINDOW_TYPE", "WM_WINDOW_TYPE_SPLASH")
        )
        self._clients = display.intern_atom("_NET_CLIENT_LIST")
        self._family: list[int] = []
        self._found_at = self._sampled_at = 0.0
        self._spent: dict[int, int] = {}
        self._is_busy = False

    def is_at_work(self) -> bool:
        now = time.monotonic()
        if now - self._sampled_at >= _SHORTEST_SAMPLE:
            earlier, self._spent = self._spent, self._nanoseconds_spent(now)
            spent = sum(total - earlier.get(pid, total) for pid, total in self._spent.items())
            is_computing = spent / 1e9 > _BUSY_SHARE * (now - self._sampled_at)
            self._is_busy = is_computing or self._shows_splash()
            self._sampled_at = now
        return self._is_busy

    def _nanoseconds_spent(self, now: float) -> dict[int, int]:
        """By each process's main thread, running or ready to run."""
        owner = self._owner_of_focus()
        if owner != next(iter(self._family), None) or now - self._found_at > _FAMILY_SECONDS:
            self._family, self._found_at = _family_of(owner) if owner else [], now
        spent = {}
        for pid in self._family:
            with suppress(OSError):
                running, ready, _ = Path(f"/proc/{pid}/schedstat").read_text().split()
                spent[pid] = int(running) + int(ready)
        return spent

    def _owner_of_focus(self) -> int | None:
        return next(map(self._owners.process_of, self._values(self._root, self._active)), None)

    def _shows_splash(self) -> bool:
        newest = self._values(self._root, self._clients)[-1:]
        return any(self._splash in self._values(each, self._kind) for each in newest)

    def _values(self, window: Any, name: int) -> list[int]:
        if isinstance(window, int):
            window = self._display.create_resource_object("window", window)
        with suppress(error.XError):
            if found := window.get_full_property(name, X.AnyPropertyType):
                return list(found.value)
        return []


def _family_of(pid: int) -> list[int]:
    with suppress(psutil.Error):
        return [pid, *(child.pid for child in psutil.Process(pid).children(recursive=True))]
    return [pid]
