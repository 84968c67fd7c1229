"""Chromium and its relatives, with no bubble of their own."""

import json
import re
from collections.abc import Sequence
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
    "--hide-crash-restore-bubble",
    "--disable-search-engine-choice-screen",
    "--propagate-iph-for-testing",  # with no value, this turns off every "Did you know?" tip
)


def seed(folder: Path) -> None:
    data = folder / FOLDER
    if not data.exists():
        (data / "Default").mkdir(parents=True)
        (data / "Default" / "Preferences").write_text(json.dumps(_PREFERENCES))
        (data / "First Run").touch()


def options(command: Sequence[str], folder: Path) -> list[str]:
    if any(word.startswith("--user-data-dir") for word in command):
        return [*_FLAGS]
    return [*_FLAGS, f"--user-data-dir={folder / FOLDER}"]


def without_window(command: Sequence[str]) -> list[str]:
    return [*command, "--no-startup-window", "--keep-alive-for-test"]
