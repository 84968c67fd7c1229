"""Classifies a provider's error. The body says more than the status, so it is read first."""

import json
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from deskq_schemas.base import storable
from deskq_schemas.step import FaultKind
from deskq_worker.agent.model import Fault
from deskq_worker.agent.text import shorten

# The first class with a phrase in the body wins.
_PHRASES: dict[FaultKind, tuple[str, ...]] = {
    "rejected": ("tool_choice_violation",),
    "invalid_tool_call": (
        "invalid_tool_call",
        "tool_use_failed",
        "error parsing tool call",
        "malformed_function_call",
    ),
    "context_length_exceeded": (
        "context_length_exceeded",
        "exceed_context_size_error",
        "maximum context length is",
        "contextwindowexceedederror",
        "reduce the length of the messages",
        "exceeds the maximum number of tokens allowed",
        "greater than the context length",
        "longer than the maximum model length",
        r"too large for model with \d+ maximum context length",
        "prompt is too long",
        "request[ _]too[ _]large",
        r"at most \d+ image",
        "maximum number of images",
        "too many images",
        "too much media",
    ),
    "rate_limited": ("in_flight_budget_exhausted",),  # a 402 that passes
    "no_access": (
        "spend_limit_exceeded",
        "enforced_spend_limit_reached",
        "specified api usage limits",
        "insufficient_quota",
        "credit balance is too low",
        "invalid_api_key",
        "api key not valid",
        "model_not_found",
    ),
}
_STATUSES: dict[int, FaultKind] = {
    **dict.fromkeys((401, 402, 403, 404), "no_access"),
    **dict.fromkeys((200, 408, 409), "unavailable"),
    413: "context_length_exceeded",
    429: "rate_limited",
}


def classify(status: int, body: object, headers: Mapping[str, str] | None = None) -> Fault:
    """A status of 200 stands for a reply that holds no usable message."""
    text = json.dumps(body).lower()
    by_status = _STATUSES.get(status, "unavailable" if status >= 500 else "rejected")
    kind = next(
        (kind for kind, phrases in _PHRASES.items() if re.search("|".join(phrases), text)),
        by_status,
    )
    message = f"The model endpoint answered {status}: {shorten(storable(_message(body)), 600)}"
    return Fault(kind, message, _retry_after(headers or {}))


def refused(reason: str) -> Fault:
    return Fault("rejected", f"The provider refused to answer: {reason}")


def _message(body: object) -> str:
    match body:
        case [first, *_]:
            return _message(first)
        case {"error": inner} if inner:
            return _message(inner)
        case {"message": str(message), "code": str(code)} if code not in message:
            return f"{message} ({code})"
        case {"message": str(message)} | str(message):
            return message
    return json.dumps(body)


def _retry_after(headers: Mapping[str, str]) -> float:
    for header, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            if 0 <= (seconds := float(headers[header]) * unit) < math.inf:
                return seconds
    with suppress(KeyError, ValueError, TypeError):
        until = parsedate_to_datetime(headers["retry-after"])
        return max(0, (until - datetime.now(UTC)).total_seconds())
    return 0
