"""Base classes and field types shared by the other schemas."""

import math
import re
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Annotated, Any, ClassVar, Generic, TypeVar
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    PlainSerializer,
    ValidationInfo,
    field_validator,
)

from deskq_schemas import limits

_SURROGATE = re.compile("[\ud800-\udfff]")


class Record(BaseModel):
    """What deskq returns. A later release may add a field, or a value to any set but `status`.
    So unknown fields are ignored, and such a set is written `Known | str`."""

    model_config = ConfigDict(frozen=True)


class Request(BaseModel):
    """What a user sends. A misspelt field or a wrong type is an error, never a guess."""

    model_config = ConfigDict(frozen=True, extra="forbid", strict=True)

    checks_one_by_one: ClassVar[tuple[str, ...]] = ()
    """Lists whose items are checked later, so that an error can name the item."""

    @field_validator("*", mode="before")
    @classmethod
    def _storable(cls, value: Any, info: ValidationInfo) -> Any:
        if info.field_name not in cls.checks_one_by_one:
            require_storable(value)
        return value


def require_storable(value: object, depth: int = 0) -> None:
    """Refuse what Python's JSON parser lets in but UTF-8 JSON cannot carry back out."""
    if isinstance(value, str):
        if not value.isascii() and _SURROGATE.search(value):
            raise ValueError("holds a lone surrogate, which is not valid Unicode")
    elif isinstance(value, float) and not math.isfinite(value):
        raise ValueError("holds a number that is not finite")
    elif isinstance(value, dict | list):
        if depth >= limits.NESTING:
            raise ValueError(f"is nested more than {limits.NESTING} levels deep")
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            require_storable(item, depth + 1)


def storable(text: str) -> str:
    """Text from a model or a program, with any lone surrogate replaced."""
    return _SURROGATE.sub("\ufffd", text)


def explain(errors: Iterable[Mapping[str, Any]], most: int = 3) -> str:
    """Pydantic's errors as one line that names each field."""
    lines = []
    for error in list(errors)[:most]:
        field = ".".join(str(part) for part in error["loc"])
        unknown = error["type"] == "extra_forbidden"
        message = "unknown field" if unknown else error["msg"].removeprefix("Value error, ")
        lines.append(f"{field}: {message}" if field else message)
    return storable("; ".join(lines))


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be blank")
    return text


def _inside_folder(path: str) -> str:
    if {"", ".", ".."} & set(path.split("/")) or re.search(r"[\\:\x00-\x1f]", path):
        raise ValueError(
            "must be a relative path inside the job's folder, with no '..', ':' or backslash"
        )
    return path


def _known_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError("must be a name such as Europe/Berlin or UTC") from None
    return name


def _rfc3339(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$"

Name = Annotated[str, Field(pattern=NAME_PATTERN)]
Prose = Annotated[str, Field(max_length=limits.TASK_CHARACTERS), AfterValidator(_not_blank)]
RelativePath = Annotated[str, Field(max_length=255), AfterValidator(_inside_folder)]
Timestamp = Annotated[datetime, PlainSerializer(_rfc3339, when_used="json")]
TimeZone = Annotated[str, Field(max_length=64), AfterValidator(_known_zone)]

Item = TypeVar("Item")


class Page(Record, Generic[Item]):
    items: list[Item]
    next_cursor: str | None = None
