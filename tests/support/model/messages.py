"""The Messages API."""

import hashlib
import json

from tests.support.model.rules import Seen, require


def read(body):
    choice = body.get("tool_choice", {})
    seen = Seen(body, body["system"][0]["text"], may_call=choice.get("type") != "none")
    require(body["max_tokens"] > 0, "max_tokens is missing")
    for tool in body.get("tools", ()):
        seen.add_tool(tool["name"], tool["input_schema"], tool.get("strict"))
    roles = [message["role"] for message in body["messages"]]
    require(roles == ["user", "assistant"] * (len(roles) // 2) + ["user"], "roles do not alternate")
    unanswered = []
    require(choice.get("type") not in ("any", "tool"), "a forced tool_choice")
    for number, message in enumerate(body["messages"]):
        require(message["content"], "an empty message")
        is_user = message["role"] == "user"
        for place, block in enumerate(message["content"]):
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
                earlier = body["messages"][:number], message["content"][:place]
                require(
                    block["signature"] == _signature(body, *earlier, block["thinking"]),
                    "a thinking block is bound to a different conversation",
                )
                seen.reasoning.append(block["thinking"])
            elif block["type"] == "text":
                require(block["text"].strip(), "an empty text block")
                (seen.texts if is_user else seen.notes).append(block["text"])
            else:
                source = block["source"]
                url = source.get("url") or f"data:{source['media_type']};base64,{source['data']}"
                seen.image_urls.append(url)
    return seen


def _signature(body, messages, blocks, thinking):
    everything = json.dumps(
        [body["system"], body.get("tools"), messages, blocks, thinking], sort_keys=True
    )
    return hashlib.sha256(everything.encode()).hexdigest()


def write(message, seen):
    content = []

    def think():
        signature = _signature(seen.body, seen.body["messages"], content, message.reasoning)
        content.append({"type": "thinking", "thinking": message.reasoning, "signature": signature})

    if message.reasoning:
        think()
    if message.text:
        content.append({"type": "text", "text": message.text})
    if message.reasoning and message.text and message.calls:
        think()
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
