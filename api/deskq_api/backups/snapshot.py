"""Copies Redis's records as they are at one moment, without holding it up.

Redis tells us of each key that changes while we copy. Those are copied again, at last all in one
transaction, and the copy is whole once no other key has changed before that transaction.
"""

import struct
import zlib
from collections.abc import Iterable, Iterator
from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from deskq_api.redis.database import key
from deskq_schemas.errors import DeskqError

Record = tuple[bytes, int, bytes]
"""A key, when it expires (or 0), and its dump, which is empty if the key has been removed."""

_CHUNK = 500
_MOST_ROUNDS = 200
_NEVER = Retry(NoBackoff(), 0)
_HEAD = struct.Struct(">IQI")
_PASSING = tuple(
    key(name).encode() for name in ("wake:", "session:", "link:", "listeners:", "backing_up")
)


def chunks_of_records(url: str) -> Iterator[list[Record]]:
    """A later record of a key replaces an earlier one."""
    with (
        # A connection that was made anew would not be tracked.
        redis.Redis.from_url(
            url, protocol=2, single_connection_client=True, retry=_NEVER
        ) as client,
        _Changes(url) as changes,
    ):
        client.client_tracking_on(changes.client_id, prefix=[key("")], bcast=True)
        changed, cursor = set[bytes](), -1
        while cursor:
            found: Any = client.scan(max(cursor, 0), match=key("*"), count=_CHUNK)
            cursor, names = found
            yield _records(client, _lasting(names))
            changed |= changes.take()
        while len(changed) > _CHUNK:
            names, changed = sorted(changed), set()
            for start in range(0, len(names), _CHUNK):
                yield _records(client, names[start : start + _CHUNK])
            if len(changed := changes.take()) >= len(names):
                break
        for _ in range(_MOST_ROUNDS):
            last = _records(client, changed)
            if (newer := changes.take()) <= changed:
                yield last
                return
            changed |= newer
    raise DeskqError("The fleet is too busy for a consistent backup. Pause its batches meanwhile.")


def _lasting(names: Iterable[bytes]) -> set[bytes]:
    return {name for name in names if not name.startswith(_PASSING)}


def _records(client: redis.Redis, names: Iterable[bytes]) -> list[Record]:
    kept = list(names)
    connection: Any = client.connection
    commands = [(verb, name) for name in kept for verb in ("PEXPIRETIME", "DUMP")]
    connection.send_packed_command(connection.pack_commands([("MULTI",), *commands, ("EXEC",)]))
    *_, replies = [connection.read_response() for _ in range(len(commands) + 2)]
    pairs = zip(kept, replies[::2], replies[1::2], strict=True)
    return [(name, max(expiry, 0), dump or b"") for name, expiry, dump in pairs]


class _Changes:
    def __init__(self, url: str) -> None:
        pool: Any = redis.ConnectionPool.from_url(url, protocol=2)
        self._connection = pool.make_connection()
        self._connection.send_command("CLIENT", "ID")
        self.client_id = self._connection.read_response()
        self._connection.send_command("SUBSCRIBE", "__redis__:invalidate")
        self._connection.read_response()

    def __enter__(self) -> "_Changes":
        return self

    def __exit__(self, *_: object) -> None:
        self._connection.disconnect()

    def take(self) -> set[bytes]:
        """All keys that have changed up to now. Redis tells of them at the end of its round, which
        may come after its answer to one ping, but not after that to a second."""
        names: set[bytes] = set()
        for _ in range(2):
            self._connection.send_command("PING")
            while (message := self._connection.read_response())[0] != b"pong":
                names.update(message[2] or ())
        return _lasting(names)


def packed(records: Iterable[Record]) -> bytes:
    parts = (_HEAD.pack(len(name), at, len(dump)) + name + dump for name, at, dump in records)
    return zlib.compress(b"".join(parts), 1)


def unpacked(content: bytes) -> Iterator[Record]:
    data, start = zlib.decompress(content), 0
    while start < len(data):
        name_bytes, expiry, dump_bytes = _HEAD.unpack_from(data, start)
        middle = start + _HEAD.size + name_bytes
        yield (
            data[start + _HEAD.size : middle],
            expiry,
            data[middle : (start := middle + dump_bytes)],
        )
