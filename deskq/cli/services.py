"""Commands that run a part of deskq."""

import asyncio
import gc
import json
import re
import socket
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from typer import Option

from deskq.cli.logs import start_logging
from deskq.cli.output import coloured, out, plain
from deskq_schemas.base import NAME_PATTERN
from deskq_schemas.errors import DeskqError

Port = Annotated[int, Option(min=1, max=65535)]
ToolsFile = Annotated[
    Path | None, Option(metavar="FILE", help="A tools.json to offer instead of the built-in list.")
]
Plugins = Annotated[
    list[str] | None, Option(metavar="MODULE", help="A module or .py file with tools of your own.")
]


def up(
    desktops: Annotated[int, Option(min=0, max=64, help="How many workers.")] = 1,
    port: Port = 8000,
    screen: Annotated[str, Option(metavar="WxH", help="Each desktop's size.")] = "1280x800",
) -> None:
    """Start a private Redis, the API and workers on virtual desktops."""
    if sys.platform != "linux":
        raise DeskqError("`deskq up` needs Linux. Here, run Redis, `deskq api` and `deskq worker`.")
    from deskq.up import run_fleet

    parse_size(screen)
    run_fleet(desktops, port, screen)


def api(host: str = "127.0.0.1", port: Port = 8000) -> None:
    """Serve the HTTP API."""
    gc.disable()  # until it has loaded, which makes no garbage worth the search
    from uvicorn.loops.auto import auto_loop_factory

    from deskq_api.server import serve
    from deskq_api.settings import ApiSettings

    start_logging()
    with asyncio.Runner(loop_factory=auto_loop_factory(use_subprocess=False)) as runner:
        runner.run(serve(ApiSettings(), host, port))


def worker(
    name: Annotated[str | None, Option(help="This machine's name unless given.")] = None,
    pool: Annotated[list[str] | None, Option(help="One to serve, if not all its key's.")] = None,
    virtual: Annotated[
        str | None, Option(metavar="WxH", help="Use a private virtual desktop of this size.")
    ] = None,
    unattended: Annotated[
        bool, Option("--unattended", help="Act on a real desktop without asking.")
    ] = False,
    monitor: Annotated[int, Option(min=1, help="Which monitor to use.")] = 1,
    tools: ToolsFile = None,
    plugin: Plugins = None,
) -> None:
    """Carry out jobs on this machine's desktop, or on a virtual one."""
    gc.disable()  # as for the API
    from deskq.joining import worker_settings
    from deskq_worker.main import Options, run_worker

    options = Options(
        name=_checked_name("--name", name or socket.gethostname()[:64]),
        pools=[_checked_name("--pool", each) for each in dict.fromkeys(pool or ())],
        virtual=parse_size(virtual) if virtual else None,
        unattended=unattended,
        monitor=monitor,
        plugins=plugin or (),
        tools_file=tools,
    )
    start_logging(worker=options.name)
    asyncio.run(run_worker(options, worker_settings()))


def doctor(
    virtual: Annotated[
        str | None, Option(metavar="WxH", help="Check a virtual desktop, not this machine's.")
    ] = None,
    only_model: Annotated[
        bool, Option("--only-model", help="Leave out Redis, the API and the desktop.")
    ] = False,
    trial: Annotated[
        bool, Option(help="Give the model three turns on a drawn picture, which costs tokens.")
    ] = True,
    tools: ToolsFile = None,
    plugin: Plugins = None,
) -> None:
    """Check Redis, the API, the desktop and the model, and say how to mend each."""
    from deskq.doctor.checks import Doctor
    from deskq_worker.agent.tools.plugins import load_toolbox

    size = parse_size(virtual) if virtual else None
    checks = Doctor(size, load_toolbox(plugin or (), tools), with_trial=trial)

    async def examine() -> bool:
        has_failed = False
        async for subject, finding in checks.examine(only_model=only_model):
            level = coloured(finding.level)
            level.pad_right(8 - len(finding.level))
            out.print(level + plain(f"{subject:8} {finding.text}"), soft_wrap=True)
            has_failed |= finding.level == "failed"
        return has_failed

    sys.exit(asyncio.run(examine()))


def tools(tools: ToolsFile = None, plugin: Plugins = None) -> None:
    """Print the tools that the model is offered, as a tools.json."""
    from deskq_worker.agent.tools.plugins import load_toolbox
    from deskq_worker.agent.tools.toolbox import as_chat_tool

    specs = load_toolbox(plugin or (), tools).specs
    print(json.dumps([as_chat_tool(spec) for spec in specs], indent=2))


def parse_size(size: str) -> tuple[int, int]:
    found = re.fullmatch(r"([1-9]\d{2,3})[xX×]([1-9]\d{2,3})", size)
    if not found:
        raise DeskqError(f"A screen size looks like 1280x800, not {size!r}.")
    return int(found[1]), int(found[2])


def _checked_name(option: str, name: str) -> str:
    if not re.fullmatch(NAME_PATTERN, name):
        raise DeskqError(f"{option} takes up to 64 letters, digits, '.', '_' or '-', not {name!r}.")
    return name


def mcp() -> None:
    """Serve an assistant over MCP, on standard input and output."""
    if not find_spec("mcp"):
        raise DeskqError("This needs the extra mcp. In deskq's folder: pip install '.[mcp]'")
    from deskq.mcp_server import serve

    serve()
