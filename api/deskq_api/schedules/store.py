"""Schedules' records. Whoever calls says what time it is."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from deskq_api.redis.database import Store
from deskq_api.redis.records import Fields, moment
from deskq_schemas import limits
from deskq_schemas.schedule import Schedule, ScheduleRequest, next_time


@dataclass(frozen=True)
class Firing:
    """One that has been decided on. Its submission is yet to be noted."""

    name: str
    id: str
    """The schedule's, which a later one of the same name does not share."""
    firing: str
    request: str


class Schedules(Store):
    async def now(self) -> datetime:
        """On Redis's clock, which all API processes share."""
        seconds, microseconds = await self._redis.time()
        return moment(seconds * 1000 + microseconds // 1000)

    async def add(
        self, request: ScheduleRequest, /, now: datetime, files: Iterable[str], by: str, **more: str
    ) -> Schedule:
        """`more` is its `id`, its `title`, and its `request` as that is to be stored."""
        fields = request.model_dump(include={"name", "cron", "timezone"})
        fields |= {"next_at": _next(fields, now), "files": " ".join(files), **more}
        await self._run("add_schedule", schedule=fields, most=limits.SCHEDULES, by=by)
        return await self.get(request.name)

    async def all(self) -> list[Schedule]:
        schedules = map(read_schedule, await self._run("list_schedules"))
        return sorted(schedules, key=lambda schedule: schedule.name)

    async def get(self, name: str) -> Schedule:
        (fields,) = await self._run("list_schedules", name=name)
        return read_schedule(fields)

    async def remove(self, name: str, by: str) -> None:
        await self._steer(name, "remove", by=by)

    async def pause(self, name: str) -> None:
        await self._steer(name, "pause")

    async def resume(self, name: str, now: datetime) -> None:
        """The times that passed during the pause are not made up for."""
        await self._steer(name, "resume", next_at=_next(dict(await self.get(name)), now))

    async def begin_by_hand(self, name: str, once: str, by: str) -> Firing | None:
        return await self._steer(name, "run", firing=once, by=by)

    async def begin_due(self, now: datetime) -> list[Firing]:
        """However many of its times have been missed, a schedule fires once."""
        firings = []
        for each in await self._run("list_schedules", due_by=_milliseconds(now)):
            times = {"at": _milliseconds(now), "next_at": _next(each, now)}
            due_at = "" if "firing" in each else each["next_at"]
            firings.append(await self._steer(each["name"], "come_due", firing=due_at, **times))
        return list(filter(None, firings))

    async def note(self, firing: Firing, made: str | None, problem: str | None) -> None:
        await self._steer(firing.name, "note", firing=firing.firing, made=made, problem=problem)

    async def _steer(self, name: str, order: str, **arguments: Any) -> Firing | None:
        found = await self._run("steer_schedule", name=name, order=order, **arguments)
        return Firing(name, **found) if found else None


def _milliseconds(time: datetime) -> str:
    return str(round(time.timestamp() * 1000))


def _next(fields: Fields, after: datetime) -> str | None:
    time = next_time(fields["cron"], fields["timezone"], after)
    return _milliseconds(time) if time else None


def read_schedule(fields: Fields) -> Schedule:
    times = {name: moment(fields[name]) for name in fields if name.endswith("_at")}
    return Schedule.model_validate(fields | times)
