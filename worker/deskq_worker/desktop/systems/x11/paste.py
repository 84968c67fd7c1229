"""Lends text to the clipboard for exactly one paste."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import pyperclip
from Xlib import X, Xatom
from Xlib.protocol.event import SelectionNotify

from deskq_worker.desktop.protocol import PartlyPerformed
from deskq_worker.desktop.systems.x11.focus import events

_REFETCH_SECONDS = 0.3  # Chromium fetches the text more than once for one paste


@contextmanager
def offering(
    display: Any, text: str, seconds: float, meanwhile: Callable[[], None]
) -> Iterator[None]:
    """Offer `text` while the body presses the paste key, until the app has fetched it.

    The old clipboard comes back only then. On a timer, a stalled app would paste that instead.
    """
    earlier = ""
    with suppress(pyperclip.PyperclipException, UnicodeError):
        earlier = pyperclip.paste()
    owner = display.screen().root.create_window(0, 0, 1, 1, 0, X.CopyFromParent)
    # Shift+Insert pastes PRIMARY in terminals and CLIPBOARD elsewhere.
    for selection in (Xatom.PRIMARY, display.intern_atom("CLIPBOARD")):
        owner.set_selection_owner(selection, X.CurrentTime)
    try:
        yield
        if not _is_fetched(display, text, seconds, meanwhile):
            raise PartlyPerformed("the app takes neither these characters as keys nor a paste")
        while _is_fetched(display, text, _REFETCH_SECONDS, meanwhile):
            pass
    finally:
        owner.destroy()
        display.sync()
        if earlier:
            pyperclip.copy(earlier)


def _is_fetched(display: Any, text: str, seconds: float, meanwhile: Callable[[], None]) -> bool:
    return any(
        event and event.type == X.SelectionRequest and _answer(display, event, text)
        for event in events(display, seconds, meanwhile)
    )


def _answer(display: Any, request: Any, text: str) -> bool:
    """Answer one request, and say whether it was for the text."""
    utf8 = display.intern_atom("UTF8_STRING")
    place = request.property
    if request.target == utf8:
        request.requestor.change_property(place, utf8, 8, text.encode())
    elif request.target == display.intern_atom("TARGETS"):
        request.requestor.change_property(place, Xatom.ATOM, 32, [utf8])
    else:
        place = X.NONE
    echoed = {name: getattr(request, name) for name in ("time", "requestor", "selection", "target")}
    request.requestor.send_event(SelectionNotify(property=place, **echoed))
    display.sync()
    return bool(request.target == utf8)
