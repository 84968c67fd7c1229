"""Small requests that would take a careless API much time or memory."""

import asyncio
import json

from deskq_api.http.bounds import room_for_requests
from tests.support.fleet import API_KEY

DOUBLING = {
    "$ref": "#/$defs/0",
    "$defs": {str(n): {"allOf": [{"$ref": f"#/$defs/{n + 1}"}] * 2} for n in range(24)}
    | {"24": {}},
}
# Each is a path and a body that it must refuse.
REFUSED = {
    "doubling definitions": ("/v1/jobs", {"task": "a", "output_schema": DOUBLING}),
    "an open placeholder": (
        "/v1/batches",
        {"template": "{{a}}", "rows": [{"a": "{{secret." + " " * 40_000}]},
    ),
    "a cell that is multiplied": (
        "/v1/batches",
        {"template": "{{a}}" * 1000, "rows": [{"a": "x" * 1_000_000}]},
    ),
    "metadata of text": ("/v1/jobs", {"task": "a", "metadata": {"a": "x" * 19_000_000}}),
    "metadata of lists": ("/v1/jobs", {"task": "a", "metadata": {"a": [[]] * 4_700_000}}),
    "a cell that no task uses": (
        "/v1/batches",
        {"template": "{{a}}", "rows": [{"a": "x", "b": "x" * 2_000_000}]},
    ),
}
LARGE_DEFAULTS = {
    "instructions": "東" * 20_000,
    "metadata": {"a": "x" * 16_000},
    "secrets": {f"S{n}": f"{n:04}" * 1000 for n in range(30)},
}


def send(fleet, path, body):
    content = body if isinstance(body, bytes) else json.dumps(body)
    return fleet.http.post(path, content=content, headers={"Content-Type": "application/json"})


def crowd(port, path, count, then):
    """Open `count` requests at once, call `then`, and give all that each received."""

    async def ask():
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        head = f"Host: a\r\nAuthorization: Bearer {API_KEY}\r\nConnection: close"
        writer.write(f"GET {path} HTTP/1.1\r\n{head}\r\n\r\n".encode())
        return reader, writer

    async def all_of_them():
        connections = await asyncio.gather(*(ask() for _ in range(count)))
        await asyncio.to_thread(then)
        replies = [(await reader.read()).decode() for reader, _ in connections]
        for _, writer in connections:
            writer.close()
        return replies

    room_for_requests()  # this process needs as many files
    return asyncio.run(all_of_them())
