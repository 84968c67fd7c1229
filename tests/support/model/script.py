"""What a test can have the model reply. A function of the request can stand for any of these."""

import json
from dataclasses import dataclass, field


@dataclass
class ToolCall:
    tool: str
    arguments: str
    id: str | None = None


@dataclass
class Message:
    text: str | None = None
    calls: list[ToolCall] = field(default_factory=list)
    cut_off: bool = False
    reasoning: str | None = None
    delay: float = 0
    safety_check: str | None = None


@dataclass
class Raw:
    """Sent as it is, whatever the dialect."""

    status: int
    body: object
    headers: dict = field(default_factory=dict)


DROP = object()
"""The connection is closed with no reply."""
HANG = object()
"""No reply comes until the client gives up."""


def call(tool, /, note=None, delay=0, **arguments):
    return Message(note, [ToolCall(tool, json.dumps(arguments))], delay=delay)


def click(x=500, y=500, **more):
    return call("click", x=x, y=y, **{"button": "left"} | more)


def together(*messages, **more):
    """Their calls, in one reply."""
    return Message(calls=[each for message in messages for each in message.calls], **more)


def computer(*actions, **more):
    """A call of the computer tool, as it is."""
    return Message(calls=[ToolCall("computer", json.dumps(actions))], **more)


def say(text, **more):
    return Message(text, **more)


def done(summary="Done.", **more):
    return call("done", summary=summary, **{"success": True} | more)


def error(status, code, message="It went wrong.", **headers):
    return Raw(status, {"error": {"code": code, "message": message}}, headers)
