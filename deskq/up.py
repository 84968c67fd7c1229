"""`deskq up`: a whole fleet on this machine."""

import os
import secrets
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import urlsplit

from filelock import FileLock, Timeout

from deskq import Client, DeskqError
from deskq.cli.output import aside, out, plain, print_fields
from deskq.client.address import LocalFleet
from deskq.supervisor import Supervisor
from deskq_api.redis.database import is_answering
from deskq_api.server import listen
from deskq_api.settings import ApiSettings
from deskq_worker.desktop.hosting.accessibility import require_bus
from deskq_worker.desktop.hosting.precautions import PROGRAMS
from deskq_worker.desktop.hosting.programs import require_programs
from deskq_worker.models.choice import choose
from deskq_worker.models.offline.script import GRAMMAR
from deskq_worker.settings import WorkerSettings

# -P keeps the current folder, which may have an api.py or a redis.py, off the import path.
_DESKQ = (sys.executable, "-P", "-m", "deskq")


def run_fleet(desktops: int, port: int, screen: str) -> None:
    settings, model = ApiSettings(), _model()
    desktop_programs = [*PROGRAMS, *([] if model else ["tesseract"])]
    require_programs(["redis-server", *(desktop_programs if desktops else ["setpriv"])])
    if desktops and WorkerSettings().read_screen:
        require_bus()
    folder = settings.data_dir
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / "up.lock").acquire(blocking=False)
    except Timeout:
        raise DeskqError(f"`deskq up` is already running on {folder}.") from None
    with lock, Supervisor(folder / "logs") as supervisor:
        listen("127.0.0.1", port).close()
        fleet = _plan(settings, port)
        shared = os.environ | {"DESKQ_URL": fleet.url, "DESKQ_WORKER_KEY": fleet.worker_key}
        keys = {"DESKQ_API_KEY": fleet.api_key, "DESKQ_SECRET_KEY": fleet.secret_key}
        keys["DESKQ_OLD_SECRET_KEY"] = settings.old_secret_key or fleet.old_secret_key
        keys |= {"DESKQ_REDIS_URL": fleet.redis_url, "DESKQ_WORKER_REDIS_URL": ""}
        for_workers = {name: value for name, value in shared.items() if name not in keys}
        client = Client(fleet.url, fleet.api_key, retry_seconds=0)
        names, started_at = [f"desk-{n + 1}" for n in range(desktops)], datetime.now(UTC)

        def listed() -> set[str] | None:
            try:
                return {each.name for each in client.workers() if each.last_seen_at >= started_at}
            except DeskqError:
                return None

        redis = ["redis-server", str(_redis_config(folder, fleet.redis_url))]
        supervisor.start({"redis": redis}, shared, lambda: is_answering(fleet.redis_url))
        api = [*_DESKQ, "api", "--port", str(port)]
        supervisor.start({"api": api}, shared | keys, lambda: listed() is not None)
        _saved(fleet.model_copy(update={"old_secret_key": ""}), folder)
        supervisor.start(
            {name: [*_DESKQ, "worker", "--name", name, "--virtual", screen] for name in names},
            for_workers | ({} if model else {"DESKQ_DIALECT": "offline"}),
            lambda: set(names) <= (listed() or set()),
        )
        _announce(fleet, client.dashboard_link(), folder, names, model)
        supervisor.supervise()


@contextmanager
def own_settings() -> Iterator[ApiSettings]:
    """The API's, or else those of `deskq up`, whose Redis is started for the time if need be."""
    settings = ApiSettings()
    if "redis_url" in settings.model_fields_set or not (
        fleet := LocalFleet.find(settings.data_dir)
    ):
        yield settings
        return
    # A key that is given beside its own is that of a backup.
    other = settings.old_secret_key or settings.secret_key
    own = {"redis_url": fleet.redis_url, "secret_key": fleet.secret_key, "old_secret_key": other}
    if is_answering(fleet.redis_url):
        yield settings.model_copy(update=own)
        return
    folder = settings.data_dir
    with FileLock(folder / "up.lock"), Supervisor(folder / "logs") as supervisor:
        own["redis_url"] = url = _redis_url(fleet)
        redis = ["redis-server", str(_redis_config(folder, url))]
        supervisor.start({"redis": redis}, os.environ, lambda: is_answering(url))
        yield settings.model_copy(update=own)


