"""The checks, in the order in which they run."""

import getpass
import os
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing

import httpx2

from deskq import AsyncClient
from deskq.client.address import ClientSettings, LocalFleet
from deskq.client.connection import refusal_in
from deskq.doctor.model import check_model
from deskq.doctor.verdict import Finding
from deskq.joining import worker_settings
from deskq_api.redis.database import FULL, Database
from deskq_api.redis.health import durability_faults, is_full
from deskq_api.settings import ApiSettings
from deskq_api.workers.redis_users import OPEN_TO_ALL, RedisUsers
from deskq_common.wakeups import address_of
from deskq_schemas.errors import DeskqError
from deskq_worker.agent.tools.toolbox import Toolbox
from deskq_worker.attempt.api import Api
from deskq_worker.desktop.elements import NoReader
from deskq_worker.desktop.hosting.displays import DesktopInUse
from deskq_worker.desktop.hosting.host import DesktopHost
from deskq_worker.desktop.hosting.preferences import libreoffice
from deskq_worker.main import open_display


class Doctor:
    def __init__(
        self, virtual: tuple[int, int] | None, toolbox: Toolbox, *, with_trial: bool
    ) -> None:
        self._toolbox = toolbox
        self._with_trial = with_trial
        self._settings = settings = worker_settings()
        local = LocalFleet.find(settings.data_dir)
        self._local = local if local and local.is_at(settings.url) else None
        has_no_display = sys.platform == "linux" and not os.environ.get("DISPLAY")
        self._virtual = virtual or ((1280, 800) if has_no_display else None)

    async def examine(self, *, only_model: bool) -> AsyncIterator[tuple[str, Finding]]:
        checks: dict[str, Callable[[], AsyncIterator[Finding]]] = {
            "Redis": self._redis,
            "API": self._api,
            "desktop": self._desktop,
            "model": self._model,
        }
        if self._settings.worker_key and not (self._settings.redis_url or self._local):
            del checks["Redis"]  # a worker's machine does not know its password
        if only_model:
            checks = {"model": self._model}
        for subject, check in checks.items():
            try:
                async for finding in check():
                    yield subject, finding
            except DesktopInUse as error:
                yield subject, Finding("warning", f"{error} Stop it to check capture and input.")
            except DeskqError as error:
                yield subject, Finding("failed", str(error))

    async def _redis(self) -> AsyncIterator[Finding]:
        database = Database(ApiSettings(**self._local.model_dump() if self._local else {}))
        try:
            await database.open()
            faults, lacks_room = await durability_faults(database), await is_full(database)
            is_open = await RedisUsers(database).is_open_to_all()
        finally:
            await database.close()
        yield Finding("ok", f"{address_of(database.url)} answers.")
        if is_open:
            yield Finding("failed", OPEN_TO_ALL)
        if lacks_room:
            yield Finding("failed", FULL)
        for fault in faults:
            yield Finding("failed", fault)

    async def _api(self) -> AsyncIterator[Finding]:
        url = self._settings.url
        try:
            async with httpx2.AsyncClient(base_url=url) as http:
                reply = await http.get("/readyz")
        except httpx2.TransportError as error:
            advice = "Start `deskq api` or `deskq up`, or set DESKQ_URL."
            raise DeskqError(f"Cannot reach {url} ({error}). {advice}") from None
        if not reply.is_success:
            raise DeskqError(f"{url} is not ready. {refusal_in(reply)}")
        yield Finding("ok", f"{url} is ready.")
        if self._settings.worker_key:
            async with aclosing(Api(self._settings)) as api:
                pools = ", ".join((await api.terms(patience=0)).pools or ["every pool"])
            yield Finding("ok", f"It accepts the worker's key, for {pools}.")
        if ClientSettings().api_key or self._local:
            async with AsyncClient(url, retry_seconds=0) as client:
                live = [worker for worker in await client.workers() if worker.state != "offline"]
            yield Finding("ok", f"It accepts the key. Live workers: {len(live)}.")
            for worker in live:
                if worker.state == "unhealthy":
                    yield Finding("failed", f"{worker.name} is unhealthy. {worker.reason}")

    async def _desktop(self) -> AsyncIterator[Finding]:
        settings = self._settings
        host = DesktopHost(open_display(self._virtual, settings), {})
        try:
            desktop = await host.ready()
            await desktop.look(settings.image_width)
            (width, height), obeys = await desktop.size(), await desktop.pointer_obeys()
        finally:
            await host.close()
        kind = "a virtual desktop" if self._virtual else "this desktop"
        yield Finding("ok", f"Captured {kind} of {width}x{height}.")
        if not obeys:
            raise DeskqError(
                "The mouse does not move. On X11, enable the XTEST extension; on macOS, allow "
                "Accessibility and Screen Recording; on Windows, unlock the session."
            )
        yield Finding("ok", "The mouse obeys.")
        yield _on_reading(is_read=not isinstance(desktop.reader, NoReader))
        if host.display.is_confined:
            yield Finding("ok", "Its programs see only their job.")
        elif settings.desktop_user in (None, getpass.getuser()):
            yield Finding(
                "warning",
                "The desktop's programs are not confined, so they can read the worker's keys. "
                "Use a virtual desktop, with DESKQ_CONFINE left on.",
            )

    async def _model(self) -> AsyncIterator[Finding]:
        if self._local and not (self._settings.model or self._settings.provider):
            yield Finding("warning", "DESKQ_MODEL is not set in this shell, so none was checked.")
            return
        findings = check_model(self._settings, self._toolbox, with_trial=self._with_trial)
        async for finding in findings:
            yield finding


def _on_reading(is_read: bool) -> Finding:
    if not is_read:
        return Finding(
            "warning",
            "Fields are not read back, so nothing checks what is typed. That needs Linux, an "
            "accessibility bus (sudo apt install at-spi2-core), and DESKQ_READ_SCREEN left on.",
        )
    if not libreoffice.is_readable():
        advice = "On Debian or Ubuntu: sudo apt install libreoffice-gtk3"
        return Finding("warning", f"Fields are read back, but not in LibreOffice. {advice}")
    return Finding("ok", "Fields are read back.")
