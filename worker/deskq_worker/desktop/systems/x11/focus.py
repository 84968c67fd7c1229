"""Which windows there are, and whether the one with the focus has caught up with its input."""

import select
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from Xlib import X, Xatom, error
from Xlib.protocol.event import ClientMessage

_SHOWING_SECONDS = 0.5
_EMPTY_GTK_WINDOW = 200, 200


def events(display: Any, seconds: float, meanwhile: Callable[[], None]) -> Iterator[Any]:
    """The events of the next `seconds`, with a None for each idle moment."""
    give_up_at = time.monotonic() + seconds
    while time.monotonic() < give_up_at:
        meanwhile()
        if display.pending_events():
            yield display.next_event()
        elif not select.select([display], [], [], 0.02)[0]:
            yield None


def _awaits_manager(window: Any) -> bool:
    with suppress(error.XError):
        facts = window.get_attributes()
        is_managed = not facts.override_redirect and facts.win_class == X.InputOutput
        return bool(is_managed and facts.map_state != X.IsViewable and not _is_dummy(window))
    return False


def _is_dummy(window: Any) -> bool:
    """At its first key, Chromium makes an empty window for input methods, and never shows it."""
    place = window.get_geometry()
    has_hints = window.get_full_property(Xatom.WM_HINTS, X.AnyPropertyType)  # as one to show has
    return (place.width, place.height) == _EMPTY_GTK_WINDOW and not has_hints


class Focus:
    def __init__(self, display: Any) -> None:
        self._display = display
        self._root = display.screen().root
        self._client_list = display.intern_atom("_NET_CLIENT_LIST")
        self._protocols = display.intern_atom("WM_PROTOCOLS")
        self._ping = display.intern_atom("_NET_WM_PING")
        self._pings_sent = 0
        self._known: set[int] = set()
        # A window can close between any two requests about it.
        display.set_error_handler(lambda *_: None)

    def arrangement(self) -> tuple[tuple[int, ...], Any]:
        managed = self._root.get_full_property(self._client_list, X.AnyPropertyType)
        shown = managed.value if managed else self._shown_without_manager()
        focus = self._display.get_input_focus().focus
        return tuple(shown), getattr(focus, "id", focus)

    def _shown_without_manager(self) -> Iterator[int]:
        for window in self._root.query_tree().children:
            with suppress(error.XError):
                attributes = window.get_attributes()
                if attributes.map_state == X.IsViewable and not attributes.override_redirect:
                    yield window.id

    def note_windows(self) -> None:
        self._known = {window.id for window in self._root.query_tree().children}

    def await_new_windows(self) -> None:
        """An app gives its keys to a dialog from the moment it has made it, which is before the
        window manager shows it. Wait for any window that was made since `note_windows`."""
        made = [each for each in self._root.query_tree().children if each.id not in self._known]
        self._known.update(window.id for window in made)
        give_up_at = time.monotonic() + _SHOWING_SECONDS
        while any(map(_awaits_manager, made)) and time.monotonic() < give_up_at:
            time.sleep(0.005)

    def focus_that_answers_pings(self) -> Any:
        window = self._display.get_input_focus().focus
        if window == X.PointerRoot:
            window = self._root.query_pointer().child
        with suppress(error.XError):
            while window and window != self._root:
                if self._ping in (window.get_wm_protocols() or ()):
                    return window
                window = window.query_tree().parent
        return None

    def caught_up(self, seconds: float, meanwhile: Callable[[], None]) -> bool:
        """Wait until the focused app has read all that we sent. False if it has stalled.

        An app that does not take pings is believed at once.
        """
        window = self.focus_that_answers_pings()
        if window is None:
            return True
        self._pings_sent += 1
        question = [self._ping, self._pings_sent, window.id, 0, 0]
        # Qt addresses its answer to those who watch the root itself, and others to its children.
        self._root.change_attributes(event_mask=X.SubstructureNotifyMask | X.StructureNotifyMask)
        ping = ClientMessage(window=window, client_type=self._protocols, data=(32, question))
        window.send_event(ping)
        self._display.flush()
        try:
            for event in events(self._display, seconds, meanwhile):
                if event is None:
                    if self.focus_that_answers_pings() != window:
                        return True  # what we typed closed it
                elif event.type == X.ClientMessage and list(event.data[1][:3]) == question[:3]:
                    return True
            return False
        finally:
            self._root.change_attributes(event_mask=0)
