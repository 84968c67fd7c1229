"""Fetches and stores recipes through the API. Trouble here costs model calls, and never a row."""

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Generic, TypeVar

from deskq_common.retrying import Away
from deskq_schemas.job import Job
from deskq_schemas.protocol import ApiRefused
from deskq_schemas.replay import ANY_SCREEN, RecipeSummary, ReplayReport
from deskq_schemas.usage import Usage
from deskq_worker.agent.assembly import Session
from deskq_worker.agent.checking.polling import polled
from deskq_worker.agent.checking.read_back import ReadBack
from deskq_worker.agent.replay.elements import recipe as elements
from deskq_worker.agent.replay.elements import session as element_session
from deskq_worker.agent.replay.elements.session import ElementSession
from deskq_worker.agent.replay.pixels import packing
from deskq_worker.agent.replay.pixels import session as pixel_session
from deskq_worker.agent.replay.pixels.session import PixelSession
from deskq_worker.attempt.lease import Lease
from deskq_worker.desktop.process.parent import DesktopProcess

log = logging.getLogger(__name__)

Recipe = TypeVar("Recipe")

_PATIENCE_SECONDS = 5
_MOST_TRIES = 10
_TREE_SECONDS = 2  # an app may show its window before it is on the bus


@dataclass
class Shelf(Generic[Recipe]):
    """For one kind of recipe. It keeps the one that was used last."""

    pack: Callable[[Recipe], bytes]
    unpack: Callable[[bytes], Recipe]
    summary_of: Callable[[Recipe], RecipeSummary]
    entry: dict[str, Any] = field(default_factory=dict)
    _kept: tuple[str, Recipe | None] = "", None

    @property
    def summary(self) -> RecipeSummary | None:
        return None if self._kept[1] is None else self.summary_of(self._kept[1])

    async def fetch(self, lease: Lease, screen: str) -> Recipe | None:
        self._lease, self._screen = lease, screen
        self.entry = json.loads(await lease.get(f"recipes/{screen}", _PATIENCE_SECONDS))
        if (blob := self.entry["blob"]) != self._kept[0]:
            content = blob and await lease.get(f"recipes/{screen}/content", _PATIENCE_SECONDS)
            self._kept = blob, await asyncio.to_thread(self._readable, content) if content else None
        return self._kept[1]

    async def change(self, taught: Callable[[Recipe | None], Recipe]) -> None:
        """Workers take turns: one that finds the recipe changed starts again from the new one."""
        for _ in range(_MOST_TRIES):
            known = await self.fetch(self._lease, self._screen)
            kept, self._kept = self._kept, ("", None)
            if (recipe := await asyncio.to_thread(taught, known)) is known:
                self._kept = kept
                return
            # One line of JSON for people, and then the recipe itself.
            head = self.summary_of(recipe).model_dump_json().encode()
            body = head + b"\n" + await asyncio.to_thread(self.pack, recipe)
            path = f"recipes/{self._screen}/{self.entry['version'] + 1}"
            if blob := (await self._lease.put(path, body, _PATIENCE_SECONDS)).decode():
                self._kept = blob, recipe
                return

    def _readable(self, content: bytes) -> Recipe | None:
        try:
            return self.unpack(content)
        except Exception as error:
            log.warning("A recipe cannot be read, and will be learned anew: %r", error)
            return None


class Recipes:
    """One for each worker."""

    def __init__(self) -> None:
        self._elements = Shelf(elements.pack, elements.unpack, element_session.summary_of)
        self._pixels = Shelf(packing.pack, packing.unpack, pixel_session.summary_of)

    async def begin(
        self,
        job: Job,
        lease: Lease,
        desktop: DesktopProcess,
        read_back: ReadBack,
        launch: Callable[..., Awaitable[None]],
    ) -> Session | None:
        has_fetched, recipe = await _fetched(self._elements, lease, ANY_SCREEN)
        await launch(is_known=bool(recipe and recipe.routes))
        if not has_fetched:
            return None
        template, uses = self._elements.entry["template"], self._elements.entry["uses"]
        if job.taught or await _is_readable(recipe, read_back, bool(job.launch)):
            session = ElementSession(job, template, recipe, read_back, uses)
            if session.follower and await session.follower.await_answer():
                await desktop.note_arrival()
            return session
        screen = "{}x{}".format(*await desktop.size())
        has_fetched, drawn = await _fetched(self._pixels, lease, screen)
        if not has_fetched:
            return None
        await desktop.keep_snapshots()
        return PixelSession(job, template, drawn, read_back, self._pixels.entry["uses"])

    def report(self, session: Session, usage: Usage) -> ReplayReport:
        shelf = self._shelf_of(session)
        own, summary = {"recipe": shelf.entry["id"]}, shelf.summary
        if summary and summary.ready:
            own["is_learned"] = True
            own["steps"] = summary.steps if session.tally.steps["person"] else []
        return session.report(usage).model_copy(update=own)

    async def teach(self, session: Session, usage: Usage, output: Any) -> None:
        try:
            await self._shelf_of(session).change(
                partial(session.taught, usage=usage, output=output)
            )
        except Exception:
            log.exception("Nothing was learned from the row.")

    def _shelf_of(self, session: Session) -> Shelf[Any]:
        return self._elements if isinstance(session, ElementSession) else self._pixels


async def _fetched(shelf: Shelf[Recipe], lease: Lease, screen: str) -> tuple[bool, Recipe | None]:
    try:
        return True, await shelf.fetch(lease, screen)
    except (ApiRefused, Away) as refusal:
        log.warning("Nothing of this row is replayed. %s", refusal, extra={"job": lease.job_id})
        return False, None


async def _is_readable(recipe: elements.Recipe | None, read_back: ReadBack, waits: bool) -> bool:
    if recipe and (recipe.routes or recipe.is_blind):
        return not recipe.is_blind
    return bool(await polled(read_back.reader.survey, _TREE_SECONDS * waits))
