"""Starting, awaiting and ending the processes that a test owns."""

import os
import signal
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from deskq_worker.desktop.hosting.programs import tethered


def until(condition, seconds=30, what=None):
    """Poll until `condition` gives something true, and return that."""
    started_at = time.monotonic()
    while not (result := condition()):
        waited = time.monotonic() - started_at
        assert waited < seconds, what() if what else f"not within {seconds} s"
        time.sleep(min(0.02 + waited / 20, 0.1))  # asking often would slow what is waited for
    return result


_handed_out = set()


def free_port():
    """From below the kernel's range for outgoing connections, and apart for each test process,
    so that nothing takes the port while its server restarts."""
    start = 10_000 + os.getpid() % 100 * 200
    for port in range(start, 32_000):
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            if port not in _handed_out:
                _handed_out.add(port)
                return port
    raise AssertionError("no port is free")


def is_listening(port, host="127.0.0.1"):
    with suppress(OSError), socket.create_connection((host, port), timeout=1):
        return True
    return False


def is_alive(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


def require(condition, what):
    """For what a developer's machine may lack. CI must have it."""
    if not condition:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def clean_environment(**settings):
    """Nothing of the developer's own: no key, no endpoint and no display."""
    foreign = (
        "DESKQ_",
        "OPENAI_",
        "ANTHROPIC_",
        "AZURE_",
        "GEMINI_",
        "MISTRAL_",
        "OPENROUTER_",
        "AWS_",
        "DISPLAY",
        "XAUTH",
        "WAYLAND",
        "XDG_",
    )
    foreign += ("PYTHONDONTWRITEBYTECODE",)  # it would triple the start of every process
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(foreign)}
    given = {name: str(value) for name, value in settings.items() if value is not None}
    return inherited | {"LANG": "C.UTF-8", "COLUMNS": "200"} | given


class Process:
    def __init__(self, command, log, environment=None, **options):
        self.command, self.log_path = [str(part) for part in command], log
        self.environment = environment or clean_environment()
        self._options = {"cwd": log.parent, "stdin": subprocess.DEVNULL} | options
        self.start()

    def start(self):
        with self.log_path.open("ab") as log:
            self.popen = subprocess.Popen(
                tethered(self.command),
                env=self.environment,
                start_new_session=True,
                **{"stdout": log, "stderr": log} | self._options,
            )

    @property
    def log(self):
        return self.log_path.read_text(errors="replace")

    @property
    def is_running(self):
        return self.popen.poll() is None

    @property
    def peak_bytes(self):
        status = Path(f"/proc/{self.popen.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) * 1024

    def send(self, number):
        self.popen.send_signal(number)

    def kill(self):
        self.popen.kill()
        self.popen.wait()

    def stop(self):
        """Politely, then firmly, then with its whole group."""
        for number, seconds in ((signal.SIGCONT, 0), (signal.SIGTERM, 2), (signal.SIGTERM, 6)):
            self.send(number)
            with suppress(subprocess.TimeoutExpired):
                self.popen.wait(seconds)
        with suppress(ProcessLookupError):
            os.killpg(self.popen.pid, signal.SIGKILL)
        self.popen.wait()


def strays_of(authority):
    """The `sleep`s of a virtual desktop. A confined program does not know its own id here."""
    found = psutil.process_iter(["name", "environ"])
    sleeping = (each for each in found if each.info["name"] == "sleep")
    return [s for s in sleeping if (s.info["environ"] or {}).get("XAUTHORITY") == authority.strip()]
