"""A job, as it is submitted and as it is returned."""

import json
import re
from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, BaseModel, Field

from deskq_schemas import limits
from deskq_schemas.account import Effect, Settlement
from deskq_schemas.base import NAME_PATTERN, Name, Prose, Record, RelativePath, Request, Timestamp
from deskq_schemas.decision import Pending
from deskq_schemas.encodings import Encoding
from deskq_schemas.entry import Entry
from deskq_schemas.expectation import Check, ExpectationRequest
from deskq_schemas.replay import ReplayMode, ReplayReport
from deskq_schemas.sites import normalised
from deskq_schemas.step import Retry
from deskq_schemas.template import without_columns
from deskq_schemas.usage import Usage

Status = Literal["queued", "running", "needs_input", "completed", "failed", "cancelled"]
FinalStatus = Literal["completed", "failed", "cancelled"]
STATUSES: tuple[Status, ...] = get_args(Status)

ErrorCode = Literal[
    "step_limit",
    "timeout",
    "expired",
    "token_limit",
    "stuck",
    "gave_up",
    "no_verdict",
    "wrong_value",
    "rejected",
    "site_error",
    "check_failed",
    "bad_row",
    "context_length_exceeded",
    "invalid_tool_call",
    "model_error",
    "desktop_error",
    "emergency_stop",
    "worker_lost",
    "state_lost",
    "internal_error",
]
ERROR_CODES: tuple[ErrorCode, ...] = get_args(ErrorCode)


def is_web_address(text: str) -> bool:
    return re.fullmatch(r"https?://[^\s/\x00-\x1f][^\s\x00-\x1f]*", text) is not None


def _app_or_address(target: str) -> str:
    if re.match(r"[\w.-]+(\.\w+/|:\d)", target):
        raise ValueError(f"needs https:// or http:// before {target[:60]}")
    if not (re.fullmatch(NAME_PATTERN, target) or is_web_address(target)):
        raise ValueError("must be an app's name or an http(s) URL, never a command line")
    return target


def _app_or_pattern(target: str) -> str:
    _app_or_address(without_columns(target) if target.startswith("http") else target)
    return target


def _key(key: str) -> str:
    """Spaces at its ends are what a spreadsheet's cell picks up unseen."""
    if not (key := key.strip()) or not key.isprintable():
        raise ValueError("must be one line of text")
    return key


def small(value: Any) -> Any:
    if len(json.dumps(value, ensure_ascii=False).encode()) > limits.OBJECT_BYTES:
        raise ValueError(f"is larger than {limits.OBJECT_BYTES:,} bytes of JSON")
    return value


def _usable_images(urls: list[str]) -> list[str]:
    for url in urls:
        is_link = url.startswith("https://") and is_web_address(url) and len(url) <= 2_000
        if not (is_link or re.match(r"data:image/[\w+.-]+;base64,", url)):
            raise ValueError("each must be a base64 data URL of an image, or an https URL")
    if sum(map(len, urls)) * 3 // 4 > limits.IMAGE_BYTES_PER_JOB:
        raise ValueError(f"are larger than {limits.IMAGE_BYTES_PER_JOB // limits.MIB} MiB in all")
    return urls


def _placeable(files: dict[str, str]) -> dict[str, str]:
    for name in files:
        if any(other.startswith(f"{name}/") for other in files):
            raise ValueError(f"{name} cannot be both a file and a folder")
    return files


FileId = Annotated[str, Field(pattern=r"^file_[0-9a-f]{20}$")]
Files = Annotated[
    dict[RelativePath, FileId], Field(max_length=limits.FILES_PER_JOB), AfterValidator(_placeable)
]
Key = Annotated[str, Field(max_length=limits.KEY_CHARACTERS), AfterValidator(_key)]
Cost = Annotated[float, Field(gt=0, le=10**12)]
SecretValue = Annotated[str, Field(min_length=1, max_length=4_096)]
Images = Annotated[
    list[str], Field(max_length=limits.IMAGES_PER_JOB), AfterValidator(_usable_images)
]
LaunchTarget = Annotated[str, Field(max_length=2_000), AfterValidator(_app_or_address)]
SiteName = Annotated[str, Field(max_length=300), AfterValidator(normalised)]
ToolName = Annotated[str, Field(pattern=rf"^\*$|{NAME_PATTERN}")]
SmallObject = Annotated[dict[str, Any], AfterValidator(small)]


