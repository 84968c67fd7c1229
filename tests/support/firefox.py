"""Firefox, kept to loopback."""

import json
import shutil
from contextlib import contextmanager

from selenium import webdriver

from deskq_worker.desktop.hosting.preferences import firefox
from tests.support.processes import free_port, require


def _loopback_only():
    """All else goes to a proxy that is not there, and no name is looked up."""
    dead_port = free_port()
    return {
        "network.proxy.type": 1,
        **{f"network.proxy.{scheme}": "127.0.0.1" for scheme in ("http", "ssl")},
        **{f"network.proxy.{scheme}_port": dead_port for scheme in ("http", "ssl")},
        "network.proxy.failover_direct": False,
        "network.proxy.allow_bypass": False,
        "network.dns.disabled": True,
        "network.trr.mode": 5,
    }


def firefox_command(folder, **more_preferences):
    """As deskq seeds it."""
    preferences = _loopback_only() | more_preferences
    firefox.seed(folder)
    with (folder / "firefox" / "user.js").open("a") as file:
        file.writelines(f'user_pref("{n}", {json.dumps(to)});\n' for n, to in preferences.items())
    return ["firefox-esr", "--no-remote", *firefox.options((), folder)]


@contextmanager
def driven_firefox(downloads):
    """Through Selenium, since Playwright drives only a build of its own."""
    require(driver := shutil.which("geckodriver"), "geckodriver")
    options = webdriver.FirefoxOptions()
    options.binary_location = shutil.which("firefox-esr")
    options.add_argument("--headless")
    saving = {"browser.download.folderList": 2, "browser.download.dir": str(downloads)}
    for name, value in (_loopback_only() | saving).items():
        options.set_preference(name, value)
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as browser:
        browser.implicitly_wait(30)
        yield browser
