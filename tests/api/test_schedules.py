"""Schedules on real Redis. Two sets of the API's services fire them, on a clock that is set."""

import asyncio
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from deskq import ApiError
from deskq_api.schedules.scheduler import fire_due
from deskq_api.services import Services
from deskq_api.settings import ApiSettings
from deskq_schemas.schedule import ScheduleRequest
from tests.support.docs import examples
from tests.support.processes import until
from tests.support.receiver import Receiver

BERLIN = ZoneInfo("Europe/Berlin")


class Clock:
    def __init__(self, store, folder):
        settings = ApiSettings(redis_url=store.database.settings.redis_url, data_dir=folder)
        self.store, self.apis = store, [Services(settings), Services(settings)]
        self.schedules = self.apis[0].schedules
        for api in self.apis:
            store.callback(lambda api=api: store.run(api.database.close()))

    def add(self, cron, now):
        self.now = now.astimezone(UTC)
        request = ScheduleRequest(name="a", cron=cron, timezone="Europe/Berlin", job={"task": "a"})
        stored = self.apis[0].vault.protect(request.model_dump_json(exclude_unset=True))
        self.store.run(self.schedules.add(request, now, (), "", id="1", title="a", request=stored))

    def advance(self, **time):
        """Gives the jobs that are queued afterwards."""

        async def both():
            await asyncio.gather(*(fire_due(api, self.now) for api in self.apis))

        self.now += timedelta(**time)
        self.store.run(both())
        return self.store.run(self.store.jobs.page(10, status="queued")).items

    def firings_within(self, hours):
        times = []
        for _ in range(hours * 4):
            for job in self.advance(minutes=15):
                times.append(f"{self.now.astimezone(BERLIN):%d %H:%M %Z}")
                self.store.run(self.store.jobs.cancel(job.id))
        return times

    @property
    def schedule(self):
        return self.store.run(self.schedules.get("a"))


@pytest.fixture
def clock(store, tmp_path):
    return Clock(store, tmp_path)


SPRING, AUTUMN = datetime(2027, 3, 28, tzinfo=BERLIN), datetime(2027, 10, 31, tzinfo=BERLIN)


@pytest.mark.parametrize(
    ("cron", "start", "hours", "expected"),
    [
        ("30 2 * * *", SPRING, 28, ["28 03:00 CEST", "29 02:30 CEST"]),
        ("30 2 * * *", AUTUMN, 28, ["31 02:30 CEST", "01 02:30 CET"]),
        ("30 * * * *", SPRING, 3, ["28 00:30 CET", "28 01:30 CET", "28 03:30 CEST"]),
        ("30 * * * *", AUTUMN, 4, [f"31 0{h}:30 CEST" for h in (0, 1, 2)] + ["31 02:30 CET"]),
    ],
)
def test_each_time_fires_once_when_the_clocks_change(clock, cron, start, hours, expected):
    clock.add(cron, start)

    assert clock.firings_within(hours) == expected


def test_a_time_that_is_made_up_for_in_the_repeated_hour_does_not_fire_again(clock):
    clock.add("30 2 * * *", AUTUMN)

    (late,) = clock.advance(hours=3, minutes=10)

    clock.store.run(clock.store.jobs.cancel(late.id))
    assert clock.firings_within(3) == []


def test_missed_times_fire_once_and_a_firing_is_skipped_while_the_last_goes_on(clock):
    clock.add("0 * * * *", SPRING)

    (job,) = clock.advance(days=3)
    assert clock.advance(hours=1) == [job]

    schedule = clock.schedule
    assert (schedule.skipped, schedule.last_run, job.submitted_by) == (1, job.id, "schedule:a")
    assert "has not ended" in schedule.problem
    assert (schedule.last_at, schedule.next_at) == (clock.now, clock.now + timedelta(hours=1))


def test_a_firing_that_a_killed_api_had_begun_is_finished_by_another(clock):
    clock.add("0 7 * * *", SPRING)
    clock.now += timedelta(hours=8)
    clock.store.run(clock.schedules.begin_due(clock.now))

    assert (len(clock.advance(seconds=1)), len(clock.advance(seconds=1))) == (1, 1)


def test_a_pause_is_not_made_up_for(clock):
    clock.add("0 7 * * *", SPRING)
    clock.store.run(clock.schedules.pause("a"))
    assert clock.advance(days=2) == []

    clock.store.run(clock.schedules.resume("a", clock.now))

    assert clock.firings_within(8) == ["30 07:00 CEST"]


def test_the_how_to_page_works_and_its_secret_is_encrypted(fleet):
    printed = fleet.shell("".join(examples("schedules.md", "sh")), PASSWORD="hunter-2291")

    (job,) = fleet.client.jobs(search="statement")
    stored = b"".join(path.read_bytes() for path in fleet.folder.glob("appendonlydir/*"))
    assert (job.id in printed, job.secrets, b"hunter-2291" in stored) == (True, ["PASSWORD"], False)
    assert fleet.client.schedules() == []


def add_for_every_second(fleet, name, batch):
    """As the last release could store one."""
    fleet.client.add_schedule(name, "0 7 1 1 *", batch=batch)
    fleet.redis.client.hset(f"deskq:schedule:{name}", "cron", "* * * * * *")
    fleet.client.pause_schedule(name)
    fleet.client.resume_schedule(name)


def test_the_api_fires_a_batch_by_itself_and_keeps_its_files(fleet):
    file_id = fleet.client.upload(b"a")
    batch = {"template": "{{a}}", "rows": [{"a": 1}], "defaults": {"files": {"a": file_id}}}
    add_for_every_second(fleet, "often", batch)

    until(lambda: fleet.client.schedules()[0].skipped)

    (made,) = fleet.client.batches()
    with pytest.raises(ApiError, match="has not ended"):
        fleet.client.run_schedule("often")
    users = int(fleet.redis.client.hget(f"deskq:file:{file_id}", "users"))
    fleet.client.remove_schedule("often")
    assert made.submitted_by == "schedule:often"
    assert int(fleet.redis.client.hget(f"deskq:file:{file_id}", "users")) == users - 1


def test_a_schedule_that_a_paused_batch_blocks_says_so_everywhere(fleet):
    client, receiver = fleet.client, Receiver(fleet.client, "schedule.skipped")
    add_for_every_second(fleet, "blocked", {"template": "{{a}}", "rows": [{"a": 2}]})
    batch = client.pause_batch(until(lambda: client.schedules()[0].last_run))

    until(lambda: f"{batch.id}, is paused" in (client.schedules()[0].problem or ""))

    until(
        lambda: any("is paused" in each["problem"] for each in receiver.of_type("schedule.skipped"))
    )
    assert 'deskq_schedule_blocked{schedule="blocked"} 1.0' in fleet.http.get("/metrics").text
    client.remove_schedule("blocked")
    receiver.stop()


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"cron": "daily"}, "cron"),
        ({"cron": "0 7 1 * * *"}, "cron"),
        ({"cron": "0 0 31 2 *"}, "cron"),
        ({"timezone": "../etc"}, "timezone"),
        ({"timezone": "Europe"}, "timezone"),
        ({"job": None}, "either"),
        ({"job": {"task": "{{secret.A}}"}}, "job: task"),
        ({"job": None, "batch": {"template": "{{a}}", "rows": [{}]}}, "batch: row 1"),
    ],
)
def test_a_schedule_that_could_never_run_is_refused(fleet, fields, named):
    body = {"name": "bad", "cron": "0 7 * * *", "job": {"task": "a"}} | fields

    response = fleet.http.post("/v1/schedules", json=body)

    assert (response.status_code, named in response.text) == (422, True)
