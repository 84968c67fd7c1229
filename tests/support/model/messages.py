"""The Messages API."""

import json

from tests.support.model.rules import Seen, require


def read(body):
    choice = body.get("tool_choice", {})
    seen = Seen(body, body["system"][0]["text"], may_call=choice.get("type") != "none")
    require(body["max_tokens"] > 0, "max_tokens is missing")
    for tool in body.get("tools", ()):
        seen.add_tool(tool["name"], tool["input_schema"], strict=True)
        require(not seen.may_call or choice["disable_parallel_tool_use"], "parallel calls are on")
    roles = [message["role"] for message in body["messages"]]
    require(roles == ["user", "assistant"] * (len(roles) // 2) + ["user"], "roles do not alternate")
    unanswered = []
    for message in body["messages"]:
        require(message["content"], "an empty message")
        is_user = message["role"] == "user"
        for block in message["content"]:
            if block["type"] == "tool_result":
                require(unanswered[:1] == [block["tool_use_id"]], "a result without its call")
                seen.results.append(block["content"])
                unanswered.pop(0)
                continue
            require(not (is_user and unanswered), "the results do not come first")
            if block["type"] == "tool_use":
                require(isinstance(block["input"], dict), "an input that is no object")
                seen.add_call(block["id"], block["name"], json.dumps(block["input"]))
                unanswered.append(block["id"])
            elif block["type"] == "thinking":
                require(block is message["content"][0] and block["signature"], "altered thinking")
                seen.reasoning.append(block["thinking"])
            elif block["type"] == "text":
                require(block["text"].strip(), "an empty text block")
                (seen.texts if is_user else seen.notes).append(block["text"])
            else:
                source = block["source"]
                url = source.get("url") or f"data:{source['media_type']};base64,{source['data']}"
                seen.image_urls.append(url)
    return seen


def write(message, seen):
    content = []
    if message.reasoning:
        content.append({"type": "thinking", "thinking": message.reasoning, "signature": "signed"})
    if message.text:
        content.append({"type": "text", "text": message.text})
    for call in message.calls:
        try:
            given = json.loads(call.arguments)
        except ValueError:
            given = call.arguments
        content.append({"type": "tool_use", "id": call.id, "name": call.tool, "input": given})
    return {
        "content": content,
        "stop_reason": "max_tokens" if message.cut_off else "end_turn",
        "usage": {
            "input_tokens": seen.tokens - 100,
            "cache_read_input_tokens": 100,
            "output_tokens": 20,
        },
    }
