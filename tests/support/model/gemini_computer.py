"""Gemini's `generateContent`, with the `computer_use` tool on a desktop."""

import json

from tests.support.model.members import spoken
from tests.support.model.rules import Seen, require

PREDEFINED = {
    *("click", "double_click", "triple_click", "middle_click", "right_click", "move", "scroll"),
    *("mouse_down", "mouse_up", "drag_and_drop", "type", "press_key", "key_down", "key_up"),
    *("hotkey", "wait", "take_screenshot"),
}
_SIGNED, _UNSIGNED = "signed:", "skip_thought_signature_validator"
_FIELDS = {"contents", "systemInstruction", "tools", "toolConfig", "generationConfig"}


def _click(given):
    button = given.pop("button", "left")
    return "click" if button == "left" else f"{button}_click", given


_TRANSLATIONS = {
    "click": _click,
    "double_click": lambda given: ("double_click", given),
    "move_mouse": lambda given: ("move", given),
    "type_text": lambda given: ("type", given),
    "press_keys": lambda given: ("hotkey", given),
}


def model_in(path):
    """None if the path is another API's."""
    name, _, method = path.rpartition("/models/")[2].partition(":")
    return name if method == "generateContent" else None


def read(body):
    require(set(body) <= _FIELDS, "an unknown field")
    mode = body.get("toolConfig", {}).get("functionCallingConfig", {}).get("mode")
    seen = Seen(body, body["systemInstruction"]["parts"][0]["text"], may_call=mode != "NONE")
    for tool in body.get("tools", ()):
        _read_tool(seen, tool)
    require(not set(seen.tools) & set(seen.tools.get("computer", ())), "a name is taken twice")
    require(body["contents"][0]["role"] == body["contents"][-1]["role"] == "user", "a wrong role")
    calls = []
    for content in body["contents"]:
        parts = content["parts"]
        require(parts, "an empty content")
        responses = [part["functionResponse"] for part in parts if "functionResponse" in part]
        require(len(responses) == len(calls), "not as many responses as calls")
        for call, response in zip(calls, responses, strict=True):
            _read_response(seen, call, response)
        calls = [part["functionCall"] for part in parts if "functionCall" in part]
        if content["role"] == "model":
            _read_reply(seen, parts)
        else:
            _read_parts(seen, parts[len(responses) :])
    return seen


def _read_tool(seen, tool):
    if use := tool.get("computerUse"):
        excluded = set(use["excludedPredefinedFunctions"])
        require(use["environment"] == "ENVIRONMENT_DESKTOP", "another environment")
        require(excluded <= PREDEFINED, "there is no such function to exclude")
        seen.tools["computer"] = sorted(PREDEFINED - excluded)
        return
    require(tool["functionDeclarations"], "an empty tool")
    for function in tool["functionDeclarations"]:
        seen.add_tool(function["name"], function["parametersJsonSchema"], strict=True)


def _read_reply(seen, parts):
    calls = [part for part in parts if "functionCall" in part]
    require(not calls or "thoughtSignature" in calls[0], "a call lacks its thought_signature")
    for part in parts:
        signature = part.get("thoughtSignature", _UNSIGNED)
        require(signature == _UNSIGNED or signature.startswith(_SIGNED), "a corrupted signature")
        if signature not in (_UNSIGNED, _SIGNED):
            seen.reasoning.append(signature.removeprefix(_SIGNED))
        if call := part.get("functionCall"):
            seen.add_call(call["id"], call["name"], json.dumps(call["args"]))
        else:
            require(part["text"], "an empty text")
            seen.notes.append(part["text"])


def _read_response(seen, call, answer):
    response = answer["response"]
    require((answer["id"], answer["name"]) == (call["id"], call["name"]), "another call's response")
    require("url" in response or call["name"] not in PREDEFINED, "a response without a URL")
    require(
        ("safety_decision" in call["args"]) == ("safety_acknowledgement" in response),
        "a safety decision must be acknowledged in its response",
    )
    seen.results.append(response.get("output") or response["error"])
    require(all("inlineData" in part for part in answer.get("parts", ())), "text among its parts")
    _read_parts(seen, answer.get("parts", ()))


def _read_parts(seen, parts):
    for part in parts:
        if "text" in part:
            seen.texts.append(part["text"])
        elif blob := part.get("inlineData"):
            seen.image_urls.append(f"data:{blob['mimeType']};base64,{blob['data']}")
        else:
            seen.image_urls.append(part["fileData"]["fileUri"])


def write(message, seen):
    calls = [{"functionCall": _call(call, message.safety_check)} for call in message.calls]
    said = [{"text": message.text}] if message.text else []
    for part in (calls or said)[:1]:
        part["thoughtSignature"] = _SIGNED + (message.reasoning or "")
    thought = [{"text": "A summary of thoughts.", "thought": True}] if message.reasoning else []
    candidate = {
        "content": {"role": "model", "parts": [*thought, *said, *calls]},
        "finishReason": "MAX_TOKENS" if message.cut_off else "STOP",
    }
    usage = {
        "promptTokenCount": seen.tokens,
        "cachedContentTokenCount": 100,
        "candidatesTokenCount": 15,
        "thoughtsTokenCount": 5,
    }
    return {"candidates": [candidate], "usageMetadata": usage}


def _call(call, safety_check):
    _, name, given = spoken(call, _TRANSLATIONS)
    if safety_check:
        given["safety_decision"] = {"decision": "require_confirmation", "explanation": safety_check}
    return {"name": name, "args": given} | ({"id": call.id} if call.id else {})
