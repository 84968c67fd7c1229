"""Finds the point at which a click will reach an element, and not something that lies over it."""

from contextlib import suppress
from dataclasses import dataclass, replace

from deskq_schemas.actions import GRID, Scroll
from deskq_worker.agent.checking.polling import polled
from deskq_worker.desktop.elements import Edges, Element, Point, Reader, Unresponsive

_MARGIN = 6
_NOTCH_PIXELS = 120
_MOST_SCROLLS = 30
_SCROLL_SECONDS = 1.0
_MIDDLE_SHARE = 0.3  # of the page, on each side. Beyond that, a fixed bar may be in the way.


@dataclass(frozen=True)
class Hit:
    x: int
    y: int
    element: Element
    """As the application answers for that point."""


class Aimer:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._scrolled: tuple[str, Edges] | None = None
        """The element that the last scroll was for, and where it was before."""
        self._scrolls = 0

    async def aim(self, element: Element, page: Edges) -> Hit | Scroll | None:
        """None if it has gone, or is covered wherever the page is scrolled to."""
        scrolled, self._scrolled = self._scrolled, None
        is_stuck = False
        if scrolled and scrolled[0] == element.handle:
            is_stuck = not await self._await_scroll(element, scrolled[1], page)
        now = await self._again(element)
        if now is None or "disabled" in now.states:
            return None
        if hit := await self._hit(now, page):
            self._scrolls = 0
            return hit
        if is_stuck or self._scrolls >= _MOST_SCROLLS or not (scroll := _towards(now, page)):
            return None
        self._scrolled, self._scrolls = (now.handle, now.box), self._scrolls + 1
        return scroll

    async def _hit(self, element: Element, page: Edges) -> Hit | None:
        left, top = (max(element.box[n], page[n] + _MARGIN) for n in (0, 1))
        right, bottom = (min(element.box[n], page[n] - _MARGIN) for n in (2, 3))
        if right - left < _MARGIN or bottom - top < _MARGIN:
            return None
        x, y = _on_grid((left + right) / 2, (top + bottom) / 2, element)
        on_top = await self._reader.element_at((x / GRID, y / GRID))
        if element.role == "cell":
            is_in_sheet = on_top and on_top.role == "sheet"
            return Hit(x, y, replace(element, role="sheet")) if is_in_sheet else None
        is_still = (after := await self._again(element)) and after.box == element.box
        return Hit(x, y, on_top) if on_top and is_still and _is(on_top, element) else None

    async def _await_scroll(self, element: Element, before: Edges, page: Edges) -> bool:
        """Says whether it has moved."""
        boxes = [before]
        middle: Point = (page[0] + 20) / element.screen[0], (page[1] + 20) / element.screen[1]

        async def has_come_to_rest() -> bool:
            await self._reader.element_at(middle)  # which has a browser tell where things are now
            boxes.append(now.box if (now := await self._again(element)) else before)
            return before != boxes[-1] == boxes[-2]

        await polled(has_come_to_rest, _SCROLL_SECONDS)
        return boxes[-1] != before

    async def _again(self, element: Element) -> Element | None:
        with suppress(Unresponsive):
            return (await self._reader.again([element.handle]))[0]
        return None


def _is(on_top: Element, element: Element) -> bool:
    """A tick box may hide under its own label, and words may belong to whatever listens."""
    is_wording = on_top.role in ("label", "other") and not element.is_field
    return on_top.handle == element.handle or (is_wording and on_top.label == element.label != "")


def _towards(element: Element, page: Edges) -> Scroll | None:
    (left, top, right, bottom), (start, above, end, below) = element.box, page
    down, across = (top + bottom - above - below) / 2, (left + right - start - end) / 2
    x, y = _on_grid(min(max(left - _MARGIN, start + 20), end - 40), (above + below) / 2, element)
    if abs(down) > _MIDDLE_SHARE * (below - above):
        direction, pixels = "down" if down > 0 else "up", abs(down)
    elif left < start or right > end:
        direction, pixels = "right" if across > 0 else "left", abs(across)
    else:
        return None
    scroll = {"x": x, "y": y, "direction": direction, "amount": round(pixels / _NOTCH_PIXELS)}
    return Scroll.model_validate(scroll)


def _on_grid(x: float, y: float, element: Element) -> tuple[int, int]:
    width, height = element.screen
    return round(x * GRID / width), round(y * GRID / height)
