"""The worker's end of the desktop process: a `Desktop` whose every call has a deadline."""

import asyncio
import os
import pickle
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial, partialmethod
from subprocess import DEVNULL, PIPE
from typing import Any, cast

from deskq_worker.desktop.elements import NoReader, Reader
from deskq_worker.desktop.process import wire
from deskq_worker.desktop.process.remote_reader import RemoteReader
from deskq_worker.desktop.protocol import Awaited, DesktopError, ImageFormat, Reaction, Sight

_SILENT_SECONDS = 4
_STARTING_SECONDS = 15
_GLANCE_SECONDS = 0.125
_PEEK_SECONDS = 0.02
_OTHER_SCREEN_SECONDS = 1.2
_LONGEST_WAIT = 8
# With a heap for each thread, glibc keeps the room of several frames in each.
_THRIFT = {"OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "1"}


class DesktopProcess:
    def __init__(self, process: asyncio.subprocess.Process) -> None:
        self._process = process
        self._requests = cast(asyncio.StreamWriter, process.stdin)
        self._replies = cast(asyncio.StreamReader, process.stdout)
        self._turn = asyncio.Lock()
        self._failure: DesktopError | None = None
        self._inbox: asyncio.Queue[Any] = asyncio.Queue()
        self._reading = asyncio.create_task(self._read_to_the_end())
        self._show: Callable[[bytes], None] | None = None
        self.reader: Reader = NoReader()

    @classmethod
    async def start(
        cls,
        environment: Mapping[str, str],
        monitor: int = 1,
        image_format: ImageFormat = "png",
        is_read: bool = True,
    ) -> "DesktopProcess":
        python = {name: value for name, value in os.environ.items() if name.startswith("PYTHON")}
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "deskq_worker.desktop.process.child"),
            stdin=PIPE,
            stdout=PIPE,
            stderr=DEVNULL,
            env={**environment, **python, **_THRIFT},
            limit=2**22,
        )
        desktop = cls(process)
        try:
            await desktop._call("open", monitor, image_format)
            if is_read and await desktop._call("open_reader"):
                desktop.reader = RemoteReader(partial(desktop._call, "read"))
        except BaseException:
            await desktop.close()
            raise
        return desktop

    async def close(self) -> None:
        self._requests.close()
        try:
            await asyncio.wait_for(self._process.wait(), 1.5)
        except TimeoutError:
            self._kill("The desktop process was stopped.")
            await self._process.wait()

    def permit_input(self, until: float) -> None:
        self._send(wire.Permit(until))

    def show_live(self, show: Callable[[bytes], None] | None) -> None:
        """`show` gets a JPEG of the screen now and at each change. None stops that."""
        self._show = show
        self._send(wire.Watched(show is not None))

    async def look(self, width: int, awaited: Awaited | None = None) -> Sight:
        started = time.monotonic()
        has_come = awaited and await self._wait_for(awaited)
        waited_ms = (time.monotonic() - started) * 1000
        if awaited and has_come and not awaited.needs_quiet:
            return Sight(await self._call("eyes.take_peeked", width), Reaction(True, waited_ms, 0))
        sight: Sight = await self._call("eyes.look", width)
        reaction = replace(sight.reaction, settle_ms=sight.reaction.settle_ms + waited_ms)
        return Sight(sight.screenshot, reaction)

    async def _wait_for(self, awaited: Awaited) -> bool:
        """False once the screen has stood still as something else, or has taken too long."""
        started = changed_at = time.monotonic()
        while time.monotonic() < min(changed_at + _OTHER_SCREEN_SECONDS, started + _LONGEST_WAIT):
            if snapshot := await self._call("eyes.peek", changed_at == started):
                if awaited.has_come(snapshot):
                    return True
                changed_at = time.monotonic()
            await asyncio.sleep(_PEEK_SECONDS)
        return False

    async def watch(self, *, until_moved_on: bool = False) -> None:
        while True:
            await asyncio.sleep(_GLANCE_SECONDS)
            # The end of every model request cancels us. A glance is left to finish by itself.
            glance = asyncio.create_task(self._call("eyes.glance"))
            glance.add_done_callback(lambda task: task.cancelled() or task.exception())
            if await asyncio.shield(glance) and until_moved_on:
                return

    async def _call(self, method: str, *arguments: Any, **keywords: Any) -> Any:
        async with self._turn:
            if self._failure:
                raise self._failure
            self._send(wire.Call(method, arguments, keywords))
            silent_seconds = _STARTING_SECONDS if method == "open" else _SILENT_SECONDS
            reply = asyncio.create_task(self._reply(silent_seconds))
            try:
                result = await asyncio.shield(reply)
            except asyncio.CancelledError:
                # Whoever cancels us goes on to report that nothing more will be performed.
                await self._abort(reply)
                raise
        if isinstance(result, Exception):
            raise result
        return result

    # These are simply passed on. `LocalDesktop` and its parts describe them.
    size = partialmethod(_call, "size")
    begin_job = partialmethod(_call, "begin_job")
    keep_snapshots = partialmethod(_call, "eyes.keep_snapshots")
    keep_secrets = partialmethod(_call, "keeper.begin")
    await_window = partialmethod(_call, "await_window")
    perform = partialmethod(_call, "perform")
    pause = partialmethod(_call, "pause")
    last_look = partialmethod(_call, "last_look")
    pointer_obeys = partialmethod(_call, "pointer_obeys")
    read_clipboard = partialmethod(_call, "read_clipboard")
    clear_clipboard = partialmethod(_call, "clear_clipboard")
    note_arrival = partialmethod(_call, "eyes.note_arrival")
    redraw = partialmethod(_call, "eyes.redraw")
    settle = partialmethod(_call, "eyes.settle_between_actions")
    photograph = partialmethod(_call, "eyes.photograph")
    show_reviewer = partialmethod(_call, "eyes.show_reviewer")
    moved_on = partialmethod(_call, "eyes.moved_on")
    zoom = partialmethod(_call, "eyes.zoom")
    lend = partialmethod(_call, "eyes.note_input")  # so that the next look waits for the person's
    perform_for_person = partialmethod(_call, "person.perform")
    let_go = partialmethod(_call, "let_go")

    async def _abort(self, reply: asyncio.Task[Any]) -> None:
        self._send(wire.Abort())
        try:
            await asyncio.wait([reply], timeout=0.5)
        finally:
            if not reply.done():
                self._kill("The desktop did not stop when it was told to.")

    async def _reply(self, silent_seconds: int) -> Any:
        message: Any = wire.StillWorking()
        while isinstance(message, wire.StillWorking):
            reading = asyncio.create_task(self._inbox.get())
            # Counted second by second, so that time for which we were frozen ourselves is not.
            for _ in range(silent_seconds):
                if (await asyncio.wait([reading], timeout=1))[0]:
                    break
            else:
                self._kill(f"The display did not answer for {silent_seconds} seconds.")
            message = await reading
        if isinstance(message, DesktopError):
            self._failure = message
        return message

    async def _read_to_the_end(self) -> None:
        read = self._replies.readexactly
        try:
            while True:
                (size,) = wire.HEADER.unpack(await read(wire.HEADER.size))
                message = pickle.loads(await read(size))
                if not isinstance(message, wire.LiveFrame):
                    self._inbox.put_nowait(message)
                elif self._show:
                    self._show(message.jpeg)
        except asyncio.IncompleteReadError:
            unexpected = DesktopError("The desktop process ended unexpectedly.")
            self._inbox.put_nowait(self._failure or unexpected)

    def _send(self, message: object) -> None:
        if not self._requests.is_closing():
            self._requests.write(wire.pack(message))

    def _kill(self, why: str) -> None:
        self._failure = DesktopError(why)
        with suppress(ProcessLookupError):
            self._process.kill()
