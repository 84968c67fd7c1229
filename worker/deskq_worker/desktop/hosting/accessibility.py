"""What makes a desktop's programs tell what they show."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from deskq_schemas.errors import DeskqError
from deskq_worker.desktop.hosting.preferences import chromium
from deskq_worker.desktop.hosting.preferences.seeding import program_of

_CONFIGURATIONS = (
    Path("/usr/share/defaults/at-spi2/accessibility.conf"),
    Path("/etc/at-spi2/accessibility.conf"),
)

READABLE = {
    "ACCESSIBILITY_ENABLED": "1",  # Chromium
    "GNOME_ACCESSIBILITY": "1",  # Firefox
    "QT_LINUX_ACCESSIBILITY_ALWAYS_ON": "1",
    "SAL_USE_VCLPLUGIN": "gtk3",  # LibreOffice, which does without it if it is not installed
}


def require_bus() -> Path:
    """The configuration of an accessibility bus."""
    configuration = next(filter(Path.exists, _CONFIGURATIONS), None)
    if not (configuration and shutil.which("dbus-daemon")):
        raise DeskqError(
            "Fields cannot be read back without at-spi2-core and dbus-daemon. On Debian or "
            "Ubuntu: sudo apt install at-spi2-core dbus-daemon"
        )
    return configuration


def write_configuration(path: Path) -> None:
    path.write_text(Path(__file__).with_name("bus.conf").read_text().format(included=require_bus()))


def bus_command(address: str, configuration: Path | None = None) -> list[str]:
    """It prints a line when it is ready, and starts AT-SPI's registry when that is first asked."""
    options = f"--config-file={configuration or require_bus()}", f"--address={address}"
    return ["dbus-daemon", "--nofork", "--print-address", *options]


def environment_for(address: str) -> dict[str, str]:
    """Qt 5 looks for no other bus unless it has a session's, so this one stands in for that too.
    It can start nothing but the registry."""
    return READABLE | dict.fromkeys(("AT_SPI_BUS_ADDRESS", "DBUS_SESSION_BUS_ADDRESS"), address)


def readable(command: Sequence[str]) -> list[str]:
    is_chromium = chromium.PROGRAM.fullmatch(program_of(command))
    return [*command, *(["--force-renderer-accessibility"] if is_chromium else [])]
