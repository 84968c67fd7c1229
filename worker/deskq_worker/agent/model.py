"""What the agent asks of a model, in terms that belong to no provider."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from deskq_schemas import limits
from deskq_schemas.errors import DeskqError
from deskq_schemas.step import FaultKind, Outcome
from deskq_schemas.usage import Usage


@dataclass(frozen=True)
class Image:
    url: str = field(repr=False)
    width: int
    height: int


Part = str | Image


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    parameters: Mapping[str, Any]
    strict: bool = True


@dataclass(frozen=True)
class Call:
    id: str
    tool: str
    arguments: str
    """JSON as the model wrote it, which may be broken."""
    echo: Mapping[str, Any] = field(default_factory=dict)
    """Whatever the provider wants back with the call."""
    safety_checks: tuple[str, ...] = ()
    """The provider's warnings, which a person must accept before the call is performed."""


@dataclass(frozen=True)
class Reply:
    text: str = ""
    calls: tuple[Call, ...] = ()
    was_cut_off: bool = False
    usage: Usage = field(default_factory=Usage)
    echo: Mapping[str, Any] = field(default_factory=dict)
    """Whatever the provider wants back with the message, such as its reasoning."""


@dataclass(frozen=True)
class CallResult:
    text: str
    outcomes: tuple[Outcome, ...]
    """One for each of the call's actions."""
    is_routine: bool = False
    """Whether the text says nothing that the next screenshot does not show."""

    @property
    def succeeded(self) -> bool:
        return all(outcome == "done" for outcome in self.outcomes)


@dataclass(frozen=True)
class Exchange:
    reply: Reply
    results: tuple[CallResult, ...]
    """One for each of the reply's calls."""
    view: tuple[Part, ...]
    """What the model is shown next."""
    is_unchanged: bool = False
    """Whether all that precedes the reply is as it was when the model made it."""

    @property
    def answered_calls(self) -> list[tuple[Call, CallResult]]:
        return list(zip(self.reply.calls, self.results, strict=True))


@dataclass(frozen=True)
class Prompt:
    model: str
    system: str
    opening: tuple[Part, ...]
    """The task comes first."""
    turns: tuple[Exchange, ...] = ()
    tools: Sequence[ToolSpec] = ()
    may_call: bool = True
    most_calls: int = 1

    @property
    def parts(self) -> list[Part]:
        return [*self.opening, *(part for turn in self.turns for part in turn.view)]

    @property
    def images(self) -> list[Image]:
        return [part for part in self.parts if isinstance(part, Image)]


@dataclass(frozen=True)
class Limits:
    context_window: int = 24_576
    answer_reserve: int = 1_024
    images: int = limits.IMAGES_PER_REQUEST
    takes_only_screens: bool = False
    """Whether no picture can go beside the screenshot, as a job's own or a close-up would."""


class Fault(DeskqError):
    """A request that gave no usable reply. `recovery.RULES` says what happens next."""

    def __init__(self, kind: FaultKind, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.kind: FaultKind = kind
        self.retry_after = retry_after


class Model(Protocol):
    """One dialect of one endpoint. Any request can raise `Fault`."""

    async def limits(self, name: str) -> Limits: ...

    async def ask(self, prompt: Prompt) -> Reply: ...

    async def probe(self, name: str, *, thorough: bool, tools: Sequence[ToolSpec] = ()) -> None:
        """Check the endpoint in a way that depends on no job. A thorough check costs tokens."""

    async def close(self) -> None: ...
