"""Keeps the processes of `deskq up` running, and stops them in order."""

import math
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Self

from deskq.cli.output import aside, plain
from deskq_schemas.errors import DeskqError
from deskq_worker.desktop.hosting.programs import tethered

_STARTING_SECONDS = 120
_RESTART_SECONDS = 3


class Interrupted(Exception):
    pass


class Service:
    def __init__(
        self, name: str, command: Sequence[str], environment: Mapping[str, str], log: Path
    ) -> None:
        self.name = name
        self.log = log
        self._command = tethered(command, "TERM")
        self._environment = environment
        self.start()

    def start(self) -> None:
        self.started_at = time.monotonic()
        with self.log.open("ab") as log:
            # In its own session, so that Ctrl-C reaches only us and Redis can go last.
            self.process = subprocess.Popen(
                self._command,
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    @property
    def is_running(self) -> bool:
        return self.process.poll() is None

    def last_words(self) -> str:
        lines = self.log.read_text(errors="replace").strip().splitlines()
        return lines[-1].removeprefix("Error: ") if lines else f"See {self.log}."


class Supervisor:
    def __init__(self, logs: Path) -> None:
        logs.mkdir(exist_ok=True)
        self._logs = logs
        self._stages: list[list[Service]] = []
        self._signals = 0

    def __enter__(self) -> Self:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, self._on_signal)
        return self

    def __exit__(self, kind: object, *_: object) -> bool:
        for stage in reversed(self._stages):
            self._stop(stage)
        return kind is Interrupted

    def start(
        self,
        commands: Mapping[str, Sequence[str]],
        environment: Mapping[str, str],
        is_ready: Callable[[], bool],
    ) -> None:
        """Start one stage, and wait until it is ready."""
        stage = [
            Service(name, command, environment, self._logs / f"{name}.log")
            for name, command in commands.items()
        ]
        self._stages.append(stage)
        give_up_at = time.monotonic() + _STARTING_SECONDS
        while not is_ready():
            self._pause()
            for service in stage:
                if not service.is_running:
                    raise DeskqError(f"{service.name} did not start. {service.last_words()}")
                if time.monotonic() > give_up_at:
                    raise DeskqError(f"{service.name} is not ready. See {service.log}.")

    def supervise(self) -> None:
        while True:
            self._pause()
            for service in (service for stage in self._stages for service in stage):
                rested = time.monotonic() - service.started_at > _RESTART_SECONDS
                if not service.is_running and rested:
                    aside.print(plain(f"{service.name} ended; restarting it. See {service.log}."))
                    service.start()

    def _stop(self, stage: list[Service]) -> None:
        """Each further signal is passed on, so a second Ctrl-C stops the jobs in hand."""
        passed_on, explain_at = None, time.monotonic() + 3
        while running := [service for service in stage if service.is_running]:
            if passed_on != self._signals:
                passed_on = self._signals
                for service in running:
                    service.process.terminate()
            if time.monotonic() > explain_at:
                aside.print("Waiting for the jobs in hand. Ctrl-C again stops them now.")
                explain_at = math.inf
            time.sleep(0.05)

    def _pause(self) -> None:
        time.sleep(0.1)
        if self._signals:
            raise Interrupted

    def _on_signal(self, *_: object) -> None:
        self._signals += 1