class _Options(BaseModel):
    """The fields that come back just as they were submitted."""

    pool: Name = "default"
    on_worker: Name | None = None
    priority: int = Field(5, ge=0, le=9)
    model: str | None = Field(None, min_length=1, max_length=200)
    instructions: Prose | None = None
    max_steps: int = Field(20, ge=1, le=limits.STEPS)
    timeout_seconds: int = Field(900, ge=1, le=limits.JOB_SECONDS)
    expires_in_seconds: int = Field(7 * 24 * 3600, ge=1, le=limits.QUEUE_SECONDS)
    max_tokens_total: int | None = Field(None, ge=1, le=10**12)
    max_cost: Cost | None = None
    key: Key | None = None
    lookup: Prose | None = None
    """A task that searches the application for this job's work, should it end in doubt."""
    lookup_after_seconds: int = Field(60, ge=0, le=limits.JOB_SECONDS)
    """The time that a slow save gets to land."""
    lock: Key | None = None
    lock_limit: int = Field(1, ge=1, le=limits.LOCK_HOLDERS)
    """At most this many jobs with its `lock` run at a time, in the whole fleet."""
    max_attempts: int = Field(1, ge=1, le=limits.ATTEMPTS)
    launch: list[LaunchTarget] | None = Field(None, max_length=10)
    profile: Name | None = None
    by_person: bool = False
    """Whether a person does it at the desktop, with no model."""
    tools: list[ToolName] | None = Field(None, max_length=128)
    approval: Literal["none", "each"] = "none"
    decision_timeout_seconds: int = Field(900, ge=1, le=limits.JOB_SECONDS)
    output_schema: SmallObject | None = None
    files: Files | None = None
    collect: list[RelativePath] | None = Field(None, max_length=20)
    metadata: SmallObject | None = None


class JobOptions(_Options, Request):
    """Everything about a job but its task."""

    images: Images | None = None
    expect: list[ExpectationRequest] | None = Field(None, max_length=20)
    secrets: dict[Name, SecretValue] | None = Field(None, max_length=32, repr=False)
    sites: list[SiteName] | None = Field(None, max_length=limits.SITES)
    """In place of those that its texts name. Those of `launch` always count."""
    encoding: Encoding | None = None
    """Of its text files, if that is not UTF-8."""


class JobDefaults(JobOptions):
    """A batch's. An address, a file's name or its id may hold {{column}}."""

    launch: (
        list[Annotated[str, Field(max_length=2_000), AfterValidator(_app_or_pattern)]] | None
    ) = Field(None, max_length=10)
    files: dict[str, str] | None = Field(None, max_length=limits.FILES_PER_JOB)


class JobRequest(JobOptions):
    task: Prose


class JobRetry(Request):
    allow_sites: list[SiteName] = Field([], max_length=limits.SITES)
    """Of its `refused_sites`, those that the new job may use."""


class JobError(Record):
    code: ErrorCode | str
    message: str


class Artifact(Record):
    """A file that `collect` brought back."""

    name: str
    size: int
    problem: str | None = None
    """Why the file matched but could not be brought back, or not yet."""
    is_due: bool = False
    """Whether its worker has kept it, and will deliver it."""


class Ending(Record):
    """How an attempt ended, as its worker reports it."""

    status: FinalStatus
    answer: str | None = None
    output: Any = None
    error: JobError | None = None
    checks: list[Check] = []
    entries: list[Entry] = []
    artifacts: list[Artifact] = []
    warnings: list[str] = []
    refused_sites: list[str] = []
    retries: list[Retry] = []
    replay_report: ReplayReport | None = None

    @classmethod
    def failure(cls, code: ErrorCode, message: str, answer: str | None = None) -> "Ending":
        return cls(status="failed", error=JobError(code=code, message=message), answer=answer)


