"""Puts an agent together for one job."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from deskq_schemas.actions import Done, Zoom
from deskq_schemas.job import Job
from deskq_schemas.step import Step
from deskq_worker.agent import prompts
from deskq_worker.agent.budget import Budget
from deskq_worker.agent.effects import Performer
from deskq_worker.agent.journal import JobFailure, Journal
from deskq_worker.agent.loop import Agent
from deskq_worker.agent.model import Image, Model, Part, Prompt
from deskq_worker.agent.stepper import Stepper
from deskq_worker.agent.thinking import Thinker, persist
from deskq_worker.agent.tools import Toolbox
from deskq_worker.agent.transcript import Excerpt, Transcript
from deskq_worker.desktop.protocol import Desktop


@dataclass(frozen=True)
class Equipment:
    """What a worker brings to every job."""

    model: Model
    default_model: str
    toolbox: Toolbox
    excerpt: Excerpt
    in_pixels: bool


@dataclass(frozen=True)
class Assignment:
    job: Job
    folder: Path
    earlier_steps: Sequence[Step]
    images: Sequence[Image]


async def assemble(
    equipment: Equipment, assignment: Assignment, desktop: Desktop, journal: Journal
) -> Agent:
    job = assignment.job
    name = job.model or equipment.default_model
    limits = await persist(lambda _: equipment.model.limits(name), journal)
    spare_images = limits.images - len(assignment.images) - 1
    if spare_images < 0:
        problem = f"{name} takes {limits.images} images a request, and the screenshot is one."
        raise JobFailure("model_error", f"The job has too many images. {problem}")
    toolbox = _toolbox(equipment, job, can_zoom=spare_images > 0)
    budget = Budget(limits, equipment.excerpt)
    frame = Prompt(name, _system_text(job, toolbox, equipment.in_pixels), (), tools=toolbox.specs)
    thinker = Thinker(
        equipment.model, desktop, journal, toolbox, budget, frame, job.max_tokens_total
    )
    transcript = Transcript(_briefing(assignment))
    stepper = Stepper(
        job, desktop, journal, Performer(desktop, toolbox), transcript, budget, equipment.in_pixels
    )
    return Agent(job, thinker, stepper, transcript)


def _toolbox(equipment: Equipment, job: Job, can_zoom: bool) -> Toolbox:
    toolbox = equipment.toolbox.in_pixels() if equipment.in_pixels else equipment.toolbox
    names = set(toolbox.tools if job.tools is None else job.tools)
    if unknown := names - {*toolbox.tools, Done.tool}:
        problem = f"The job lists tools that this worker lacks: {', '.join(sorted(unknown))}."
        raise JobFailure("invalid_tool_call", problem)
    return toolbox.only((names | {Done.tool}) - (set() if can_zoom else {Zoom.tool}))


def _system_text(job: Job, toolbox: Toolbox, in_pixels: bool) -> str:
    text = prompts.SYSTEM.format(
        positions=prompts.POSITIONS_IN_PIXELS if in_pixels else prompts.POSITIONS_ON_GRID,
        ending=prompts.END_WITH_DONE if Done.tool in toolbox.tools else prompts.END_IN_TEXT,
    )
    return f"{text}\n\n{job.instructions}" if job.instructions else text


def _briefing(assignment: Assignment) -> tuple[Part, ...]:
    parts: list[Part] = [assignment.job.task, prompts.FOLDER.format(folder=assignment.folder)]
    if assignment.job.acted:
        parts.append(prompts.earlier_attempt(assignment.earlier_steps))
    if assignment.images:
        parts += [prompts.REFERENCE_IMAGES, *assignment.images]
    return tuple(parts)
