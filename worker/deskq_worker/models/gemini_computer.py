"""Gemini's own API, `generateContent`, with its `computer_use` tool."""

import json
import mimetypes
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any
from urllib.parse import quote, urlsplit

from deskq_schemas import computer
from deskq_schemas.usage import Usage
from deskq_worker.agent.model import Call, CallResult, Exchange, Fault, Image, Part, Prompt, Reply
from deskq_worker.agent.tools.computer_tool import functions_among
from deskq_worker.models.endpoint import Endpoint
from deskq_worker.models.faults import refused
from deskq_worker.models.gemini_actions import FUNCTIONS
from deskq_worker.models.http_model import HttpModel
from deskq_worker.models.members import as_member, as_written
from deskq_worker.models.views import share_out

Json = dict[str, Any]

_ADDRESS = "https://generativelanguage.googleapis.com/v1beta"
_SIGNATURE = "thoughtSignature"
_UNSIGNED = "skip_thought_signature_validator"  # Google's word for a call that it did not make
_NO_PAGE = "about:blank"  # a result without a URL can be refused, even on a desktop
_HARMLESS = ("regular", "allowed")
_BAD_CALL = ("MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL", "MALFORMED_RESPONSE")


class GeminiComputer(HttpModel):
    def connect(self) -> Endpoint:
        import openai  # only as a carrier of JSON

        address, seconds = self.settings.openai_base_url, self.settings.request_seconds
        # A preset gives the address of Gemini's OpenAI-compatible API, which lies under this one.
        key = (self.settings.openai_api_key if address else self.settings.gemini_api_key) or "none"
        theirs = ("Authorization", "OpenAI-Organization", "OpenAI-Project")
        headers: Json = {"x-goog-api-key": key, **dict.fromkeys(theirs, openai.omit)}
        url = (address or _ADDRESS).rstrip("/").removesuffix("/openai")
        return Endpoint(openai, openai.AsyncOpenAI, url, key, seconds, headers=headers)

    async def post(self, request: Json) -> Reply:
        name = quote(request["model"].removeprefix("models/"), safe="")
        body = {key: value for key, value in request.items() if key != "model"}
        return await self.endpoint.post(f"/models/{name}:generateContent", body, self.read)

    async def ask(self, prompt: Prompt) -> Reply:
        """A call that does not name one of our functions is meant for the computer tool."""
        reply = await super().ask(prompt)
        ours = {tool.name for tool in functions_among(prompt.tools)}
        calls = [call if call.tool in ours else as_member(call) for call in reply.calls]
        return replace(reply, calls=tuple(calls))

    def write(self, prompt: Prompt) -> Json:
        contents = [{"role": "user", "parts": _parts(prompt.opening)}]
        contents += [content for turn in prompt.turns for content in _contents(turn)]
        request: Json = {
            "model": prompt.model,
            "systemInstruction": {"parts": [{"text": prompt.system}]},
            "contents": contents,
        }
        if prompt.tools:
            request["tools"] = list(_tools(prompt))
        if prompt.tools and not prompt.may_call:
            request["toolConfig"] = {"functionCallingConfig": {"mode": "NONE"}}
        return request

    def read(self, reply: Any) -> Reply:
        if reason := (reply.get("promptFeedback") or {}).get("blockReason"):
            raise refused(reason)
        candidate, usage = reply["candidates"][0], reply.get("usageMetadata") or {}
        reason = candidate.get("finishReason") or "STOP"
        if reason in _BAD_CALL:
            raise Fault("invalid_tool_call", f"The provider could not read the call: {reason}.")
        if reason not in ("STOP", "MAX_TOKENS"):
            raise refused(reason)
        parts = (candidate.get("content") or {}).get("parts") or ()
        said = [part for part in parts if "text" in part and not part.get("thought")]
        called = [part for part in parts if "functionCall" in part]
        text = "".join(part["text"] for part in said).strip()
        written = sum(usage.get(f"{kind}TokenCount") or 0 for kind in ("candidates", "thoughts"))
        return Reply(
            text=text or " ".join(filter(None, map(_intent, called))),
            calls=tuple(map(_call, called)),
            was_cut_off=reason == "MAX_TOKENS",
            usage=Usage.of_tokens(
                usage.get("promptTokenCount"), usage.get("cachedContentTokenCount"), written
            ),
            echo={"text": text, **_signature(said)},
        )


