"""The messages between a worker and its desktop process: a length, then a pickle."""

import pickle
import struct
from dataclasses import dataclass
from typing import Any

HEADER = struct.Struct(">I")


@dataclass(frozen=True)
class Call:
    method: str
    arguments: tuple[Any, ...]
    keywords: dict[str, Any]


@dataclass(frozen=True)
class Permit:
    """Input may be sent until this reading of the monotonic clock, which processes share."""

    until: float


@dataclass(frozen=True)
class Watched:
    """Whether to send `LiveFrame`s, whatever call is under way."""

    is_watched: bool


@dataclass(frozen=True)
class LiveFrame:
    jpeg: bytes


class Abort:
    """Stop the call under way."""


class StillWorking:
    """Tells a long call from one that is stuck on a frozen display."""


def pack(message: object) -> bytes:
    body = pickle.dumps(message)
    return HEADER.pack(len(body)) + body
