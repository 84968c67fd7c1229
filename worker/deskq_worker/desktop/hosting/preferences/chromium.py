"""Chromium and its relatives, with no bubble of their own."""

import asyncio
import json
import re
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

PROGRAM = re.compile(r"(google-)?chrom(e|ium)(-\w+)?|(microsoft-edge|brave-browser)(-\w+)?")
FOLDER = "chromium"

_PREFERENCES = {
    "credentials_enable_service": False,
    "credentials_enable_autosignin": False,
    "autofill": {"profile_enabled": False, "credit_card_enabled": False},
    "translate": {"enabled": False},
    "signin": {"allowed": False, "allowed_on_next_startup": False},
    "search": {"suggest_enabled": False},
    "browser": {"check_default_browser": False, "has_seen_welcome_page": True},
    "download": {"prompt_for_download": False},
    "download_bubble": {"partial_view_enabled": False},
    "profile": {
        "password_manager_leak_detection": False,
        # 1 allows and 2 refuses, both without asking.
        "default_content_setting_values": {
            "automatic_downloads": 1,
            "notifications": 2,
            "geolocation": 2,
        },
    },
}
_FLAGS = (
    "--no-first-run",
    "--no-default-browser-check",
    "--password-store=basic",  # with a keyring's key, no other machine could read its cookies
    "--hide-crash-restore-bubble",
    "--disable-search-engine-choice-screen",
    "--propagate-iph-for-testing",  # with no value, this turns off every "Did you know?" tip
)
# Hidden pages that each new window loads in advance, at twice the cost of the window itself.
_FEATURES_OFF = "WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,PreloadTopChromeWebUI"
_DISABLING = "--disable-features="
_HAND_OVER_SECONDS = 20


def seed(folder: Path) -> None:
    data = folder / FOLDER
    if not data.exists():
        (data / "Default").mkdir(parents=True)
        (data / "Default" / "Preferences").write_text(json.dumps(_PREFERENCES))
        (data / "Local State").write_text("{}")
        (data / "First Run").touch()


def options(command: Sequence[str], folder: Path) -> list[str]:
    # Only the last such flag counts, so it takes in the user's own.
    own = [word.removeprefix(_DISABLING) for word in command if word.startswith(_DISABLING)]
    flags = [*_FLAGS, _DISABLING + ",".join([*own, _FEATURES_OFF])]
    if any(word.startswith("--user-data-dir") for word in command):
        return flags
    return [*flags, f"--user-data-dir={folder / FOLDER}"]


def without_window(command: Sequence[str]) -> list[str]:
    return [*command, "--no-startup-window", "--keep-alive-for-test"]


async def hand_over(words: Sequence[str], folder: Path) -> bool:
    """Tell a running Chromium what a second one would, which takes a while to start and do so."""
    with suppress(OSError):
        async with asyncio.timeout(_HAND_OVER_SECONDS):
            reader, writer = await asyncio.open_unix_connection(folder / FOLDER / "SingletonSocket")
            with closing(writer):
                writer.write("\0".join(["START", str(folder), "chromium", *words]).encode())
                writer.write_eof()
                return await reader.read(3) == b"ACK"
    return False
