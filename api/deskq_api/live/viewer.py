"""One viewer's socket: the latest frame goes out, and the input of whoever has control comes in."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress

from fastapi import WebSocket, WebSocketDisconnect, status
from pydantic import ValidationError

from deskq_api.auth.access import allows
from deskq_api.auth.middleware import until_withdrawn
from deskq_api.errors import NotFound, Unavailable
from deskq_api.live.store import CONTROL_SECONDS
from deskq_api.services import Services
from deskq_common.waiting import first_of, noticed
from deskq_schemas import limits
from deskq_schemas.base import explain
from deskq_schemas.takeover import PersonsInput

Closing = tuple[int, str]

_GONE = status.WS_1001_GOING_AWAY, ""
_REASON_BYTES = 120


class Viewer:
    def __init__(self, socket: WebSocket, job_id: str, use: Services) -> None:
        self._socket = socket
        self._job_id = job_id
        self._use = use
        self._frame = b""
        self._has_frame = asyncio.Event()
        self._control: str | None = None

    async def run(self) -> None:
        await self._socket.accept()
        self._use.viewers += 1
        try:
            code, reason = await self._serve()
        except NotFound as error:
            code, reason = status.WS_1008_POLICY_VIOLATION, str(error)
        except Unavailable as error:
            code, reason = status.WS_1013_TRY_AGAIN_LATER, str(error)
        except WebSocketDisconnect:
            code, reason = _GONE
        finally:
            self._use.viewers -= 1
            await asyncio.shield(self._let_go())
        with suppress(RuntimeError, WebSocketDisconnect):  # it has closed already
            await self._socket.close(code, reason.encode()[:_REASON_BYTES].decode(errors="ignore"))

    async def _serve(self) -> Closing:
        if self._use.viewers > limits.VIEWERS:
            return status.WS_1013_TRY_AGAIN_LATER, f"{limits.VIEWERS} are watching already."
        async with self._use.live.listening("frames", self._job_id) as frames:
            passing = self._keep_latest(frames), self._show(), self._pass_input()
            return await first_of(*passing, self._follow_job(), self._follow_key())

    async def _keep_latest(self, frames: AsyncIterator[bytes]) -> Closing:
        """Apart from the sending, so that a slow viewer only misses frames."""
        async for frame in frames:
            if frame != self._frame:  # the worker repeats it for newcomers
                self._frame = frame
                self._has_frame.set()
        return _GONE

    async def _show(self) -> Closing:
        while await self._has_frame.wait():
            self._has_frame.clear()
            await self._socket.send_bytes(self._frame)
        return _GONE

    async def _pass_input(self) -> Closing:
        while (message := await self._socket.receive())["type"] == "websocket.receive":
            if not allows(self._socket.state.key.role, "review"):
                return status.WS_1008_POLICY_VIOLATION, "Input needs the role review."
            try:
                given = PersonsInput.model_validate_json(message.get("text") or "")
            except ValidationError as error:
                return status.WS_1007_INVALID_FRAME_PAYLOAD_DATA, explain(error.errors())
            if given.control != self._control:
                if not await self._use.live.hold(self._job_id, given.control):
                    continue
                self._control = given.control
            await self._use.live.send("input", self._job_id, given.model_dump_json().encode())
        return _GONE

    async def _follow_job(self) -> Closing:
        with self._use.changes.about(self._job_id) as change:
            attempt = 0
            while not (job := await self._use.jobs.get(self._job_id)).ended:
                if job.worker and attempt != (attempt := job.attempt):
                    await self._use.live.tell_of_viewer(job.worker)
                if self._control and not await self._use.live.hold(job.id, self._control):
                    self._control = None
                await noticed(change, CONTROL_SECONDS / 4)
        return status.WS_1000_NORMAL_CLOSURE, "The job has ended."

    async def _follow_key(self) -> Closing:
        await until_withdrawn(self._socket, self._use)
        return status.WS_1008_POLICY_VIOLATION, "The key or the session has ended."

    async def _let_go(self) -> None:
        if self._control:
            with suppress(Unavailable):  # it runs out by itself too
                await self._use.live.hold(self._job_id, self._control, seconds=0)
