"""The screen for those who watch it live."""

import io
import queue
import threading
import time
from collections.abc import Callable
from contextlib import suppress

import numpy as np
from PIL import Image

from deskq_worker.desktop.seeing.changes import Frame

FRAME_SECONDS = 0.04


class Feed:
    """Frames are encoded and sent in a thread, and dropped while it is behind."""

    def __init__(self, send: Callable[[bytes], None]) -> None:
        self._send = send
        self._frames: queue.Queue[Frame] = queue.Queue(1)
        self._shown: Frame | None = None
        self._shown_at = 0.0
        threading.Thread(target=self._encode_forever, daemon=True).start()

    def forget(self) -> None:
        self._shown = None

    def tick(self, grab: Callable[[], Frame | None]) -> None:
        if time.monotonic() - self._shown_at < FRAME_SECONDS or (frame := grab()) is None:
            return
        shown = self._shown
        if shown is None or not (frame is shown or np.array_equal(frame, shown)):
            with suppress(queue.Full):
                self._frames.put_nowait(frame)
                self._shown, self._shown_at = frame, time.monotonic()
        else:
            self._shown = frame

    def _encode_forever(self) -> None:
        while True:
            frame = self._frames.get()
            image = Image.frombytes("RGB", frame.shape[::-1], frame.data, "raw", "BGRX")
            image.save(encoded := io.BytesIO(), "jpeg", quality=75)
            self._send(encoded.getvalue())
