"""Firefox, with no bubble of its own."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

PROGRAM = re.compile(r"firefox(-\w+)?")

_OFF = (
    "signon.rememberSignons",
    "signon.autofillForms",
    "signon.generation.enabled",
    "security.insecure_field_warning.contextual.enabled",
    "browser.formfill.enable",
    "extensions.formautofill.addresses.enabled",
    "extensions.formautofill.creditCards.enabled",
    "browser.translations.automaticallyPopup",
    "browser.sessionstore.resume_from_crash",
    "browser.shell.checkDefaultBrowser",
    "browser.aboutwelcome.enabled",
    "browser.preonboarding.enabled",
    "browser.newtabpage.enabled",
    "browser.newtabpage.activity-stream.asrouter.userprefs.cfr.addons",
    "browser.newtabpage.activity-stream.asrouter.userprefs.cfr.features",
    "browser.download.alwaysOpenPanel",
    "browser.search.suggest.enabled",
    "datareporting.policy.dataSubmissionEnabled",
    "app.normandy.enabled",
    "network.captive-portal-service.enabled",
    "network.connectivity-service.enabled",
)
_PREFERENCES = dict.fromkeys(_OFF, False) | {
    "termsofuse.bypassNotification": True,
    "browser.download.panel.shown": True,
    "browser.startup.homepage_override.mstone": "ignore",
    "browser.startup.page": 0,
    "browser.startup.couldRestoreSession.count": -1,
    "toolkit.startup.max_resumed_crashes": -1,
    "security.sandbox.warn_unprivileged_namespaces": False,
    "permissions.default.desktop-notification": 2,  # refused without asking
    "permissions.default.geo": 2,
}
_WINDOW = {"chrome://browser/content/browser.xhtml": {"main-window": {"sizemode": "maximized"}}}


def options(command: Sequence[str], folder: Path) -> list[str]:
    if any(re.fullmatch(r"--?(p|profile)(=.*)?", word, re.IGNORECASE) for word in command):
        return []
    return ["--profile", str(folder / "firefox")]


def seed(folder: Path) -> None:
    profile = folder / "firefox"
    if not profile.exists():
        profile.mkdir(parents=True)
        lines = (f'user_pref("{name}", {json.dumps(to)});\n' for name, to in _PREFERENCES.items())
        (profile / "user.js").write_text("".join(lines))
        (profile / "xulstore.json").write_text(json.dumps(_WINDOW))
