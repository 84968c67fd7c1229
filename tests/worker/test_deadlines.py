"""A reading is given up when its application is silent, and not because it is long."""

import asyncio
import signal
import time
from contextlib import closing
from types import SimpleNamespace

import pytest

from deskq_worker.desktop.elements import Unresponsive
from deskq_worker.desktop.hosting.accessibility import bus_command
from deskq_worker.desktop.reading.bus import Bus
from deskq_worker.desktop.reading.deadlines import DEADLINE_SECONDS, TimedReader
from tests.support.processes import Process, until


@pytest.mark.quick
@pytest.mark.parametrize("keeps_answering", [True, False])
def test_a_reading_outlasts_the_deadline_only_while_answers_come(keeps_answering):
    bus = SimpleNamespace(is_connected=True, answered_at=0, shun_those_awaited=lambda: None)

    async def survey():
        began = time.monotonic()
        while not keeps_answering or time.monotonic() < began + DEADLINE_SECONDS + 0.2:
            bus.answered_at = time.monotonic() * keeps_answering
            await asyncio.sleep(0.01)
        return "a long page"

    reader = TimedReader(None, lambda: (0, 0, 1, 1), lambda: None)
    reader._reader = SimpleNamespace(bus=bus, survey=survey)

    assert reader.read("survey") == ("a long page" if keeps_answering else None)


@pytest.fixture
def daemon(tmp_path):
    address = f"unix:path={tmp_path}/bus"
    daemon = Process(bus_command(address), tmp_path / "bus.log")
    until(lambda: address in daemon.log)
    daemon.address = address
    yield daemon
    daemon.stop()


def test_a_long_reading_survives_a_bus_that_falls_behind(daemon):
    async def ask():
        bus, question = await Bus.at(daemon.address), "org.freedesktop.DBus.GetId"
        daemon.send(signal.SIGSTOP)
        calls = [
            asyncio.create_task(bus.call("org.freedesktop.DBus", "/", question))
            for _ in range(2_000)
        ]
        await asyncio.sleep(0)  # each has now been sent, or waits for its turn
        daemon.send(signal.SIGCONT)
        with closing(bus):
            return await asyncio.gather(*calls)

    answers = asyncio.run(ask())

    assert len(set(answers)) == 1 and answers[0]


@pytest.mark.quick
def test_fields_are_not_taken_for_gone_when_the_bus_is(tmp_path):
    reader = TimedReader(f"unix:path={tmp_path}/gone", lambda: (0, 0, 1, 1), lambda: None)

    assert reader.read("page") is None
    with pytest.raises(Unresponsive):
        reader.read("again", [":1.1 /a/field"])
