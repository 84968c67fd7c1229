"""What the flat hashes of all domains have in common."""

import hashlib
import secrets
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta
from typing import Any

from pydantic import BaseModel
from pydantic_core import PydanticSerializationError

from deskq_api.errors import Invalid
from deskq_schemas.base import Item, Page

Fields = dict[str, Any]

_EPOCH = datetime.fromtimestamp(0, UTC)


def new_id(prefix: str) -> str:
    return f"{prefix}{secrets.token_hex(10)}"


def digest(secret: str) -> str:
    """Of what is long and random, or no secret, so that a quick hash is enough."""
    return hashlib.sha256(secret.encode()).hexdigest()[:32]


def moment(milliseconds: str | int) -> datetime:
    return _EPOCH + timedelta(milliseconds=int(milliseconds))


def page_of(
    found: Iterable[Fields], limit: int, read: Callable[[Fields], Item], cursor_field: str
) -> Page[Item]:
    """If there is a next page, `found` goes past the limit, or ends with one that `is_heavy`."""
    records = list(found)
    has_more = len(records) > limit or any("is_heavy" in fields for fields in records[-1:])
    return Page(
        items=[read(fields) for fields in records[:limit]],
        next_cursor=str(records[:limit][-1][cursor_field]) if has_more else None,
    )


def readable_json(record: BaseModel) -> str:
    """Of what a worker has sent. One record that cannot be read would fail every list of them."""
    try:
        record.model_validate_json(text := record.model_dump_json())
    except (ValueError, PydanticSerializationError):
        raise Invalid("body: holds a lone surrogate, or a number that is not finite") from None
    return text
