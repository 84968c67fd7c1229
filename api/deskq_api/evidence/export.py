"""Puts together a page for each row, its pictures, an index and the results workbook."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterable, AsyncIterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from deskq_api.auth.scope import KeyScope
from deskq_api.errors import NotFound
from deskq_api.evidence.archive import Archive, pieces_of
from deskq_api.jobs.pictures import format_of, last_screen, step_picture
from deskq_api.services import Services
from deskq_api.sheets.converter import JOBS
from deskq_api.sheets.errands import write_results
from deskq_schemas.batch import Batch
from deskq_schemas.job import Job
from deskq_schemas.step import Step
from deskq_sheets.spool import Spool


@dataclass
class Run:
    """One of the jobs that a row has taken: a try, or a look-up."""

    job: Job
    steps: list[Step]
    pictures: list[tuple[str, str]] = field(default_factory=list)
    """Each one's caption and file."""


@dataclass
class Export:
    use: Services
    caller: KeyScope
    subject: Batch | Job
    folder: Path
    timezone: str

    async def pieces(self, pages: AsyncIterable[list[Job]]) -> AsyncIterator[bytes]:
        spool, effects = Spool(self.folder / JOBS), Counter[str]()
        with Archive() as archive:
            async for jobs in pages:
                spool.extend(jobs := [await self.caller.veiled(job) for job in jobs])
                effects.update(job.effect for job in jobs)
                for job in jobs:
                    await self._add_row(archive, job)
                    if news := b"".join(archive.news()):
                        yield news
            workbook = await write_results(self.folder, self.timezone)
            about = {"subject": self.subject, "effects": effects, "by": self.caller.key.name}
            index = (
                _pages()
                .get_template("index.html")
                .generate(about, jobs=spool, now=datetime.now(UTC))
            )
            await asyncio.to_thread(archive.add, "index.html", map(str.encode, index), is_text=True)
            with workbook.open("rb") as file:
                await asyncio.to_thread(archive.add, "results.xlsx", pieces_of(file))
            await asyncio.to_thread(archive.finish)
            for piece in archive.news():
                yield piece

    async def _add_row(self, archive: Archive, job: Job) -> None:
        runs, folder = [], f"rows/{job.position or 1}"
        for each in await self._history(job):
            runs.append(run := Run(each, [step async for step in self.use.jobs.steps(each)]))
            async for caption, name, image in self._pictures(run):
                run.pictures.append((caption, name := f"{each.id}-{name}.{format_of(image)}"))
                archive.add(f"{folder}/{name}", [image])
        page = _pages().get_template("row.html").render(job=job, runs=runs)
        archive.add(f"{folder}/index.html", [page.encode()], is_text=True)

    async def _history(self, job: Job) -> list[Job]:
        """Oldest first, of those that are kept and within the caller's reach."""
        history: list[Job] = []
        with suppress(NotFound):
            while not job.forgotten and await self.caller.has_job(job):
                lookups = [await self.use.jobs.get(job.lookup_job)] if job.lookup_job else []
                history[:0] = job, *lookups
                if not job.retry_of:
                    break
                job = await self.use.jobs.get(job.retry_of)
        return history

    async def _pictures(self, run: Run) -> AsyncIterator[tuple[str, str, bytes]]:
        for step in run.steps:
            for moment in ("before", "after") if step.is_evidence else ():
                with suppress(NotFound):
                    image = await step_picture(self.use, run.job, step.number, moment == "after")
                    yield f"{moment.title()} step {step.number}", f"{step.number}-{moment}", image
        if run.steps or run.job.attempt:
            with suppress(NotFound):
                yield "The last screen", "last", await last_screen(self.use, run.job)


@cache
def _pages() -> Environment:
    loader = PackageLoader(__package__)
    pages = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, auto_reload=False
    )
    pages.finalize = lambda value: "" if value is None else value
    pages.filters["utc"] = lambda moment: moment and f"{moment:%Y-%m-%d %H:%M:%S} UTC"
    pages.policies["json.dumps_kwargs"] = {"ensure_ascii": False}
    return pages
