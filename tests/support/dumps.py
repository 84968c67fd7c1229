"""What a release has stored: Redis's records, the blobs, and what its API then said of them."""

import io
import json
import tarfile
import time
from pathlib import Path

FOLDER = Path(__file__).parents[1] / "release" / "dumps"

_READ = {
    "string": lambda redis, key: redis.get(key),
    "hash": lambda redis, key: redis.hgetall(key),
    "list": lambda redis, key: redis.lrange(key, 0, -1),
    "set": lambda redis, key: sorted(redis.smembers(key)),
    "zset": lambda redis, key: {n: str(at) for n, at in redis.zrange(key, 0, -1, withscores=True)},
    "stream": lambda redis, key: redis.xrange(key),
}
_WRITE = {
    "string": lambda redis, key, value: redis.set(key, value),
    "hash": lambda redis, key, value: redis.hset(key, mapping=value),
    "list": lambda redis, key, value: redis.rpush(key, *value),
    "set": lambda redis, key, value: redis.sadd(key, *value),
    "zset": lambda redis, key, value: redis.zadd(key, value),
    "stream": lambda redis, key, value: [redis.xadd(key, entry, at) for at, entry in value],
}


def save(release, redis, blobs, notes):
    records = {key: [kind := redis.type(key), _READ[kind](redis, key)] for key in redis.scan_iter()}
    text = json.dumps({"made_at": time.time(), "redis": records, "notes": notes}).encode()
    FOLDER.mkdir(parents=True, exist_ok=True)
    with tarfile.open(FOLDER / f"{release}.tar.xz", "w:xz") as archive:
        files = {
            f"blobs/{p.relative_to(blobs)}": p.read_bytes() for p in blobs.rglob("*") if p.is_file()
        }
        for name, content in {"dump.json": text, **files}.items():
            (entry := tarfile.TarInfo(name)).size = len(content)
            archive.addfile(entry, io.BytesIO(content))


def load(release, redis, data_dir):
    """Gives the notes. Deadlines are put off by the dump's age, or it would go stale."""
    with tarfile.open(FOLDER / f"{release}.tar.xz") as archive:
        archive.extractall(data_dir, filter="data")
    dump = json.loads((data_dir / "dump.json").read_text())
    age = round((time.time() - dump["made_at"]) * 1000)
    for key, (kind, value) in dump["redis"].items():
        if key.split(":")[-1] in ("expiries", "ended", "ended_batches", "recipes", "schedules"):
            value = {name: float(at) + age for name, at in value.items()}
        if key.startswith("deskq:job:"):
            value["expires_ms"] = int(value["expires_ms"]) + age
        _WRITE[kind](redis, key, value)
    return dump["notes"]
