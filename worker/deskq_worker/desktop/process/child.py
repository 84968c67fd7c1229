"""The desktop process. mss and pyautogui bind to one display for good and block when it
freezes, so they live here, where the worker can kill them and start again."""

import os
import pickle
import queue
import signal
import sys
import threading
import time
from contextlib import suppress
from functools import partial
from operator import attrgetter
from typing import Any

from deskq_schemas.errors import DeskqError
from deskq_worker.desktop.process import wire
from deskq_worker.desktop.process.local import LocalDesktop
from deskq_worker.desktop.protocol import DesktopError, PartlyPerformed
from deskq_worker.desktop.seeing.feed import Feed

_IDLE_SECONDS = 0.01


class Child:
    def __init__(self) -> None:
        # The pipes are ours alone. Libraries print warnings, and xclip would hold them open.
        self._requests = os.fdopen(os.dup(0), "rb")
        self._replies = os.fdopen(os.dup(1), "wb")
        nowhere = os.open(os.devnull, os.O_RDWR)
        os.dup2(nowhere, 0)
        os.dup2(nowhere, 1)
        self._calls: queue.SimpleQueue[wire.Call | wire.Watched | None] = queue.SimpleQueue()
        self._aborted = threading.Event()
        self._permitted_until = 0.0
        self._last_word = time.monotonic()
        self._desktop: LocalDesktop | None = None
        self._feed: Feed | None = None
        self._is_watched = self._is_answering = False
        self._sending = threading.Lock()

    def serve(self) -> None:
        threading.Thread(target=self._listen, daemon=True).start()
        while call := self._next_call():
            self._is_answering = True
            self._send(self._answer(call))
            self._is_answering = False
        if self._desktop:
            with suppress(Exception):
                self._desktop.let_go()

    def _next_call(self) -> wire.Call | None:
        while True:
            with suppress(Exception):  # the next call runs into the same trouble, and reports it
                self._show_viewers(is_idle=True)
            with suppress(queue.Empty):
                call = self._calls.get(timeout=_IDLE_SECONDS if self._is_watched else None)
                if not isinstance(call, wire.Watched):
                    return call

    def _show_viewers(self, is_idle: bool = False) -> None:
        if self._desktop and self._is_watched:
            self._feed = self._feed or Feed(self._send_frame)
            self._feed.tick(partial(self._desktop.for_viewers, is_idle))
        elif self._feed:
            self._feed.forget()

    def _send_frame(self, jpeg: bytes) -> None:
        self._write(wire.LiveFrame(jpeg))

    def _answer(self, call: wire.Call) -> Any:
        try:
            if self._desktop:
                return attrgetter(call.method)(self._desktop)(*call.arguments, **call.keywords)
            self._desktop = LocalDesktop(self._checkpoint, self._is_permitted, *call.arguments)
            return self._desktop.size()
        except DeskqError as error:
            return error
        except Exception as error:  # the libraries fail in many ways, down to a bare assert
            cause = str(error) or type(error).__name__
            return DesktopError(f"The display cannot be used: {cause}")

    def _listen(self) -> None:
        while header := self._requests.read(wire.HEADER.size):
            match pickle.loads(self._requests.read(*wire.HEADER.unpack(header))):
                case wire.Permit(until):
                    self._permitted_until = until
                case wire.Watched(is_watched) as change:
                    self._is_watched = is_watched
                    self._calls.put(change)  # which ends the wait for a call
                case wire.Abort():
                    self._aborted.set()
                case call:
                    self._aborted.clear()
                    self._calls.put(call)
        # The worker is gone. Allow a moment for letting go of the keys, but not for a frozen X.
        self._aborted.set()
        self._calls.put(None)
        time.sleep(1)
        os._exit(1)

    def _is_permitted(self) -> bool:
        return not self._aborted.is_set() and time.monotonic() < self._permitted_until

    def _checkpoint(self) -> None:
        if self._aborted.is_set() and self._is_answering:
            raise PartlyPerformed("it was interrupted")
        self._show_viewers()
        if self._is_answering and time.monotonic() - self._last_word > 0.5:
            self._send(wire.StillWorking())

    def _send(self, message: object) -> None:
        self._last_word = time.monotonic()
        self._write(message)

    def _write(self, message: object) -> None:
        try:
            with self._sending:
                self._replies.write(wire.pack(message))
                self._replies.flush()
        except BrokenPipeError:
            self._aborted.set()


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the worker's to handle
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    Child().serve()
    sys.stderr.flush()
    os._exit(0)
