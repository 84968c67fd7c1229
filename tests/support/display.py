"""An X server that stands in for a person's desktop, and windows that say what they received."""

import json
import os
import subprocess
import sys
from pathlib import Path

import deskq_worker.desktop.hosting
from deskq_worker.desktop.hosting import accessibility
from deskq_worker.desktop.hosting.apps import launch_for
from deskq_worker.desktop.hosting.preferences.seeding import seed, with_preferences, without_sandbox
from tests.support.processes import Process, clean_environment, free_port, until

SYSTEM_PYTHON = "/usr/bin/python3"  # the one that Debian's python3-tk is for
RECORDER = Path(__file__).with_name("recorder.py")


def sandboxed_if_possible(command):
    return without_sandbox(command) if os.geteuid() == 0 else command


class XServer:
    """With no Xauthority file, and no window manager unless asked."""

    def __init__(self, folder, size="1280x800", manager=False):
        folder.mkdir(exist_ok=True)
        self.folder, self._manager, self._programs = folder, manager, []
        # A number that no server picks for itself, so that it is still ours after a restart.
        self.name = f":{free_port()}"
        self.environment = clean_environment(
            DISPLAY=self.name, HOME=folder, DBUS_SESSION_BUS_ADDRESS="disabled:", NO_AT_BRIDGE=1
        )
        command = ["Xvfb", self.name, "-screen", "0", f"{size}x24", "-noreset", "-nolisten", "tcp"]
        self.server = Process(command, folder / "xvfb.log")
        self._await_server()

    def restart(self):
        self.server.kill()
        self.server.start()
        self._await_server()

    def _await_server(self):
        # Or, until the server is up, it would try a TCP port that something else may be on.
        probe = ("env", f"DISPLAY=unix/{self.name}", "xdotool", "getmouselocation")
        until(lambda: self.run(*probe, check=False))
        if self._manager:
            config = Path(deskq_worker.desktop.hosting.__file__).with_name("openbox.xml")
            self.openbox = self.start("openbox", "--config-file", config, "--startup", "echo ready")
            until(lambda: "ready" in self.openbox.log)

    def run(self, *command, check=True):
        return subprocess.run(
            [str(part) for part in command],
            env=self.environment,
            capture_output=True,
            text=True,
            check=check,
            timeout=30,
        ).stdout.strip()

    def tap(self, keycode):
        """As a person's finger would. xdotool would switch to the first layout for it."""
        script = (
            "from Xlib import display; from Xlib.ext.xtest import fake_input; d = display.Display()"
            f"\nfor press_then_release in 2, 3: fake_input(d, press_then_release, {keycode})"
            "\nd.sync()"
        )
        self.run("env", "XAUTHORITY=/dev/null", sys.executable, "-c", script)

    def start(self, *command, **options):
        log = self.folder / f"program-{len(self._programs)}.log"
        self._programs.append(Process(command, log, self.environment, **options))
        return self._programs[-1]

    def launch(self, target, *files, apps=None):
        """An app or an address as a virtual desktop starts it, with a new profile."""
        launch = launch_for(target, apps or {}, files)
        seed(folder := self.folder / f"preferences-{len(self._programs)}")
        return self.start(
            *with_preferences(sandboxed_if_possible(launch.program), folder), *launch.arguments
        )

    def start_accessibility_bus(self):
        """As a person's session does, which also names it on the root window."""
        address = f"unix:path={self.folder}/bus"
        self.environment |= {"AT_SPI_BUS_ADDRESS": address, "NO_AT_BRIDGE": "0"}
        bus = self.start(*accessibility.bus_command(address))
        until(lambda: address in bus.log)
        self.run("xprop", "-root", "-f", "AT_SPI_BUS", "8s", "-set", "AT_SPI_BUS", address)

    def await_window(self, title):
        until(lambda: title in self.run("xdotool", "getactivewindow", "getwindowname", check=False))

    def recorder(self, *scenes):
        window = Window(self.folder / f"window-{len(self._programs)}.jsonl")
        window.process = self.start(SYSTEM_PYTHON, RECORDER, window.path, *scenes)
        until(lambda: window.events("ready"), what=lambda: window.process.log)
        return window

    def stop(self):
        for process in [*reversed(self._programs), self.server]:
            process.stop()
        Path(f"/tmp/.X{self.name[1:]}-lock").unlink(missing_ok=True)


class Window:
    def __init__(self, path):
        self.path, self._forgotten = path, 0

    def _lines(self):
        return self.path.read_text().split("\n")[:-1] if self.path.exists() else []

    def events(self, *kinds):
        events = map(json.loads, self._lines()[self._forgotten :])
        return [event for event in events if event["kind"] in kinds]

    def forget(self):
        self._forgotten = len(self._lines())

    @property
    def clicks(self):
        return [(event["x"], event["y"], event["button"]) for event in self.events("press")]

    @property
    def keys(self):
        return [event["keysym"] for event in self.events("key")]

    @property
    def text(self):
        return "".join(event["text"] for event in self.events("key")).replace("\r", "\n")

    def paint(self, *box, colour="red"):
        """Needs the scene `paint_on_request`."""
        painted = len(self.events("painted"))
        with Path(f"{self.path}.paint").open("a") as requests:
            print(*box, colour, file=requests)
        until(lambda: len(self.events("painted")) > painted)
