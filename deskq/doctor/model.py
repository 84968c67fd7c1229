"""Checks the model: what is configured, whether it answers, and how it does in a trial."""

from collections.abc import AsyncIterator

from deskq.doctor.drawn import MARKS
from deskq.doctor.trial import Trial
from deskq.doctor.verdict import Finding, Verdict
from deskq_schemas.errors import DeskqError
from deskq_worker.agent.assembly import AgentConfig
from deskq_worker.agent.model import Fault
from deskq_worker.agent.tools.toolbox import Toolbox
from deskq_worker.main import configure_agent
from deskq_worker.models.choice import choose
from deskq_worker.models.health import MODEL_ADVICE
from deskq_worker.settings import WorkerSettings


async def check_model(
    given: WorkerSettings, toolbox: Toolbox, *, with_trial: bool
) -> AsyncIterator[Finding]:
    choice = choose(given)
    settings = choice.settings
    config = configure_agent(settings, toolbox, unattended=True)
    name = config.default_model
    try:
        yield Finding("note", choice.explanation)
        await config.model.probe(name, thorough=True)
        yield Finding("ok", f"{name} answers in the {settings.dialect} dialect.")
        if with_trial and settings.dialect != "offline":
            async for finding in _try_out(config, settings):
                yield finding
    except Fault as fault:
        raise DeskqError(f"{str(fault).rstrip('.')}. {MODEL_ADVICE}") from None
    finally:
        await config.model.close()


async def _try_out(config: AgentConfig, settings: WorkerSettings) -> AsyncIterator[Finding]:
    trial, price = Trial(config, settings), settings.prices.get(config.default_model)
    cost = f", or {price.of(trial.estimate):.4f} at your DESKQ_PRICES" if price else ""
    yield Finding(
        "note",
        f"Trying it for {len(MARKS)} turns on a drawn picture. That takes about "
        f"{round(trial.estimate.total_tokens, -2):,} tokens{cost}, and stops after "
        f"{trial.most_tokens:,}.",
    )
    verdict = Verdict(await trial.run(), can_set_coordinates=not config.toolbox.computer_tool)
    for finding in verdict.findings(None if verdict.shows_sight else await trial.read_card()):
        yield finding
    spent = trial.meter.total
    cost = "" if spent.cost is None else f", and cost {spent.cost:.4f}"
    amount = f"{spent.requests} requests and {spent.total_tokens:,} tokens"
    yield Finding("note", f"The trial took {amount}{cost}.")
