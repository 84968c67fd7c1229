"""The Messages API with the computer toolset. The rules of `messages` hold as well."""

import json
from dataclasses import replace

from anthropic.types import ComputerToolsetConfigsParam

from tests.support.model import messages
from tests.support.model.members import spoken
from tests.support.model.rules import require

TYPE = "computer_toolset_20260801"
MEMBERS = set(ComputerToolsetConfigsParam.__annotations__)


def is_asked_for(body):
    return any(tool.get("type") == TYPE for tool in body.get("tools", ()))


def read(body):
    (toolset,) = (tool for tool in body["tools"] if tool.get("type") == TYPE)
    require(set(toolset) <= {"type", "configs", "cache_control"}, "a toolset has no such field")
    configs = toolset.get("configs", {})
    require(set(configs) <= MEMBERS, "the toolset has no such member")
    families = {}
    for block in (block for message in body["messages"] for block in message["content"]):
        family = block.get("toolset_name")
        if block["type"] == "tool_use":
            families[block["id"]] = family
            require(family is None or block["name"] in MEMBERS, "a call of no member")
        elif block["type"] == "tool_result":
            require(family == families[block["tool_use_id"]], "toolset_name is not the call's")
            is_text = isinstance(block["content"], str)
            require(is_text or not block.get("is_error"), "an error that holds more than text")
    seen = messages.read(_plain(body))
    seen.tools["computer"] = sorted(MEMBERS - {n for n in configs if not configs[n]["enabled"]})
    return seen


def _plain(body):
    """Without the toolset, and with each picture after the results."""

    def lifted(blocks):
        results, pictures = [], []
        for block in (block for block in blocks if block["type"] == "tool_result"):
            if not isinstance(block["content"], str):
                text, *images = block["content"]
                block, pictures = block | {"content": text["text"]}, pictures + images
            results.append(block)
        require(all("tool_use_id" in each for each in blocks[: len(results)]), "results come late")
        return [*results, *pictures, *blocks[len(results) :]]

    return body | {
        "tools": [tool for tool in body["tools"] if tool.get("type") != TYPE],
        "messages": [each | {"content": lifted(each["content"])} for each in body["messages"]],
    }


def write(message, seen):
    said = [spoken(call, _translations(*seen.images[-1].size)) for call in message.calls]
    calls = [
        replace(call, tool=name, arguments=json.dumps(given))
        for call, (_, name, given) in zip(message.calls, said, strict=True)
    ]
    written = messages.write(replace(message, calls=calls), replace(seen, body=_plain(seen.body)))
    uses = [block for block in written["content"] if block["type"] == "tool_use"]
    for use, (is_member, *_) in zip(uses, said, strict=True):
        if is_member:
            use |= {"toolset_name": "computer", "caller": {"type": "direct"}}
    return written


def _translations(width, height):
    def point(given, prefix=""):
        pair = zip((given.get(f"{prefix}x"), given.get(f"{prefix}y")), (width, height), strict=True)
        return [n * size // 1000 if type(n) is int else n for n, size in pair]

    return {
        "click": lambda given: (
            f"{given.get('button', 'left')}_click",
            {"coordinate": point(given)},
        ),
        "double_click": lambda given: ("double_click", {"coordinate": point(given)}),
        "move_mouse": lambda given: ("mouse_move", {"coordinate": point(given)}),
        "type_text": lambda given: ("type", given),
        "press_keys": lambda given: ("key", {"text": "+".join(given["keys"])}),
        "wait": lambda given: ("wait", {"duration": given["seconds"]}),
        "zoom": lambda given: ("zoom", {"region": point(given, "start_") + point(given, "end_")}),
    }
