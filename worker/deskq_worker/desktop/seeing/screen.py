"""One monitor: its pixels, and where a point on it is for the mouse."""

import mss
import numpy as np

from deskq_worker.desktop.protocol import DesktopError, Edges, Point
from deskq_worker.desktop.seeing.changes import Frame

Position = tuple[int, int]
"""In the mouse's units. On a high-DPI Mac these are larger than the captured pixels."""


def locate(point: Point, left: int, top: int, width: int, height: int) -> Position:
    x, y = point
    return (
        left + min(max(round(x * width), 0), width - 1),
        top + min(max(round(y * height), 0), height - 1),
    )


class Screen:
    def __init__(self, number: int) -> None:
        self._number = number
        self._open()

    def reopen(self) -> None:
        """mss reads the monitors only once, so a new layout needs a new instance."""
        self._capture.close()
        self._open()

    def _open(self) -> None:
        self._capture = mss.MSS()
        everything, *monitors = self._capture.monitors
        self._monitors = monitors or [everything]
        if self._number > (count := len(self._monitors)):
            raise DesktopError(f"There is no monitor {self._number}: this desktop has {count}.")
        self._monitor = self._monitors[self._number - 1]
        self._latest: Frame | None = None

    @property
    def size(self) -> tuple[int, int]:
        return self._monitor["width"], self._monitor["height"]

    @property
    def area(self) -> Edges:
        (width, height), left, top = self.size, self._monitor["left"], self._monitor["top"]
        return left, top, left + width, top + height

    def grab(self, *, is_unchanged: bool) -> Frame:
        if is_unchanged and self._latest is not None:
            return self._latest
        shot = self._capture.grab(self._monitor)
        frame = np.frombuffer(shot.raw, np.uint32).reshape(shot.height, shot.width)
        frame &= 0xFFFFFF  # the fourth byte is never shown, and GTK changes it when it scrolls
        self._latest = frame
        return frame

    def locate(self, point: Point) -> Position:
        return locate(point, self._monitor["left"], self._monitor["top"], *self.size)

    def is_corner(self, position: Position) -> bool:
        x, y = position
        return any(
            x - monitor["left"] in (0, monitor["width"] - 1)
            and y - monitor["top"] in (0, monitor["height"] - 1)
            for monitor in self._monitors
        )
