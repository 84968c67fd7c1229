"""What a scripted model can make out in a screenshot. Drawing is exact, so matching is too."""

from typing import NamedTuple

import numpy as np

_FAINTEST_INK = 40


class Box(NamedTuple):
    x: int
    y: int
    width: int
    height: int

    def moved(self, right, down):
        return self._replace(x=self.x + right, y=self.y + down)

    def inset(self, by):
        return Box(self.x + by, self.y + by, self.width - 2 * by, self.height - 2 * by)

    def left(self, width):
        return self._replace(width=min(width, self.width))

    @property
    def centre(self):
        return self.x + self.width // 2, self.y + self.height // 2


class Line(NamedTuple):
    box: Box
    ink: np.ndarray
    """How far each pixel is from the background."""


class Screen:
    def __init__(self, image):
        self.image, grey = image, image.convert("L")
        self._bytes = grey.tobytes()
        self._grey = np.frombuffer(self._bytes, np.uint8).reshape(grey.height, grey.width)

    def crop(self, box):
        return self._grey[box.y : box.y + box.height, box.x : box.x + box.width]

    def find(self, template):
        """Searches the bytes for the template's most varied row, which is quick."""
        row = max(range(len(template)), key=lambda row: len(set(template[row].tobytes())))
        wanted, at = template[row].tobytes(), -1
        while (at := self._bytes.find(wanted, at + 1)) >= 0:
            y, x = divmod(at, self.image.width)
            box = Box(x, y - row, *reversed(template.shape))
            if np.array_equal(self.crop(box), template):
                return box
        return None

    def lines(self, box):
        """The lines of text in a box whose left edge is background."""
        grey = self.crop(box).astype(int)
        ink = abs(grey - grey[:, :1])
        has_ink = ink.max(axis=1) > _FAINTEST_INK
        edges = np.flatnonzero(np.diff(has_ink, prepend=False, append=False)).tolist()
        return [
            Line(Box(box.x, box.y + top, box.width, bottom - top), ink[top:bottom])
            for top, bottom in zip(edges[::2], edges[1::2], strict=True)
        ]

    def has_dark_edge(self, box):
        """As a field has while it holds the focus."""
        return self.crop(Box(box.x - 1, box.centre[1], 3, 1)).min() < 150

    def has_edge(self, box):
        """Whether a field is there."""
        edge, beside = Box(box.x + 8, box.y - 1, 90, 3), Box(box.x - 5, box.y - 1, 1, 3)
        return self.crop(edge).min(axis=0).max() < int(self.crop(beside).min()) - 15

    def blue_share(self, box):
        """Blue marks what is ticked, highlighted or selected."""
        part = self.image.crop((box.x, box.y, box.x + box.width, box.y + box.height))
        colours = np.asarray(part.convert("RGB"), int)
        return (colours[..., 2] - colours[..., 0] > 60).mean()


class Landmark(NamedTuple):
    """Something that is known by its looks, wherever it is."""

    looks: list[np.ndarray]
    parts: dict[str, Box]
    """What lies near it, from its top left corner."""

    def on(self, screen):
        """Where its parts are, or None."""
        box = next(filter(None, map(screen.find, self.looks)), None)
        return box and {name: part.moved(box.x, box.y) for name, part in self.parts.items()}
