"""Whether anything has been drawn. Asking costs a small part of what a capture costs."""

from typing import Any

from Xlib import X
from Xlib.protocol import rq

_ONCE_UNTIL_SUBTRACTED = 3


def _layout(number: int, *fields: str) -> Any:
    return rq.Struct(
        rq.Card8("opcode"), rq.Opcode(number), rq.RequestLength(), *map(rq.Card32, fields)
    )


# The Xlib that comes with pyautogui lacks the DAMAGE extension.
class _QueryVersion(rq.ReplyRequest):  # type: ignore[misc]
    _request = _layout(0, "major", "minor")
    _reply = rq.Struct(rq.Pad(2), rq.Card16("sequence_number"), rq.Pad(28))


class _Create(rq.Request):  # type: ignore[misc]
    _request = rq.Struct(*_layout(1, "damage", "drawable").fields, rq.Card8("level"), rq.Pad(3))


class _Subtract(rq.Request):  # type: ignore[misc]
    _request = _layout(3, "damage", "repair", "parts")


class Damage:
    def __init__(self, display: Any) -> None:
        """`display` is a connection of its own, as it takes every event."""
        self._display = display
        self._compositor = display.intern_atom(f"_NET_WM_CM_S{display.get_default_screen()}")
        self._ours: dict[str, Any] = {}
        if extension := display.query_extension("DAMAGE"):
            common = {"display": display.display, "opcode": extension.major_opcode}
            _QueryVersion(**common, major=1, minor=1)
            self._ours = common | {"damage": display.display.allocate_resource_id()}
            _Create(**self._ours, drawable=display.screen().root.id, level=_ONCE_UNTIL_SUBTRACTED)

    def may_have_drawn(self) -> bool:
        """Since the last time that this was asked. A compositor can draw past the server."""
        # The reply comes after every event so far.
        if self._display.get_selection_owner(self._compositor) != X.NONE or not self._ours:
            return True
        events = [self._display.next_event() for _ in range(self._display.pending_events())]
        if events:
            _Subtract(**self._ours, repair=X.NONE, parts=X.NONE)
            self._display.sync()
        return bool(events)
