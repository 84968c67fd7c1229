"""Which key gives which symbol, right now, and spare keys for the symbols that none gives."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from typing import Any, NamedTuple

from Xlib import X, Xatom
from Xlib.protocol import rq

_CORE_KEYBOARD = 0x100


def _xkb_request(minor: int, request: list[Any], reply: list[Any] | None = None) -> Any:
    """python-xlib lacks the XKB extension, of which we need three requests."""
    head = rq.Card8("opcode"), rq.Opcode(minor), rq.RequestLength()
    layout = {"_request": rq.Struct(*head, *request)}
    if reply is None:
        return type("XkbRequest", (rq.Request,), layout)
    reply_head = rq.ReplyCode(), rq.Pad(1), rq.Card16("sequence_number"), rq.ReplyLength()
    layout["_reply"] = rq.Struct(*reply_head, *reply)
    return type("XkbRequest", (rq.ReplyRequest,), layout)


_UseExtension = _xkb_request(0, [rq.Card16("major"), rq.Card16("minor")], [rq.Pad(24)])
_GetState = _xkb_request(
    4,
    [rq.Card16("device"), rq.Pad(2)],
    [rq.Pad(3), rq.Card8("locked_modifiers"), rq.Pad(1), rq.Card8("locked_group"), rq.Pad(18)],
)
_LockState = _xkb_request(
    5, [rq.Card16("device"), *map(rq.Card8, ("mask", "modifiers", "set_group", "group")), rq.Pad(6)]
)


class Stroke(NamedTuple):
    keycode: int
    shifted: bool


class Keymap:
    def __init__(self, display: Any) -> None:
        self._display = display
        self._root = display.screen().root
        # Borrowed keys stay bound, since a slow app may not have read them yet. The next
        # process learns from this property which they are.
        self._borrowed = display.intern_atom("_DESKQ_SPARE_KEYS")
        opcode = display.query_extension("XKEYBOARD").major_opcode
        self._xkb = {"display": display.display, "opcode": opcode}
        _UseExtension(**self._xkb, major=1, minor=0)
        self.strokes: dict[int, Stroke] = {}
        self._spare: list[int] = []

    @property
    def room(self) -> int:
        """How many symbols can be bound at once."""
        return 2 * len(self._spare)

    def is_own(self, keysym: int) -> bool:
        """Whether the layout itself has the symbol, so that no `bind` can take it away."""
        return keysym in self.strokes and self.strokes[keysym].keycode not in self._spare

    def refresh(self) -> None:
        info = self._display.display.info
        count = info.max_keycode - info.min_keycode + 1
        rows = self._display.get_keyboard_mapping(info.min_keycode, count)
        keys = dict(enumerate(rows, info.min_keycode))
        borrowed = self._root.get_full_property(self._borrowed, Xatom.CARDINAL)
        # Keycode 8 is no key at all to Chromium.
        self._spare = [
            code
            for code, row in keys.items()
            if code > 8 and (not any(row) or (borrowed and code in borrowed.value))
        ]
        self.strokes = {}
        for level in (0, 1):
            for code in sorted(keys, key=lambda code: code in self._spare):
                self.strokes.setdefault(keys[code][level], Stroke(code, shifted=bool(level)))
        while self._display.pending_events():  # news of the changes that we have just read
            self._display.next_event()

    def bind(self, keysyms: Sequence[int]) -> None:
        """Put the symbols on spare keys, in place of whatever those held."""
        # Both levels are always given, or the server would pair "É" with "é" by itself.
        pairs = [(*keysyms[n : n + 2], keysyms[n])[:2] for n in range(0, len(keysyms), 2)]
        keys = list(zip(self._spare, pairs, strict=False))
        # Each request makes every app reload the map, so neighbours go together.
        for _, run in groupby(enumerate(keys), lambda item: item[1][0] - item[0]):
            codes, rows = zip(*(key for _, key in run), strict=True)
            self._display.change_keyboard_mapping(codes[0], rows)
        self._root.change_property(self._borrowed, Xatom.CARDINAL, 32, self._spare)
        self.refresh()

    @contextmanager
    def unlocked(self) -> Iterator[None]:
        """Caps Lock off and the first layout active, which is what `strokes` assumes."""
        state = _GetState(**self._xkb, device=_CORE_KEYBOARD)
        caps_lock, group = state.locked_modifiers & X.LockMask, state.locked_group
        if not (caps_lock or group):
            yield
            return
        self._lock(0, 0)
        try:
            yield
        finally:
            self._lock(caps_lock, group)

    def _lock(self, modifiers: int, group: int) -> None:
        state = {"mask": X.LockMask, "modifiers": modifiers, "set_group": 1, "group": group}
        _LockState(**self._xkb, device=_CORE_KEYBOARD, **state)
        self._display.sync()
