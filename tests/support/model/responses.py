"""The Responses API, with function tools or the computer tool."""

import json

from tests.support.model.rules import Seen, require

_OUTPUTS = {"function_call": "function_call_output", "computer_call": "computer_call_output"}
_AS_COMPUTER = {
    "click": "click",
    "double_click": "double_click",
    "move_mouse": "move",
    "type_text": "type",
    "press_keys": "keypress",
    "wait": "wait",
}


def read(body):
    seen = Seen(body, body["instructions"], may_call=body.get("tool_choice") != "none")
    for tool in body.get("tools", ()):
        if tool == {"type": "computer"}:
            seen.tools["computer"] = {}
        else:
            seen.add_tool(tool["name"], tool["parameters"], tool["strict"])
    require(not seen.tools or "parallel_tool_calls" in body, "parallel calls are left open")
    input_images = json.dumps(body["input"]).count('"type": "input_image"')
    require("computer" not in seen.tools or input_images <= 1, "a second image beside the tool")
    items = iter(body["input"])
    for item in items:
        kind = item.get("type", "message")
        if kind in _OUTPUTS:
            output = next(items, {})
            require(output.get("type") == _OUTPUTS[kind], "a call is not followed by its output")
            require(output["call_id"] == item["call_id"], "an output is another call's")
            (_read_function if kind == "function_call" else _read_computer)(seen, item, output)
        elif kind == "reasoning":
            require(item is not body["input"][-1], "reasoning without what it led to")
            require(item.get("encrypted_content"), "a reasoning item is not found by its id")
            seen.reasoning.append(item["encrypted_content"])
        elif item.get("role") == "assistant":
            said = item["content"]
            seen.notes += [said] if isinstance(said, str) else [part["text"] for part in said]
        else:
            require(kind == "message" and item["role"] == "user", "an output without its call")
            _read_parts(seen, item["content"])
    return seen


def _read_function(seen, call, output):
    seen.add_call(call["call_id"], call["name"], call["arguments"])
    if isinstance(output["output"], str):
        seen.results.append(output["output"])
    else:
        seen.results.append(output["output"][0]["text"])
        _read_parts(seen, output["output"][1:])


def _read_computer(seen, call, output):
    seen.add_call(call["call_id"], "computer", json.dumps(call.get("actions") or call["action"]))
    require(output["output"]["type"] == "computer_screenshot", "an output that is no screenshot")
    require(
        output.get("acknowledged_safety_checks", []) == call["pending_safety_checks"],
        "a safety check is not acknowledged",
    )
    seen.image_urls.append(output["output"]["image_url"])


def _read_parts(seen, parts):
    for part in parts:
        if part["type"] == "input_text":
            seen.texts.append(part["text"])
        else:
            require(part["type"] == "input_image" and part["detail"], "an unknown part")
            seen.image_urls.append(part["image_url"])


def write(message, seen):
    output = []
    if message.reasoning:
        output.append({"type": "reasoning", "summary": [], "encrypted_content": message.reasoning})
    if message.text:
        content = [{"type": "output_text", "text": message.text}]
        output.append({"type": "message", "role": "assistant", "content": content})
    output += [_call(call, message, seen) for call in message.calls]
    return {
        "status": "incomplete" if message.cut_off else "completed",
        "error": None,
        "output": output,
        "usage": {
            "input_tokens": seen.tokens,
            "output_tokens": 20,
            "input_tokens_details": {"cached_tokens": 100},
        },
    }


def _call(call, message, seen):
    actions = _actions(call, seen) if "computer" in seen.tools else None
    if actions is None:
        named = {"name": call.tool, "arguments": call.arguments}
        return {"type": "function_call", "call_id": call.id, **named}
    check = {"id": "check", "code": "malicious_instructions", "message": message.safety_check}
    return {
        "type": "computer_call",
        "call_id": call.id,
        "pending_safety_checks": [check] if message.safety_check else [],
        **({"actions": actions} if len(actions) > 1 else {"action": actions[0]}),
    }


def _actions(call, seen):
    """So that one script serves every dialect, calls on the grid become actions in pixels."""
    if call.tool == "computer":
        return json.loads(call.arguments)
    if call.tool not in _AS_COMPUTER:
        return None
    try:
        action = json.loads(call.arguments)
    except ValueError:
        action = {}
    for axis, size in zip("xy", seen.images[-1].size, strict=True):
        if type(action.get(axis)) is int:
            action[axis] = action[axis] * size // 1000
    return [{"type": _AS_COMPUTER[call.tool], **action}]