def _tools(prompt: Prompt) -> Iterator[Json]:
    functions = functions_among(prompt.tools)
    for spec in (tool for tool in prompt.tools if tool.name == computer.TOOL):
        taken = [tool.name for tool in functions if tool.name in FUNCTIONS]
        excluded = sorted({*FUNCTIONS.withheld(spec), *taken})
        use = {"environment": "ENVIRONMENT_DESKTOP", "excludedPredefinedFunctions": excluded}
        yield {"computerUse": use}
    declarations = [
        {
            "name": each.name,
            "description": each.description,
            "parametersJsonSchema": each.parameters,
        }
        for each in functions
    ]
    if declarations:
        yield {"functionDeclarations": declarations}


def _call(part: Json) -> Call:
    called = part["functionCall"]
    given = dict(called.get("args") or {})
    verdict = given.pop("safety_decision", None)
    arguments = json.dumps(given, ensure_ascii=False)
    call = Call(called.get("id") or "", called["name"], arguments, _signature([part]))
    decision = str(verdict.get("decision")).lower() if verdict else None
    if decision is None or decision in _HARMLESS:
        return call
    warning = str(verdict.get("explanation") or "The provider asks for confirmation.")
    if decision == "blocked":
        raise Fault("rejected", f"The provider blocked the action: {warning}")
    # As `arguments`, in which secrets are masked.
    echo = {**call.echo, "arguments": json.dumps({"safety_decision": verdict})}
    return replace(call, echo=echo, safety_checks=(warning,))


def _intent(part: Json) -> str | None:
    intent = (part["functionCall"].get("args") or {}).get("intent")
    return intent if isinstance(intent, str) else None


def _signature(parts: Iterable[Mapping[str, Any]]) -> Json:
    return next(({_SIGNATURE: part[_SIGNATURE]} for part in parts if part.get(_SIGNATURE)), {})


def _contents(turn: Exchange) -> Iterator[Json]:
    echo = turn.reply.echo
    text = echo.get("text", turn.reply.text)
    said = [{"text": text, **_signature([echo])}] if text else []
    calls = [_function_call(call, result) for call, result in turn.answered_calls]
    if calls:
        calls[0].setdefault(_SIGNATURE, _UNSIGNED)
    if said or calls:
        yield {"role": "model", "parts": [*said, *calls]}
    shares, rest = share_out(turn)
    responses = map(_function_response, turn.reply.calls, turn.results, shares)
    yield {"role": "user", "parts": [*responses, *_parts(rest)]}


def _was_approved(call: Call, result: CallResult) -> bool:
    """A flagged call is performed only with a person's approval."""
    return bool(call.safety_checks) and result.succeeded


def _function_call(call: Call, result: CallResult) -> Json:
    name, given = as_written(call)
    # The API takes a safety decision back only with its acknowledgement, so it is both or neither.
    if _was_approved(call, result):
        given |= json.loads(call.echo.get("arguments", "{}"))
    called = {"id": call.id, "name": name, "args": given}
    return {"functionCall": called, **_signature([call.echo])}


def _function_response(call: Call, result: CallResult, images: list[Image]) -> Json:
    response: Json = {"output" if result.succeeded else "error": result.text}
    name = as_written(call)[0]
    if name in FUNCTIONS:
        response["url"] = _NO_PAGE
    if _was_approved(call, result):
        response["safety_acknowledgement"] = "true"
    answer: Json = {"id": call.id, "name": name, "response": response}
    if images:
        answer["parts"] = _parts(images)
    return {"functionResponse": answer}


def _parts(parts: Iterable[Part]) -> list[Json]:
    return [{"text": part} if isinstance(part, str) else _picture(part.url) for part in parts]


def _picture(url: str) -> Json:
    if not url.startswith("data:"):
        media_type = mimetypes.guess_type(urlsplit(url).path)[0] or "image/jpeg"
        return {"fileData": {"mimeType": media_type, "fileUri": url}}
    media_type, _, data = url.removeprefix("data:").partition(";base64,")
    return {"inlineData": {"mimeType": media_type, "data": data}}
