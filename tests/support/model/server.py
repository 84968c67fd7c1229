import itertools
import json
import select
import sys
import threading
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.model import anthropic_computer, chat, gemini_computer, messages, responses
from tests.support.model.rules import Broken, require
from tests.support.model.script import DROP, HANG, Raw, done, error, say

KEY = "model-key-of-the-tests"
ANSWER_RESERVE = 1024
# What each model advertises, and the window that it really has.
MODELS = {
    "scripted": (
        {
            "capabilities": {"vision": True, "tools": True},
            "limits": {
                "tool_context_window": 24_576,
                "max_output_tokens_with_tools": ANSWER_RESERVE,
                "max_images_per_request": 8,
            },
        },
        24_576,
    ),
    "secretly-small": ({}, 8_192),
    "tiny": ({"tool_context_window": 3_500}, 3_500),
    "one-image": ({"max_images_per_request": 1}, 24_576),
    "blind": ({"capabilities": {"vision": False, "tools": True}}, 24_576),
    "handless": ({"capabilities": {"vision": True, "tools": False}}, 24_576),
}
DIALECTS = {"/v1/chat/completions": chat, "/v1/responses": responses, "/v1/messages": messages}


def _dialect(path, body):
    if gemini_computer.model_in(path):
        return gemini_computer
    return anthropic_computer if anthropic_computer.is_asked_for(body) else DIALECTS[path]


class ModelServer(ThreadingHTTPServer):
    daemon_threads = True
    request_queue_size = 256

    def __init__(self, host="127.0.0.1"):
        super().__init__((host, 0), _Handler)
        self.url = f"http://{host}:{self.server_port}"
        self.requests = defaultdict(list)
        """By task."""
        self.broken_rules = []
        self.overflows = 0
        self.stored = {}
        self.outage = None
        """If set, the reply to every request."""
        self.refusal_of_tools = None
        """If set, the reply to every request that has tools."""
        self.provider = None
        """If set, one of `providers.PROVIDERS`. Its rules hold too, for a model of any name."""
        self.default = lambda request: done("OK") if "done" in request.tools else say("OK")
        """For a task that has no script."""
        self._scripts = {}
        self._numbers = itertools.count(1)
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def script(self, *replies, task=None):
        """A new task, whose requests get these replies in turn. The last one repeats."""
        task = task or f"Scripted task {next(self._numbers)}"
        self._scripts[task] = itertools.chain(replies, itertools.repeat(replies[-1]))
        return task

    def stop(self):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), OSError):  # a client may hang up at any time
            self.broken_rules.append(f"the script raised {sys.exception()!r}")

    def answer(self, path, body, received_at):
        provider = self.provider
        model = gemini_computer.model_in(path) or body["model"]
        if not provider and model not in MODELS:
            return error(404, "model_not_found", f"The model {model} does not exist."), None
        if self.refusal_of_tools and body.get("tools"):
            return self.refusal_of_tools, None
        dialect = _dialect(path, body)
        try:
            if (whole := self._with_stored_history(body)) is None:
                return error(400, "previous_response_not_found"), None
            seen = dialect.read(whole)
            seen.body = body
            seen.check_images(provider.most_images if provider else 8)
            if provider:
                provider.check(path, seen)
            require(seen.image_urls or not seen.tools, "there is no screenshot")
        except (Broken, LookupError, TypeError, ValueError) as broken:
            self.broken_rules.append(repr(broken))
            return error(400, "invalid_request", repr(broken)), None
        seen.received_at = received_at
        task = seen.texts[0]
        self.requests[task].append(seen)
        if seen.tokens + ANSWER_RESERVE > (provider.window if provider else MODELS[model][1]):
            self.overflows += 1
            return error(400, "context_length_exceeded", "The request does not fit."), seen
        reply = next(self._scripts[task]) if task in self._scripts else self.default
        reply = reply(seen) if callable(reply) else reply
        if reply in (DROP, HANG) or isinstance(reply, Raw):
            return reply, seen
        time.sleep(reply.delay)
        calls = [
            call if call.id is not None else replace(call, id=f"call_{next(self._numbers)}")
            for call in reply.calls
        ]
        written = dialect.write(replace(reply, calls=calls), seen)
        written["id"] = f"reply_{next(self._numbers)}"
        if provider:
            provider.finish(written, seen)
        if body.get("store"):
            self.stored[written["id"]] = whole["input"] + written["output"]
        return Raw(200, written), seen

    def _with_stored_history(self, body):
        if "previous_response_id" not in body:
            return body
        earlier = self.stored.get(body["previous_response_id"])
        return earlier and body | {"input": earlier + body["input"]}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        models = [{"id": name, **advertised} for name, (advertised, _) in MODELS.items()]
        self._send(self._refusal() or Raw(200, {"object": "list", "data": models}))

    def do_POST(self):
        data = self.rfile.read(int(self.headers["Content-Length"]))
        received_at = time.monotonic()
        if refusal := self._refusal():
            return self._send(refusal)
        reply, seen = self.server.answer(self.path, json.loads(data), received_at)
        if seen:
            seen.replied_at = time.monotonic()
        return self._send(reply)

    def _refusal(self):
        key = self.headers.get("x-api-key") or self.headers.get("Authorization", "")[7:]
        if "x-goog-api-key" in self.headers or gemini_computer.model_in(self.path):
            key = "" if key else self.headers.get("x-goog-api-key")  # a bearer is taken for OAuth
        if key != KEY:
            return error(401, "invalid_api_key", f"The key {key} is not valid.")
        return self.server.outage

    def _send(self, reply):
        if reply is HANG:
            select.select([self.connection], [], [], 120)
        if reply in (DROP, HANG):
            self.close_connection = True
            return
        body = (reply.body if isinstance(reply.body, str) else json.dumps(reply.body)).encode()
        with suppress(OSError):
            self.send_response(reply.status)
            headers = {"Content-Type": "application/json", "Content-Length": len(body)}
            for name, value in (headers | reply.headers).items():
                self.send_header(name.replace("_", "-"), str(value))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass
