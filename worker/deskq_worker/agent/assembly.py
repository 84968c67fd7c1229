"""Puts an agent together for one job."""

import json
import platform
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from typing import Any

from pydantic import ValidationError

from deskq_schemas.actions import AcceptValue, AskUser, Done, FillField, ReadClipboard, Zoom
from deskq_schemas.job import Job
from deskq_schemas.protocol import History
from deskq_schemas.template import lines_in
from deskq_worker.agent.acting.approvals import Approvals, Reviewer
from deskq_worker.agent.acting.checks import Checker, Folder
from deskq_worker.agent.acting.evidence import Evidence
from deskq_worker.agent.acting.executor import Executor
from deskq_worker.agent.acting.inputs import Inputs
from deskq_worker.agent.acting.non_input import NonInputActions
from deskq_worker.agent.acting.operator import Operator
from deskq_worker.agent.acting.progress import Progress
from deskq_worker.agent.acting.step_log import StepLog
from deskq_worker.agent.checking.boundary import Boundary
from deskq_worker.agent.checking.read_back import ReadBack
from deskq_worker.agent.conversation import prompts
from deskq_worker.agent.conversation.asking import Asker
from deskq_worker.agent.conversation.budget import Budget, Pictures
from deskq_worker.agent.conversation.judge import judge
from deskq_worker.agent.conversation.replies import Vetter
from deskq_worker.agent.conversation.transcript import Transcript
from deskq_worker.agent.failure import JobFailure
from deskq_worker.agent.loop import Agent
from deskq_worker.agent.meter import Meter
from deskq_worker.agent.model import Image, Model, Part, Prompt
from deskq_worker.agent.policies.element_policy import ElementPolicy
from deskq_worker.agent.policies.handover import Handover
from deskq_worker.agent.policies.model_policy import ModelPolicy
from deskq_worker.agent.policies.person_policy import Interruptible, NoModel, PersonPolicy
from deskq_worker.agent.policies.pixel_policy import PixelPolicy
from deskq_worker.agent.replay.elements.session import ElementSession
from deskq_worker.agent.replay.pixels.session import PixelSession
from deskq_worker.agent.secrets import Secrets, placeholder
from deskq_worker.agent.tools.output import done_for
from deskq_worker.agent.tools.toolbox import Tool, Toolbox
from deskq_worker.agent.turn import Person, Policy
from deskq_worker.desktop.protocol import Desktop, Typing

_ASK_USER = Tool.of(AskUser)

Session = ElementSession | PixelSession


@dataclass(frozen=True)
class AgentConfig:
    """What a worker brings to every job."""

    model: Model
    default_model: str
    toolbox: Toolbox
    pictures: Pictures
    in_pixels: bool
    unattended: bool
    actions_per_turn: int = 1
    has_price: Callable[[str], bool] = lambda model: False
    has_model: bool = True
    """Whether there is more than the offline stand-in."""


@dataclass(frozen=True)
class Assignment:
    job: Job
    folder: Folder
    open_app: Callable[[str], Awaitable[None]]
    history: History
    images: Sequence[Image]
    secrets: Secrets
    begin: Callable[[ReadBack], Awaitable[Session | None]] | None = None
    """Launches the job's apps. What they let be read decides how it is replayed."""
    person: Person | None = None
    is_fenced: bool = False
    """Whether its browsers refuse the pages of other sites."""


async def assemble(
    config: AgentConfig,
    assignment: Assignment,
    desktop: Desktop,
    log: StepLog,
    meter: Meter,
    reviewer: Reviewer,
) -> Agent:
    job, secrets = assignment.job, assignment.secrets
    name = job.model or config.default_model
    if job.cost_is_limited and not config.has_price(name):
        problem = f"max_cost needs a price for {name} in the worker's DESKQ_PRICES."
        raise JobFailure("model_error", problem)
    asker = Asker(config.model, desktop, meter, secrets, job)
    limits = await asker.with_recovery(lambda _: config.model.limits(name))
    most_images = 1 if limits.takes_only_screens else limits.images
    spare_images = most_images - len(assignment.images) - 1
    if spare_images < 0:
        problem = f"{name} takes {most_images} images a request, and the screenshot is one."
        raise JobFailure("model_error", f"The job has too many images. {problem}")
    toolbox = _toolbox(config, job, can_zoom=spare_images > 0)
    transcript = Transcript(_briefing(assignment, toolbox))
    system = _system_text(job, toolbox, config)
    policy = ModelPolicy(
        asker,
        desktop,
        Vetter(toolbox, secrets, config.actions_per_turn),
        transcript,
        Budget(limits, config.pictures, transcript),
        Prompt(name, system, (), tools=toolbox.specs, most_calls=config.actions_per_turn),
        config.in_pixels,
    )
    checker = Checker(job, assignment.folder, desktop, partial(judge, asker, name))
    progress = Progress(job.max_steps)
    boundary = Boundary(secrets, job.sites, assignment.is_fenced)
    may_accept = AcceptValue.tool in toolbox.tools
    read_back = ReadBack(desktop.reader, boundary, _row_values(job), may_accept)
    session = await assignment.begin(read_back) if assignment.begin else None
    witness = session.witness if isinstance(session, ElementSession) else None
    evidence = Evidence(desktop, log)
    executor = Executor(
        desktop,
        log,
        meter,
        progress,
        toolbox.allows,
        Approvals(desktop, reviewer, _is_approved(job, config)),
        Operator(Inputs(desktop, read_back, evidence, witness), secrets),
        NonInputActions(desktop, log, checker, read_back, secrets, assignment.open_app),
        read_back,
        secrets,
        evidence,
        assignment.person,
    )
    inner = _replaying(policy, session, job, config, read_back)
    outer: Policy = PersonPolicy(inner, assignment.person) if assignment.person else inner
    return Agent(desktop, outer, executor, progress, transcript.tell)


