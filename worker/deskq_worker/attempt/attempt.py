"""One go at one job: runs the agent under a lease, and reports exactly one ending."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from deskq_common.waiting import noticed, stop
from deskq_schemas.base import storable
from deskq_schemas.encodings import UTF_8
from deskq_schemas.errors import DeskqError
from deskq_schemas.job import Ending, Job
from deskq_schemas.protocol import ApiRefused, CancelRequested, Finish, GiveBack, LeaseLost
from deskq_worker.agent.assembly import AgentConfig, Assignment, Session, assemble
from deskq_worker.agent.checking.read_back import ReadBack
from deskq_worker.agent.conversation.recovery import SUSPECT_KINDS, ModelFailure
from deskq_worker.agent.failure import JobFailure
from deskq_worker.agent.loop import Agent
from deskq_worker.agent.meter import Meter
from deskq_worker.agent.replay.elements.session import ElementSession
from deskq_worker.agent.secrets import Secrets
from deskq_worker.attempt.api import Api
from deskq_worker.attempt.collecting import with_collected
from deskq_worker.attempt.decisions import DecisionWait
from deskq_worker.attempt.due_files import DueFiles
from deskq_worker.attempt.folder import JobFolder
from deskq_worker.attempt.inputs import Inputs
from deskq_worker.attempt.lease import Lease
from deskq_worker.attempt.live_view import LiveView
from deskq_worker.attempt.profiles import KeptProfile
from deskq_worker.attempt.recipes import Recipes
from deskq_worker.attempt.signals import Signals
from deskq_worker.attempt.step_log import LeasedStepLog
from deskq_worker.attempt.takeover import RemotePerson
from deskq_worker.attempt.uploads import ScreenshotUploads
from deskq_worker.desktop.hosting.host import DesktopHost
from deskq_worker.desktop.process.parent import DesktopProcess
from deskq_worker.desktop.protocol import Confidences, DesktopError, EmergencyStop, Screenshot
from deskq_worker.models.health import ModelHealth
from deskq_worker.settings import WorkerSettings

log = logging.getLogger(__name__)

_LAST_LOOK_SECONDS = 2
_CANCELLED = Ending(status="cancelled")
_ABORTED = Ending.failure("internal_error", "Something in the worker cancelled the job's task.")


@dataclass(frozen=True)
class WorkerResources:
    """What lasts from one attempt to the next."""

    settings: WorkerSettings
    agent_config: AgentConfig
    model_health: ModelHealth
    host: DesktopHost
    api: Api
    uploads: ScreenshotUploads
    due_files: DueFiles
    recipes: Recipes
    signals: Signals
    pause: Callable[[str], Awaitable[None]]


class Attempt:
    def __init__(
        self, job: Job, token: str, desktop: DesktopProcess, resources: WorkerResources
    ) -> None:
        # An app's address is as much its operator's word as the job's are its submitter's.
        sites = [*job.sites, *resources.host.sites_in_apps(job.launch or ())]
        self._job = job.model_copy(update={"sites": list(dict.fromkeys(sites))})
        self._lease = lease = Lease(resources.api, job.id, job.attempt, token)
        self._desktop = desktop
        self._resources = resources
        scratch = resources.host.display.job_folder()
        scratch.label = f"{job.id}.{job.attempt}"
        self._folder = JobFolder(scratch, resources.settings.desktop_user)
        self._meter = Meter(job.usage)
        self._agent: Agent | None = None
        self._replay: Session | None = None
        self._steps = LeasedStepLog(
            lease, job.step_count, self._meter, resources.uploads, desktop.permit_input
        )
        self._profile = KeptProfile(job.profile, lease, resources.host)
        self._view = LiveView(lease, desktop)
        self._log = logging.LoggerAdapter(log, {"job": job.id})
        self._interruption: asyncio.Future[Ending | GiveBack] = asyncio.Future()

    def interrupt(self, outcome: Ending | GiveBack) -> None:
        if not self._interruption.done():
            self._interruption.set_result(outcome)

    async def run(self) -> None:
        self._log.info("Started attempt %d.", self._job.attempt)
        self._resources.host.may_hold_secrets |= bool(self._job.secrets)
        holding = asyncio.create_task(self._hold_lease())
        showing = asyncio.create_task(self._view.serve())
        working = asyncio.create_task(self._work())
        try:
            await asyncio.wait([working, self._interruption], return_when="FIRST_COMPLETED")
            # The desktop must be still before the job reads as over.
            await stop(working)
            self.interrupt(_ABORTED)  # counts only if the work was cancelled, and not by us
            outcome = self._interruption.result() if working.cancelled() else working.result()
            with suppress(DesktopError):  # the host tries again once the desktop is back
                await self._resources.host.clear_secrets()
            await self._report(outcome)
        except ApiRefused as refusal:
            self._log.warning("The job is no longer ours. %s", refusal)
        finally:
            await stop(working, holding, showing)
            self._desktop.permit_input(0)

    def put_folder_away(self) -> None:
        self._folder.put_away(
            self._resources.settings.leftovers_dir, self._resources.host.display.keep
        )

    async def _hold_lease(self) -> None:
        with self._resources.signals.awaited() as signal:
            while True:
                try:
                    renewal = await self._steps.renew()
                    if renewal.cancel_requested:
                        self.interrupt(_CANCELLED)
                    if renewal.is_watched:
                        self._view.is_watched.set()
                except LeaseLost:
                    self.interrupt(GiveBack(why="The lease was lost."))
                    return
                except Exception:  # input stops by itself if the lease runs out meanwhile
                    self._log.exception("The lease could not be renewed. Trying again.")
                await noticed(signal, self._resources.api.lease_seconds / 5)

    async def _work(self) -> Ending | GiveBack:
        try:
            outcome = await self._run_agent()
        except CancelRequested:
            return _CANCELLED
        except LeaseLost:
            raise
        except JobFailure as failure:
            outcome = failure.ending
        except EmergencyStop as emergency:
            outcome = Ending.failure("emergency_stop", str(emergency))
            await self._resources.pause(str(emergency))
        except DesktopError as error:
            outcome = Ending.failure("desktop_error", str(error))
        except ApiRefused as refusal:
            outcome = Ending.failure("internal_error", f"The API refused a call. {refusal}")
        except Exception as error:
            self._log.exception("The attempt failed unexpectedly.")
            outcome = Ending.failure("internal_error", storable(f"{type(error).__name__}: {error}"))
        if isinstance(outcome, GiveBack):
            return outcome
        due = self._resources.due_files
        return await with_collected(outcome, self._job, self._lease, self._folder, due)

    async def _run_agent(self) -> Ending | GiveBack:
        job, desktop = self._job, self._desktop
        try:
            async with asyncio.timeout(job.timeout_seconds) as timeout:
                await desktop.begin_job()
                reviewer = DecisionWait(self._steps, self._resources.signals, desktop, timeout)
                self._agent = await assemble(
                    self._resources.agent_config,
                    await self._assignment(reviewer),
                    desktop,
                    self._steps,
                    self._meter,
                    reviewer,
                )
                ending = await self._agent.run()
                if ending.status == "completed" and self._replay and self._replay.has_lesson:
                    await self._replay.note_ending()
                return ending
        except TimeoutError:
            ending = Ending.failure("timeout", f"The job took over {job.timeout_seconds} seconds.")
            retries = self._meter.since_last_step.retries
            if retries and retries[-1].kind in SUSPECT_KINDS:
                return await self._unless_endpoint_is_down(ending)
            if self._steps.step_count == job.step_count:  # the endpoint may hang
                self._resources.model_health.doubt()
            return ending
        except ModelFailure as failure:
            if failure.kind not in SUSPECT_KINDS:
                raise
            return await self._unless_endpoint_is_down(failure.ending)

    async def _unless_endpoint_is_down(self, ending: Ending) -> Ending | GiveBack:
        """The job pays only for trouble that is its own, unless it has acted."""
        if self._steps.has_acted:
            self._resources.model_health.doubt()
            return ending
        trouble = await self._resources.model_health.suspect()
        return GiveBack(why=trouble) if trouble else ending

    async def _assignment(self, wait: DecisionWait) -> Assignment:
        inputs = Inputs(self._job, self._lease)
        history = await inputs.history()
        await inputs.place_files(self._folder)
        images, secrets = await inputs.images(), await inputs.secrets()
        is_fenced = await self._confide(secrets)
        await self._profile.load()
        person = RemotePerson(self._lease, self._desktop, wait, secrets)
        given = history, images, secrets, partial(self._begin, person), person, is_fenced
        return Assignment(self._job, self._folder, self._open, *given)

    async def _begin(self, person: RemotePerson, read_back: ReadBack) -> Session | None:
        job, recipes = self._job, self._resources.recipes
        launch = partial(self._open, *job.launch or (), by_job=True)
        if not job.replay:
            await launch()
            return None
        self._replay = await recipes.begin(job, self._lease, self._desktop, read_back, launch)
        if self._replay and self._profile.is_new:
            self._replay.tally.flaw = "It began signed out, as later rows will not."
        if isinstance(self._replay, ElementSession):
            person.pupil = self._replay.pupil
        return self._replay

    async def _confide(self, secrets: Secrets) -> bool:
        """Says whether the job's browsers will be fenced in."""
        job, sites = self._job, tuple(self._job.sites)
        trusts_any_app = not (sites or job.launch)
        await self._desktop.keep_secrets(Confidences(secrets.spellings, sites, trusts_any_app))
        return await self._resources.host.display.keep_to(sites if job.keeps_to_sites else None)

    async def _open(self, *targets: str, by_job: bool = False, is_known: bool = False) -> None:
        files = [self._folder.path / name for name in self._job.files or ()]
        encoding = self._job.encoding or UTF_8
        await self._resources.host.launch(self._desktop, targets, files, encoding, by_job, is_known)

    async def _report(self, outcome: Ending | GiveBack) -> None:
        await self._steps.flush()
        usage, effort = self._meter.total, self._meter.take()
        if isinstance(outcome, GiveBack):
            self._log.warning("Giving the job back. %s", outcome.why)
            giving_back = GiveBack(why=outcome.why, usage=usage, retries=effort.retries)
            await self._lease.post("give-back", giving_back)
            return
        if screen := await self._last_screen():
            self._resources.uploads.add(self._lease, "last", screen.data)
        await self._resources.uploads.flush(0.3 if outcome.status == "cancelled" else 0.6)
        failed = self._agent and self._agent.failed_checks
        checks = outcome.checks or (failed.checks if failed else [])
        teaches = outcome.status == "completed" and self._replay and self._replay.has_lesson
        if teaches and self._replay and self._job.taught:  # or the next row would need a person too
            await self._resources.recipes.teach(self._replay, usage, outcome.output)
        report = self._replay and self._resources.recipes.report(self._replay, usage)
        more: dict[str, object] = {
            "retries": effort.retries,
            "checks": checks,
            "entries": self._agent.executor.read_back.records if self._agent else [],
            "replay_report": report,
        }
        if self._agent:
            boundary = self._agent.executor.read_back.boundary
            more["warnings"] = [*outcome.warnings, *boundary.warnings]
            more["refused_sites"] = boundary.refused
        ending = await self._profile.saved_after(outcome.model_copy(update=more))
        # A finish that got through but lost its reply finds the lease gone when it is repeated.
        with suppress(LeaseLost):
            await self._lease.post(
                "finish", Finish(ending=ending, usage=usage, model_ms=effort.model_ms)
            )
            self._log.info("Ended as %s.", ending.error.code if ending.error else ending.status)
        if teaches and self._replay and not self._job.taught:
            await self._resources.recipes.teach(self._replay, usage, outcome.output)

    async def _last_screen(self) -> Screenshot | None:
        if self._agent is None:
            return None
        screen, width = self._agent.screen, self._resources.settings.image_width
        with suppress(DeskqError, TimeoutError):
            screen = await asyncio.wait_for(self._desktop.last_look(width), _LAST_LOOK_SECONDS)
        return screen
