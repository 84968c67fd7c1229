"""A program at a job's live socket."""

import io
import json
from contextlib import suppress

from PIL import Image
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from tests.support.fleet import API_KEY


class Viewer:
    def __init__(self, url, job, key=API_KEY, control=None, **options):
        address = f"{url.replace('http', 'ws')}/v1/jobs/{job.id}/live"
        headers = {"Authorization": f"Bearer {key}"}
        self.socket = connect(
            address, additional_headers=headers, proxy=None, legacy=True, **options
        )
        self.control = control

    def frame(self, seconds=30):
        return Image.open(io.BytesIO(self.socket.recv(seconds)))

    def send(self, **given):
        self.socket.send(json.dumps({"control": self.control, **given}))

    def await_closing(self):
        """Gives the code."""
        for _ in iter(self._next, None):
            pass
        return self.socket.close_code

    def _next(self):
        with suppress(ConnectionClosed):
            return self.socket.recv(30)

    def stop(self):
        self.socket.close()