def _is_approved(job: Job, config: AgentConfig) -> bool:
    return job.approval == "each" or not config.unattended


def _row_values(job: Job) -> set[str]:
    """As they are typed."""
    given = (value for each in (job.row or {}, *lines_in(job.row)) for value in each.values())
    values = (value for value in given if isinstance(value, str | int | float))
    return {Typing(text=str(value)).text for value in values}


def _replaying(
    model: ModelPolicy, session: Session | None, job: Job, config: AgentConfig, read_back: ReadBack
) -> Interruptible:
    is_learned = isinstance(session, ElementSession) and session.recipe.routes
    is_persons = job.by_person or (job.taught and not (is_learned and config.has_model))
    other: Interruptible = NoModel(model.width) if is_persons else model
    if session is None or job.by_person:
        return other
    if isinstance(session, PixelSession):
        return PixelPolicy(model, session.recording, session.follower, read_back, Handover(model))
    is_quick = not _is_approved(job, config)
    return ElementPolicy(session, other, Handover(model), partial(_done, job), is_quick)


def _done(job: Job, summary: str, output: Any) -> Done | None:
    """A look-up's count settles a row, so it is never a recipe's word."""
    if job.output_schema is None:
        return Done(summary=summary)
    with suppress(ValidationError):
        if output is not None and not job.looks_up:
            return done_for(job.output_schema)(summary=summary, output=json.dumps(output))
    return None


def _toolbox(config: AgentConfig, job: Job, can_zoom: bool) -> Toolbox:
    toolbox = config.toolbox.in_pixels() if config.in_pixels else config.toolbox
    names = {"*"} if job.tools is None else set(job.tools)
    if "*" in names:
        names = names - {"*"} | set(toolbox.tools)
    toolbox = replace(toolbox, tools={**toolbox.tools, AskUser.tool: _ASK_USER})
    if unknown := names - {*toolbox.tools, Done.tool, ReadClipboard.tool}:
        problem = f"The job lists tools that this worker lacks: {', '.join(sorted(unknown))}."
        raise JobFailure("invalid_tool_call", problem)
    if job.output_schema is not None:
        toolbox = toolbox.requiring_output(job.output_schema)
    return toolbox.only((names | {Done.tool}) - (set() if can_zoom else {Zoom.tool}))


def _system_text(job: Job, toolbox: Toolbox, config: AgentConfig) -> str:
    most = config.actions_per_turn
    pace = prompts.SEVERAL_CALLS.format(most=most) if most > 1 else prompts.ONE_CALL
    typing = prompts.FILLING if FillField.tool in toolbox.tools else prompts.KEYS_IN_TEXT
    text = prompts.SYSTEM.format(
        pace=f"{pace} {typing}",
        positions=prompts.POSITIONS_IN_PIXELS if config.in_pixels else prompts.POSITIONS_ON_GRID,
        ending=prompts.ending(toolbox),
    )
    return f"{text}\n\n{job.instructions}" if job.instructions else text


def _briefing(assignment: Assignment, toolbox: Toolbox) -> tuple[Part, ...]:
    job = assignment.job
    parts: list[Part] = [job.task, prompts.FOLDER.format(folder=assignment.folder.path)]
    system = platform.system().replace("Darwin", "macOS")
    parts.append(prompts.SETTING.format(now=datetime.now().astimezone(), system=system))
    if job.launch:
        parts.append(prompts.LAUNCHED.format(names=", ".join(job.launch)))
    if job.files:
        parts.append(prompts.FILES.format(names=", ".join(job.files)))
    if job.keeps_to_sites:
        parts.append(prompts.SITES.format(names=", ".join(job.sites) or "none"))
    if names := assignment.secrets.for_typing:
        parts.append(prompts.SECRETS.format(names=", ".join(map(placeholder, names))))
    if names := assignment.secrets.for_codes:
        parts.append(prompts.CODES.format(names=", ".join(placeholder(n, "totp") for n in names)))
    if job.output_schema is not None:
        where = prompts.OUTPUT_IN_DONE if Done.tool in toolbox.tools else prompts.OUTPUT_IN_TEXT
        schema = json.dumps(job.output_schema, ensure_ascii=False)
        parts.append(prompts.OUTPUT.format(where=where, schema=schema))
    if job.acted:
        parts.append(prompts.earlier_attempt(assignment.history))
    elif (earlier := assignment.history.last_try) and earlier.acted:
        parts.append(prompts.NOT_THERE.format(ending=prompts.how_it_ended(earlier)))
    if job.looks_up:
        parts.append(prompts.LOOKUP)
    parts += (
        prompts.ANSWERED.format(question=step.arguments["question"], result=step.result)
        for step in assignment.history.steps
        if step.tool == AskUser.tool and step.decision == "answer"
    )
    if assignment.images:
        parts += [prompts.REFERENCE_IMAGES, *assignment.images]
    return tuple(parts)
