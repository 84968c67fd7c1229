"""Which process has made a window. The server is asked, since a confined program knows only the
id that it has within its confinement, and some programs tell none."""

from contextlib import suppress
from typing import Any

from Xlib import X, error
from Xlib.protocol import rq

from deskq_worker.desktop.systems.portable import Owner

_PROCESS_ID = 2


class _QueryClientIds(rq.ReplyRequest):  # type: ignore[misc]
    """Of the X-Resource extension, for one window."""

    _request = rq.Struct(
        *(rq.Card8("opcode"), rq.Opcode(4), rq.RequestLength()),
        *(rq.Card32("count"), rq.Card32("window"), rq.Card32("wanted")),
    )
    _reply = rq.Struct(
        *(rq.ReplyCode(), rq.Pad(1), rq.Card16("sequence_number"), rq.ReplyLength()),
        *(rq.Pad(24), rq.List("words", rq.Card32Obj)),
    )


class Owners:
    def __init__(self, display: Any) -> None:
        self._display = display
        self._extension = display.query_extension("X-Resource")

    def process_of(self, window: int) -> int | None:
        if not (self._extension and window):
            return None
        with suppress(error.XError):
            opcode, connection = self._extension.major_opcode, self._display.display
            asked = {"count": 1, "window": window, "wanted": _PROCESS_ID}
            words = _QueryClientIds(display=connection, opcode=opcode, **asked).words
            return int(words[-1]) if words else None
        return None

    def of_focus(self) -> Owner:
        window, root = self._display.get_input_focus().focus, self._display.screen().root
        if window == X.PointerRoot:
            window = root.query_pointer().child
        process = self.process_of(getattr(window, "id", 0))
        with suppress(error.XError):
            while window and window != root:
                if names := window.get_wm_class():
                    return Owner(process, " ".join(names))
                window = window.query_tree().parent
        return Owner(process)
