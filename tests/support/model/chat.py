"""Chat Completions."""

from tests.support.model.rules import Seen, require


def read(body):
    seen = Seen(body, may_call=body.get("tool_choice") != "none")
    for tool in body.get("tools", ()):
        require(tool["type"] == "function", "a tool that is no function")
        function = tool["function"]
        seen.add_tool(function["name"], function["parameters"], function["strict"])
    require(not seen.tools or "parallel_tool_calls" in body, "parallel calls are left open")
    system, *messages = body["messages"]
    require(system["role"] == "system", "the system message does not come first")
    seen.system, unanswered, previous = system["content"], [], None
    for message in messages:
        role = message["role"]
        require(role == "tool" or role != previous, f"two {role} messages in a row")
        previous = role
        if role == "tool":
            require(unanswered[:1] == [message["tool_call_id"]], "a result without its call")
            require(isinstance(message["content"], str), "a tool message that is not plain text")
            seen.results.append(message["content"])
            unanswered.pop(0)
            continue
        require(not unanswered, "a call without its result")
        if role == "assistant":
            require(message["content"] or message.get("tool_calls"), "an empty assistant message")
            seen.notes += filter(None, [message["content"]])
            seen.reasoning += filter(None, map(message.get, ("reasoning_content", "reasoning")))
            for call in message.get("tool_calls", ()):
                seen.add_call(call["id"], call["function"]["name"], call["function"]["arguments"])
                unanswered.append(call["id"])
            continue
        for part in message["content"]:
            if part["type"] == "text":
                seen.texts.append(part["text"])
            else:
                seen.image_urls.append(part["image_url"]["url"])
    require(previous == "user", "the last message is not the user's")
    return seen


def write(message, seen):
    calls = [
        {
            "id": call.id,
            "type": "function",
            "function": {"name": call.tool, "arguments": call.arguments},
        }
        for call in message.calls
    ]
    body = {"role": "assistant", "content": message.text, "tool_calls": calls or None}
    if message.reasoning:
        body["reasoning_content"] = message.reasoning
    finish = "length" if message.cut_off else "tool_calls" if calls else "stop"
    return {
        "object": "chat.completion",
        "choices": [{"index": 0, "finish_reason": finish, "message": body}],
        "usage": {
            "prompt_tokens": seen.tokens,
            "completion_tokens": 20,
            "prompt_tokens_details": {"cached_tokens": 100},
        },
    }