def _model() -> str | None:
    """In words. None if the workers are to do without one."""
    settings = choose(WorkerSettings()).settings
    is_configured = settings.model or "dialect" in settings.model_fields_set
    is_used = is_configured and settings.dialect != "offline"
    return f"{settings.model} ({settings.dialect})" if is_used else None


def _plan(settings: ApiSettings, port: int) -> LocalFleet:
    """The keys stay the same from one start to the next."""
    earlier = LocalFleet.find(settings.data_dir)
    secret_key = settings.secret_key or (
        earlier.secret_key if earlier else secrets.token_urlsafe(32)
    )
    # The one that the data was last opened with, until the API has started with the new one.
    former = earlier and (earlier.old_secret_key or earlier.secret_key)
    fleet = LocalFleet(
        url=f"http://127.0.0.1:{port}",
        api_key=settings.api_key or (earlier.api_key if earlier else secrets.token_urlsafe(32)),
        secret_key=secret_key,
        old_secret_key=former if former and former != secret_key else "",
        redis_url=_redis_url(earlier),
        worker_key=earlier.worker_key if earlier else secrets.token_urlsafe(32),
    )
    return _saved(fleet, settings.data_dir)


def _saved(fleet: LocalFleet, folder: Path) -> LocalFleet:
    _write_private(LocalFleet.path(folder), fleet.model_dump_json(indent=2))
    return fleet


def _redis_url(earlier: LocalFleet | None) -> str:
    """The earlier one if its port is free, so that a worker that has joined finds us again."""
    with suppress(OSError):
        if earlier:
            socket.create_server(("127.0.0.1", urlsplit(earlier.redis_url).port)).close()
            return earlier.redis_url
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return f"redis://:{secrets.token_hex(24)}@127.0.0.1:{probe.getsockname()[1]}/0"


def _redis_config(folder: Path, url: str) -> Path:
    data, address = folder / "redis", urlsplit(url)
    data.mkdir(mode=0o700, exist_ok=True)
    escaped = "".join(f"\\x{byte:02x}" for byte in bytes(data))
    lines = [
        *("bind 127.0.0.1", f"port {address.port}", f"requirepass {address.password}"),
        *("appendonly yes", "appendfsync always", 'save ""', "maxmemory-policy noeviction"),
        f'dir "{escaped}"',
    ]
    return _write_private(data / "redis.conf", "\n".join(lines))


def _write_private(path: Path, text: str) -> Path:
    draft = path.with_suffix(".new")
    draft.touch(mode=0o600)
    draft.write_text(text + "\n")
    return draft.replace(path)


def _announce(
    fleet: LocalFleet, link: str, folder: Path, names: list[str], model: str | None
) -> None:
    out.print("deskq is up. Ctrl-C stops it.", style="bold green")
    print_fields(
        open=f"{link} (works once; `deskq dashboard` prints another)",
        API=f"{fleet.url} (reference at {fleet.url}/docs)",
        key=f"in {LocalFleet.path(folder)}; `deskq` and Client() on this machine find it",
        desktops=", ".join(names),
        model=model,
        logs=folder / "logs",
    )
    if not model:
        notice = (
            "\nThese workers use the offline dialect, since no DESKQ_PROVIDER or DESKQ_MODEL "
            "is in use. "
            f"It is no AI. It follows tasks written as literal steps: {GRAMMAR}."
        )
        aside.print(plain(notice, "yellow"))
