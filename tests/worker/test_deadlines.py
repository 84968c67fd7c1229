"""A reading is given up when its application is silent, and not because it is long."""

import asyncio
import time
from types import SimpleNamespace

import pytest

from deskq_worker.desktop.reading.deadlines import DEADLINE_SECONDS, TimedReader

pytestmark = pytest.mark.quick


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
