"""A request as a provider's prefix cache reads it."""

import json

_HEAD = "tools", "system", "instructions"


def pieces(body):
    """In the order in which a model reads them: the tools, the system text, and then each
    part of each message."""
    found = [json.dumps(body.get(name)) for name in _HEAD]
    for message in body.get("messages") or body["input"]:
        holder = next(
            (key for key in ("content", "output") if type(message.get(key)) is list), None
        )
        found.append(json.dumps({key: message[key] for key in message if key != holder}))
        found += map(json.dumps, message.get(holder, ()))
    return found
