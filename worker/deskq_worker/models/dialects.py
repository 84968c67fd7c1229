"""Chooses the adapter that the settings ask for."""

from collections.abc import Callable

from deskq_schemas.errors import DeskqError
from deskq_worker.agent.model import Model
from deskq_worker.agent.tools.computer_tool import ComputerTool
from deskq_worker.models.anthropic_actions import TOOLSET
from deskq_worker.models.anthropic_computer import AnthropicComputer
from deskq_worker.models.chat import Chat
from deskq_worker.models.computer import TOOL, Computer
from deskq_worker.models.gemini_actions import FUNCTIONS
from deskq_worker.models.gemini_computer import GeminiComputer
from deskq_worker.models.messages import Messages
from deskq_worker.models.offline.stand_in import Offline
from deskq_worker.models.responses import Responses
from deskq_worker.settings import WorkerSettings

_REMOTE: dict[str, Callable[[WorkerSettings], Model]] = {
    "chat": Chat,
    "responses": Responses,
    "computer": Computer,
    "messages": Messages,
    "anthropic-computer": AnthropicComputer,
    "gemini-computer": GeminiComputer,
}
COMPUTER_TOOLS: dict[str, ComputerTool] = {
    "computer": TOOL,
    "anthropic-computer": TOOLSET.tool,
    "gemini-computer": FUNCTIONS.tool,
}


def open_model(settings: WorkerSettings) -> tuple[Model, str]:
    """The adapter, and the name of the default model."""
    if settings.dialect == "offline":
        return Offline(), "offline"
    if not settings.model:
        raise DeskqError(
            "No model is configured. Set DESKQ_PROVIDER and its key, or DESKQ_MODEL with "
            "OPENAI_BASE_URL and OPENAI_API_KEY. Or set DESKQ_DIALECT=offline to "
            "try deskq without one."
        )
    return _REMOTE[settings.dialect](settings), settings.model
