"""Firefox as deskq seeds it, but kept to loopback."""

import json

from deskq_worker.desktop.hosting.preferences import firefox
from tests.support.processes import free_port


def firefox_command(folder, **more_preferences):
    dead_port = free_port()
    preferences = {
        # All but loopback goes to a proxy that is not there, and no name is looked up.
        "network.proxy.type": 1,
        **{f"network.proxy.{scheme}": "127.0.0.1" for scheme in ("http", "ssl")},
        **{f"network.proxy.{scheme}_port": dead_port for scheme in ("http", "ssl")},
        "network.proxy.failover_direct": False,
        "network.proxy.allow_bypass": False,
        "network.dns.disabled": True,
        "network.trr.mode": 5,
        **more_preferences,
    }
    firefox.seed(folder)
    with (folder / "firefox" / "user.js").open("a") as file:
        file.writelines(f'user_pref("{n}", {json.dumps(to)});\n' for n, to in preferences.items())
    return ["firefox-esr", "--no-remote", *firefox.options((), folder)]
