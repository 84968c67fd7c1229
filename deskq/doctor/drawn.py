"""What a model is shown in its trial. It is drawn in memory, so no desktop is touched."""

import asyncio
import math
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from deskq_schemas.errors import DeskqError
from deskq_worker.desktop.elements import NoReader
from deskq_worker.desktop.protocol import (
    Awaited,
    Gesture,
    Guard,
    ImageFormat,
    NotOpened,
    Point,
    Reaction,
    Screenshot,
    Sight,
)
from deskq_worker.desktop.seeing.picture import picture

# Far from the top and the left edge, where the grid and pixels agree, and from the centre, which
# is where a blind model clicks.
MARKS: tuple[Point, ...] = ((0.76, 0.34), (0.31, 0.77), (0.66, 0.61))
NUMBER = "7294"
SIZE = WIDTH, HEIGHT = 1920, 1200
RADIUS = 36  # about a toolbar button, once the picture is 1280 wide


def is_on(mark: Point, point: Point) -> bool:
    return math.hypot((point[0] - mark[0]) * WIDTH, (point[1] - mark[1]) * HEIGHT) <= RADIUS


@dataclass
class DrawnDesktop:
    """A red circle on a white screen. Input goes nowhere."""

    image_format: ImageFormat
    mark: Point = MARKS[0]
    reader = NoReader()

    def card(self, width: int) -> Screenshot:
        """A number, which takes neither tools nor aim to read, and which cannot be guessed."""
        image = Image.new("RGB", SIZE, "white")
        centre = WIDTH / 2, HEIGHT / 2
        ImageDraw.Draw(image).text(centre, NUMBER, "black", anchor="mm", font_size=HEIGHT / 3)
        return _encoded(image, width, self.image_format)

    async def look(self, width: int, awaited: Awaited | None = None) -> Sight:
        return Sight(await self.redraw(width), await self.settle())

    async def redraw(self, width: int) -> Screenshot:
        return _screenshot(self.mark, width, self.image_format)

    show_reviewer = photograph = redraw

    async def note_arrival(self) -> None:
        pass

    async def zoom(self, corner: Point, opposite: Point, width: int) -> Screenshot:
        left, right = sorted(round(x * WIDTH) for x, _ in (corner, opposite))
        top, bottom = sorted(round(y * HEIGHT) for _, y in (corner, opposite))
        close_up = _screen(self.mark).crop((left, top, right + 1, bottom + 1))
        return _encoded(close_up, width, self.image_format)

    async def settle(self) -> Reaction:
        return Reaction(changed=True, settle_ms=0, capture_ms=0)

    async def watch(self, *, until_moved_on: bool = False) -> None:
        await asyncio.Event().wait()

    async def moved_on(self, points: tuple[Point, ...], guard: Guard) -> str | None:
        return None

    async def perform(self, gesture: Gesture, guard: Guard) -> None:
        pass

    async def pause(self, before_enter: bool) -> None:
        pass

    async def read_clipboard(self) -> str:
        return ""


def _screen(mark: Point) -> Image.Image:
    image = Image.new("RGB", SIZE, "white")
    ImageDraw.Draw(image).circle((mark[0] * WIDTH, mark[1] * HEIGHT), RADIUS, "red")
    return image


@cache
def _screenshot(mark: Point, width: int, image_format: ImageFormat) -> Screenshot:
    return _encoded(_screen(mark), width, image_format)


def _encoded(image: Image.Image, width: int, image_format: ImageFormat) -> Screenshot:
    frame = np.frombuffer(image.tobytes("raw", "BGRX"), np.uint32)
    return picture(frame.reshape(image.height, image.width), width, image_format)


class EmptyFolder:
    path = Path("/job")

    def find(self, pattern: str) -> dict[str, str]:
        return {}

    def read(self, name: str) -> bytes:
        raise DeskqError("no such file")

    def describe(self) -> str:
        return "It is empty."

    async def await_downloads(self) -> list[str]:
        return []


async def open_nothing(name: str) -> None:
    raise NotOpened("This desktop has no apps.")
