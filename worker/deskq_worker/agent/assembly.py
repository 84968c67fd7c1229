"""Puts an agent together for one job."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from deskq_schemas.actions import Done
from deskq_schemas.job import Job
from deskq_schemas.step import Step
from deskq_worker.agent import prompts
from deskq_worker.agent.budget import Budget
from deskq_worker.agent.effects import Performer
from deskq_worker.agent.journal import Journal
from deskq_worker.agent.loop import Agent
from deskq_worker.agent.model import Model, Part, Prompt
from deskq_worker.agent.progress import Progress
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


@dataclass(frozen=True)
class Assignment:
    job: Job
    folder: Path
    earlier_steps: Sequence[Step]


async def assemble(
    equipment: Equipment, assignment: Assignment, desktop: Desktop, journal: Journal
) -> Agent:
    job, toolbox = assignment.job, equipment.toolbox
    name = job.model or equipment.default_model
    limits = await persist(lambda _: equipment.model.limits(name), journal)
    budget, progress = Budget(limits, equipment.excerpt), Progress()
    frame = Prompt(name, _system_text(job, toolbox), (), tools=toolbox.specs)
    return Agent(
        job,
        desktop,
        journal,
        Thinker(equipment.model, desktop, journal, toolbox, budget, frame),
        Performer(desktop, progress),
        Transcript(_briefing(assignment)),
        budget,
        progress,
    )


def _system_text(job: Job, toolbox: Toolbox) -> str:
    ending = prompts.END_WITH_DONE if Done.tool in toolbox.tools else prompts.END_IN_TEXT
    text = prompts.SYSTEM.format(positions=prompts.POSITIONS_ON_GRID, ending=ending)
    return f"{text}\n\n{job.instructions}" if job.instructions else text


def _briefing(assignment: Assignment) -> tuple[Part, ...]:
    parts: list[Part] = [assignment.job.task, prompts.FOLDER.format(folder=assignment.folder)]
    if assignment.job.acted:
        parts.append(prompts.earlier_attempt(assignment.earlier_steps))
    return tuple(parts)
