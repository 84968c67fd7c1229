"""How a job ended and what it used. Every list shows that, so it stays in Redis, and is packed.

An ending mostly repeats what was asked for, so the job's own spec is the compression's dictionary.
A packed one is its size, its zlib stream in base64, and any error as JSON, for a search to see.
"""

import base64
import zlib
from typing import Any

from pydantic_core import from_json, to_json

from deskq_api.redis.records import Fields

# The start of every dictionary. What has been stored opens only with these very bytes.
_WORDS = (
    '{"error":{"code":"","message":"The "},"output":{"},"warnings":["],"refused_sites":["https://'
    '"retries":[{"kind":"artifacts":[{"name":"size":"checks":[{"passed":true,"detail":"'
    '"replay_report":{"recipe":"replayed_steps":"model_steps":"misses":[{"requests_saved":'
    '"state":"reformatted"},"state":"unread"},"found":"'
    '{"answer":"Saved the ","entries":[{"step":1,"field":"Username:","typed":"'
    '"field":"Password:","typed":"{{secret.PASSWORD}}","found":"••••••••••••••••","state":"same"},'
    '{"step":2,"field":"Name:","typed":"","found":true,"state":"same"},{"step":1'
    '"}],"usage":{"requests":1,"input_tokens":1,"cached_tokens":0,"cache_write_tokens":0,'
    '"output_tokens":1,"total_tokens":1,"cost":null}}'
).encode()
_SPEC_BYTES = 30_000  # zlib looks back over 32 KiB


def ending_of(fields: Fields) -> dict[str, Any]:
    if "packed_ending" in fields:
        return _unpack(fields["packed_ending"], fields.get("holders_spec") or fields["spec"])
    ending = from_json(fields["ending"]) if "ending" in fields else {}
    return ending | {"usage": from_json(fields["usage"])} if "usage" in fields else ending


def pack(ending: dict[str, Any], spec: str) -> str:
    if "entries" in ending:
        ending = ending | {"entries": list(map(_said_once, ending["entries"]))}
    packer, text = zlib.compressobj(9, zdict=_dictionary(spec)), to_json(ending)
    stream = base64.b64encode(packer.compress(text) + packer.flush()).decode()
    error = to_json(ending["error"]).decode() if "error" in ending else ""
    return f"{len(text)} {stream} {error}".rstrip()


def _unpack(packed: str, spec: str) -> dict[str, Any]:
    stream = base64.b64decode(packed.split(" ", 2)[1])
    ending: dict[str, Any] = from_json(
        zlib.decompressobj(zdict=_dictionary(spec)).decompress(stream)
    )
    for entry in ending.get("entries", ()):
        if entry.get("found") is True:
            entry["found"] = entry["typed"]
    return ending


def _said_once(entry: dict[str, Any]) -> dict[str, Any]:
    return entry | {"found": True} if entry.get("found") == entry["typed"] else entry


def _dictionary(spec: str) -> bytes:
    return _WORDS + spec.encode()[-_SPEC_BYTES:]
