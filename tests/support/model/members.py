"""So that one script serves every dialect: calls of our tools, as a family's members."""

import json

from tests.support.model.script import Message, ToolCall

MEMBER = "member:"


def member(name, /, **arguments):
    """A call of a member of the provider's computer tool, as it is."""
    return ToolCall(MEMBER + name, json.dumps(arguments))


def members(*calls, **more):
    return Message(calls=list(calls), **more)


def spoken(call, translations):
    """Whether it is a member's call, its name and its arguments."""
    try:
        given = json.loads(call.arguments)
    except ValueError:
        given = {}  # these APIs send objects, never broken JSON
    if call.tool.startswith(MEMBER):
        return True, call.tool.removeprefix(MEMBER), given
    if call.tool in translations:
        return True, *translations[call.tool](given)
    return False, call.tool, given
