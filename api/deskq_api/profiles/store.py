"""Profiles' records. Their contents are encrypted blobs."""

from deskq_api.attempts.store import Lease
from deskq_api.redis.database import Store, key
from deskq_api.redis.records import moment
from deskq_schemas.profile import Profile


class Profiles(Store):
    async def all(self) -> list[Profile]:
        found = await self._run("list_profiles")
        profiles = (Profile(**each | {"saved_at": moment(each["saved_at"])}) for each in found)
        return sorted(profiles, key=lambda profile: profile.name)

    async def blob_of(self, name: str) -> str | None:
        """It is new with each save, so it also tells one version from another."""
        blob: str | None = await self._redis.hget(key("profile", name), "blob")
        return blob

    async def save(
        self, lease: Lease, started_from: str | None, *, name: str, blob: str, size: int
    ) -> None:
        """`blob` must be a registered file. It is dropped if another job has saved meanwhile."""
        given = {"started_from": started_from, "fields": {"name": name, "blob": blob, "size": size}}
        await self._run("save_profile", **lease.identity, **given)

    async def remove(self, name: str) -> None:
        await self._run("remove_profile", name=name)
