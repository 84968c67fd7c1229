"""Wires a worker together from its options and settings, and runs it until it is signalled."""

import asyncio
import gc
import logging
import signal
import socket
import sys
import tempfile
from collections.abc import Sequence
from contextlib import AsyncExitStack, aclosing, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from platformdirs import user_data_path

from deskq_common.waiting import first_of
from deskq_schemas.actions import ReadClipboard
from deskq_schemas.errors import DeskqError
from deskq_schemas.requirements import means
from deskq_schemas.version import VERSION
from deskq_schemas.worker import WorkerProfile
from deskq_worker.agent.assembly import AgentConfig
from deskq_worker.agent.conversation.budget import Pictures
from deskq_worker.agent.tools.plugins import load_toolbox
from deskq_worker.agent.tools.toolbox import Toolbox
from deskq_worker.attempt.api import Api
from deskq_worker.attempt.attempt import WorkerResources
from deskq_worker.attempt.due_files import DueFiles
from deskq_worker.attempt.recipes import Recipes
from deskq_worker.attempt.signals import Signals
from deskq_worker.attempt.uploads import ScreenshotUploads
from deskq_worker.desktop.hosting.apps import available_apps, browser_takes_profiles
from deskq_worker.desktop.hosting.confinement import Confinement
from deskq_worker.desktop.hosting.displays import Display, RealDisplay
from deskq_worker.desktop.hosting.host import DesktopHost
from deskq_worker.desktop.hosting.programs import has_clipboard
from deskq_worker.fleet.membership import Membership
from deskq_worker.fleet.worker import Worker
from deskq_worker.models.choice import choose
from deskq_worker.models.dialects import COMPUTER_TOOLS, open_model
from deskq_worker.models.health import ModelHealth
from deskq_worker.settings import WorkerSettings

log = logging.getLogger(__name__)

_LAST_WORD_SECONDS = 3
_ACTS_FREELY = "This is a real desktop, and with --unattended the agent acts on it without asking."
_ASKS_FIRST = (
    "This is a real desktop, so each action waits for approval, in the dashboard or in "
    "`deskq watch`. Decide from another screen. Start with --unattended to act without asking."
)


@dataclass(frozen=True)
class Options:
    name: str
    pools: Sequence[str] = ()
    virtual: tuple[int, int] | None = None
    unattended: bool = False
    monitor: int = 1
    plugins: Sequence[str] = ()
    tools_file: Path | None = None


def open_display(virtual: tuple[int, int] | None, settings: WorkerSettings) -> Display:
    if virtual:
        if sys.platform != "linux":
            raise DeskqError("Virtual desktops need Linux.")
        from deskq_worker.desktop.hosting.precautions import manner_for
        from deskq_worker.desktop.hosting.virtual import VirtualDisplay

        manner = manner_for(settings.desktop_user, _confinement(settings), settings.read_screen)
        return VirtualDisplay(virtual, manner, settings.keep_desktop, settings.spare_desktop)
    if settings.desktop_user:
        raise DeskqError("DESKQ_DESKTOP_USER needs a virtual desktop: add --virtual 1280x800.")
    return RealDisplay(
        settings.reset_command, settings.data_dir / "preferences", settings.read_screen
    )


def _confinement(settings: WorkerSettings) -> Confinement | None:
    usual = user_data_path("deskq")  # where `deskq up` may keep its keys
    own = settings.data_dir, usual, Path(".env"), Path.home(), Path(tempfile.gettempdir())
    private = [path.resolve() for path in own]
    confinement = Confinement(settings.desktop_folders, private, settings.desktop_user)
    return confinement if settings.confine else None


def configure_agent(settings: WorkerSettings, toolbox: Toolbox, unattended: bool) -> AgentConfig:
    in_pixels = settings.coordinates == "pixels" and settings.dialect != "offline"
    if computer_tool := COMPUTER_TOOLS.get(settings.dialect):
        toolbox, in_pixels = replace(toolbox, computer_tool=computer_tool), computer_tool.in_pixels
    pictures = Pictures(settings.image_width, settings.image_pixels, settings.screenshots_kept)
    return AgentConfig(
        *open_model(settings),
        toolbox,
        pictures,
        in_pixels,
        unattended,
        settings.actions_per_turn,
        has_price=lambda model: model in settings.prices or settings.dialect == "offline",
        has_model=settings.dialect != "offline",
    )