class Job(_Options, Record):
    id: str
    task: str
    images: list[str] | None = None
    """Links as they were given. A data URL has become the id of a file."""
    expect: list[dict[str, str]] | None = None
    secrets: list[str] | None = None
    """Their names only."""
    encoding: str | None = None
    one_time_codes: list[str] = []
    """The secrets that only {{totp.NAME}} may use."""
    sites: list[str] = []
    """Where its secrets may be typed."""
    keeps_to_sites: bool = False
    """Whether its browser opens no page elsewhere."""
    refused_sites: list[str] = []
    """Those that it was kept from. Each can be added to `sites` as it is."""
    requires: list[str] = []
    """What a worker must offer to take it, such as "app:editor" or "tool:get_weather"."""
    status: Status
    effect: Effect | str = "none"
    """What is known of its work in the application."""
    settlements: list[Settlement] = []
    """How its effect has changed since it ended, oldest first."""
    lookup_due: bool = False
    """Whether its look-up has yet to start or to end."""
    lookup_job: str | None = None
    looks_up: str | None = None
    """In a look-up: the job whose work it searches for."""
    withdrawn: bool = False
    """It never acted, and another job has its row: its correction, or the one that it retried."""
    batch: str | None = None
    row: dict[str, Any] | None = None
    """The values that were put into the batch's template."""
    position: int | None = None
    """In its batch, from 1."""
    row_number: int | None = None
    """In the file that its row came from."""
    line_numbers: list[int] | None = None
    """The same for each of its row's `lines`, where each was a row of that file."""
    already: bool = False
    """In a batch's list: this job held the row's key, so the batch has none of its own for it."""
    row_changed: bool = False
    """With `already`: the row's values are no longer those that this job was given."""
    forgotten: bool = False
    """Its record has been removed, and its key has kept only how it ended."""
    cost_is_limited: bool = False
    """By its own `max_cost`, or by its batch's."""
    replay: ReplayMode | str | None = None
    """Its batch's."""
    taught: bool = False
    """Its batch's."""
    replay_report: ReplayReport | None = None
    submitted_by: str | None = None
    """A key's name, or "schedule:" and a schedule's."""
    worker: str | None = None
    used_model: str | None = None
    """Its own `model`, or else its worker's."""
    attempt: int = 0
    acted: bool = False
    """Also true if a job that this one retries has acted."""
    cancel_requested: bool = False
    retry_of: str | None = None
    retried_by: str | None = None
    artifacts: list[Artifact] = []
    warnings: list[str] = []
    """What went amiss without failing it, such as a `collect` pattern that matched nothing."""
    step_count: int = 0
    answer: str | None = None
    output: Any = None
    verified: bool | None = None
    """Whether every `expect` check passed. Null if none has been made."""
    checks: list[Check] = []
    entries: list[Entry] = []
    """One for each field that it typed in."""
    error: JobError | None = None
    retries: list[Retry] = []
    """Those after the last step. Each step holds the ones that led to it."""
    pending: Pending | None = None
    taken_over: bool = False
    """Whether the desktop is a person's until it is handed back."""
    controlled_by: str | None = None
    """The name of the key that has control of it now."""
    hint: str | None = None
    usage: Usage = Usage()
    created_at: Timestamp
    started_at: Timestamp | None = None
    finished_at: Timestamp | None = None

    @property
    def ended(self) -> bool:
        return self.status in get_args(FinalStatus)

    @property
    def is_done(self) -> bool:
        """One that completes without acting is done too, unless it has been settled as not."""
        has_only_looked = self.status == "completed" and not self.settlements
        return self.effect in ("claimed", "confirmed") or (
            self.effect == "none" and has_only_looked
        )

    @property
    def missing_files(self) -> list[Artifact]:
        return [artifact for artifact in self.artifacts if artifact.problem]

    @property
    def is_at_rest(self) -> bool:
        """Whether nothing more will happen without a person."""
        return self.ended or (self.status == "needs_input" and not self.cancel_requested)
