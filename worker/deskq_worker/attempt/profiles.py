"""Brings a job's profile to its desktop, and back to the API once the job has completed."""

from deskq_schemas.errors import DeskqError
from deskq_schemas.job import Ending
from deskq_worker.agent.failure import JobFailure
from deskq_worker.attempt.lease import Lease
from deskq_worker.desktop.hosting.host import DesktopHost

_SAVING_SECONDS = 30


class KeptProfile:
    def __init__(self, name: str | None, lease: Lease, host: DesktopHost) -> None:
        self._name = name
        self._lease = lease
        self._host = host
        self._version: str | None = None
        self.is_new = False

    async def load(self) -> None:
        if not (name := self._name):
            return
        try:
            version, _, content = (await self._lease.get("profile")).partition(b"\n")
            await self._host.load_profile(content)
        except DeskqError as error:
            advice = f"`deskq profiles remove {name}` makes a new start."
            problem = f"The profile {name} cannot be loaded. {error} {advice}"
            raise JobFailure("desktop_error", problem) from None
        self._version, self.is_new = version.decode(), not content

    async def saved_after(self, ending: Ending) -> Ending:
        """The work is done, so trouble here is only a warning."""
        if self._version is None or ending.status != "completed":
            return ending
        try:
            content = await self._host.display.take_profile()
            await self._lease.put(f"profile/{self._version}", content, _SAVING_SECONDS)
        except (DeskqError, OSError) as error:
            warning = f"The profile {self._name} was not saved. {error}"
            return ending.model_copy(update={"warnings": [*ending.warnings, warning]})
        return ending
