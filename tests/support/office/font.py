"""Tells whether a line on a page says a given text, by setting that text in the page's font."""

import itertools
import json
import re
import string

import numpy as np

_GLYPHS = ["ffi", "ffl", "ff", "fi", "fl", *string.printable[:95], "…"]
_PHASES = 4  # the browser places a glyph to a quarter of a pixel
_CELL = 20
_CARET_HEIGHT = 14  # no glyph is as tall
_TOLERANCE = 0.45  # of full ink, in any one pixel

_SPECIMEN = """([glyphs, phases, cell]) => {
    const pen = new OffscreenCanvas(cell * phases, cell * glyphs.length).getContext("2d");
    pen.font = getComputedStyle(document.querySelector("input[type=text]")).font;
    glyphs.forEach((glyph, row) => {
        for (let phase = 0; phase < phases; phase++)
            pen.fillText(glyph, cell * phase + 2 + phase / phases, cell * row + 14);
    });
    const {data} = pen.getImageData(0, 0, pen.canvas.width, pen.canvas.height);
    const width = text => pen.measureText(text).width;
    return JSON.stringify({
        ink: [...data.filter((_, index) => index % 4 == 3)],
        advances: glyphs.map(one => glyphs.map(next => width(one + next) - width(next))),
    });
}"""


class Font:
    def __init__(self, page):
        """That of the text fields on a Playwright page."""
        specimen = json.loads(page.evaluate(_SPECIMEN, [_GLYPHS, _PHASES, _CELL]))
        self._ink = np.reshape(specimen["ink"], (len(_GLYPHS), _CELL, _PHASES, _CELL)) / 255
        self._advances = specimen["advances"]

    def says(self, line, text):
        seen, caret = _without_caret(line.ink)
        if not seen.any():
            return not text
        seen = seen / seen.max()
        return bool(text) and any(
            _is_alike(seen, self._set(text, phase / _PHASES), caret) for phase in range(_PHASES)
        )

    def _set(self, text, x):
        glyphs = [_GLYPHS.index(glyph) for glyph in re.findall("ff[il]|f[fil]|.", text)]
        ink = np.zeros((_CELL, _CELL * (len(glyphs) + 1)))
        for glyph, following in itertools.pairwise([*glyphs, 0]):
            left, phase = divmod(round(x * _PHASES), _PHASES)
            ink[:, left : left + _CELL] += self._ink[glyph, :, phase]
            x += self._advances[glyph][following]
        return ink.clip(max=1)


def _without_caret(ink):
    caret = (ink > ink.max() / 2).sum(axis=0) >= _CARET_HEIGHT
    return ink * ~caret, caret


def _is_alike(seen, expected, caret):
    (seen_top, seen_left), (top, left) = _corner(seen), _corner(expected)
    size = 3 * _CELL, max(seen.shape[1], expected.shape[1]) + 2 * _CELL
    seen = _placed(seen, seen_top, seen_left, size)
    hidden = _placed(caret[None], 0, seen_left, size).any(axis=0)
    return any(
        abs(seen - _placed(expected, top + down, left + right, size))[:, ~hidden].max() < _TOLERANCE
        for down, right in itertools.product((0, -1, 1), repeat=2)
    )


def _corner(ink):
    return [int((ink.max(axis=axis) > _TOLERANCE).argmax()) for axis in (1, 0)]


def _placed(ink, top, left, size):
    """On a sheet of `size`, so that every text starts at the same point."""
    sheet = np.zeros(size)
    ink = ink[max(top - 2, 0) :, max(left - 2, 0) :][: size[0] - 3, : size[1] - 3]
    y, x = max(2 - top, 0), max(2 - left, 0)
    sheet[y : y + len(ink), x : x + ink.shape[1]] = ink
    return sheet