async def run_worker(options: Options, given: WorkerSettings) -> None:
    choice = choose(given)
    settings = choice.settings
    async with AsyncExitStack() as stack:
        api = await stack.enter_async_context(aclosing(Api(settings)))
        apps = available_apps(settings.apps)
        toolbox = load_toolbox(options.plugins, options.tools_file, apps)
        if not has_clipboard():
            toolbox = toolbox.only(toolbox.tools.keys() - {ReadClipboard.tool})
        offers = means(apps, toolbox.tools, _keeps_profiles(options, settings))
        membership = Membership(api, options.name, options.pools, offers)
        resources = await _open_resources(options, settings, toolbox, api, membership, stack)
        gc.freeze()  # or each full collection walks the libraries too
        gc.enable()
        log.info(choice.explanation)
        for name in sorted(settings.apps.keys() - apps):
            log.warning("The app %r in DESKQ_APPS is not installed, so it is not offered.", name)
        if settings.redis_url:
            log.warning("A worker needs no DESKQ_REDIS_URL, which opens every job. Remove it here.")
        profile = WorkerProfile(
            host=socket.gethostname(),
            model=resources.agent_config.default_model,
            dialect=settings.dialect,
            virtual=bool(options.virtual),
            unattended=resources.agent_config.unattended,
            version=VERSION,
        )
        worker = Worker(profile, membership, resources)

        async def work() -> None:
            standing = await worker.enrol()
            if not profile.virtual:
                log.warning(_ACTS_FREELY if profile.unattended else _ASKS_FIRST)
            await first_of(
                api.listen(f"/v1/fleet/signals/{options.name}", resources.signals.hear),
                resources.uploads.send_forever(),
                worker.stay_listed(),
                worker.serve(standing),
            )

        try:
            await first_of(work(), _until_given_up(worker))
        finally:
            with suppress(DeskqError):
                await membership.sign_off()


def _keeps_profiles(options: Options, settings: WorkerSettings) -> bool:
    """A profile must reach no other job, so it needs a desktop that is made for one job alone."""
    is_private = options.virtual and not settings.keep_desktop
    return bool(is_private) and browser_takes_profiles(settings.apps)


async def _open_resources(
    options: Options,
    settings: WorkerSettings,
    toolbox: Toolbox,
    api: Api,
    membership: Membership,
    stack: AsyncExitStack,
) -> WorkerResources:
    """Everything that the worker works with. Each part is checked before a job depends on it."""
    display = open_display(options.virtual, settings)
    config = configure_agent(settings, toolbox, options.unattended or options.virtual is not None)
    stack.push_async_callback(config.model.close)
    model_health = ModelHealth(config.model, config.default_model, config.toolbox.specs)
    await model_health.check_at_start()
    host = DesktopHost(display, settings.apps, options.monitor, settings.image_format)
    stack.push_async_callback(host.close)
    spool = settings.data_dir / "spool" / options.name
    uploads = ScreenshotUploads(spool, api), DueFiles(spool, api)
    parts = model_health, host, api, *uploads, Recipes(), Signals()
    return WorkerResources(settings, config, *parts, membership.pause)


async def _until_given_up(worker: Worker) -> None:
    """Returns when signals have not stopped the worker, as when the API is away."""
    loop, signals = asyncio.get_running_loop(), asyncio.Queue[None]()

    def on_signal() -> None:
        worker.stop()
        signals.put_nowait(None)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(on_signal))
    await signals.get()
    await asyncio.sleep(_LAST_WORD_SECONDS)
    if worker.attempt:
        await signals.get()
        await asyncio.sleep(_LAST_WORD_SECONDS)
