"""Checks DESKQ_SECRET_KEY against what is stored, and rotates it. Redis holds the keys that it has
replaced, encrypted with it, so a rotation is one write and nothing is encrypted anew."""

from collections.abc import AsyncIterator, Sequence
from contextlib import suppress

from cryptography.fernet import InvalidToken

from deskq_api.auth.vault import CLEAR, KEY_BYTES, cipher, stretched
from deskq_api.errors import NotFound, WrongSecretKey
from deskq_api.files.blobs import input_path
from deskq_api.redis.database import key
from deskq_api.services import Services

LOST = "lost"
"""As DESKQ_OLD_SECRET_KEY, it gives up all that was encrypted."""

_SAMPLES = 200
_WRONG = (
    "DESKQ_SECRET_KEY is not the key with which the stored secrets were encrypted. Set it to that "
    f"key. To change it, give the former one as DESKQ_OLD_SECRET_KEY, or `{LOST}` if nobody has it."
)


async def unlock(use: Services) -> None:
    """At the start. Any number of processes can do it at once."""
    current, old = use.vault.keys[:1], use.settings.old_secret_key
    given = current + ([stretched(old)] if old and current else [])
    while True:
        ring = await use.database.redis.get(key("keyring"))
        known = opened(ring, given) if ring else await _keys_in_use(use, given)
        if known is None and old != LOST:
            raise WrongSecretKey(_WRONG)
        use.vault.keys = keys = current + [each for each in known or () if each not in current]
        if known and known[-1] != keys[-1]:  # it has gone back to the key of the fingerprints
            keys.append(known[-1])
        if ring and known == keys:
            return
        if await use.database.run("swap_keyring", was=ring, ring=closed(keys) if keys else None):
            return


async def follow(use: Services) -> None:
    """A process that a rotation has left behind must stop, as it cannot read what is new."""
    if not (ring := await use.database.redis.get(key("keyring"))):
        if use.vault.keys:
            await use.database.run("swap_keyring", ring=closed(use.vault.keys))
    elif (keys := opened(ring, use.vault.keys[:1])) is not None:
        use.vault.keys = keys
    elif use.settings.old_secret_key:  # Redis may have gone back to before the rotation
        await unlock(use)
    else:
        raise WrongSecretKey(_WRONG)


def closed(keys: Sequence[bytes]) -> str:
    return cipher(keys).encrypt(b"".join(keys)).decode()


def opened(ring: str, keys: Sequence[bytes]) -> list[bytes] | None:
    with suppress(InvalidToken, ValueError):
        joined = cipher(keys).decrypt(ring)
        return [joined[start : start + KEY_BYTES] for start in range(0, len(joined), KEY_BYTES)]
    return None


async def _keys_in_use(use: Services, given: list[bytes]) -> list[bytes] | None:
    """Where no ring has been stored yet. None if something is encrypted, and they open nothing."""
    has_samples = False
    async for sealed in _samples(use):
        has_samples = True
        with suppress(InvalidToken, ValueError):
            cipher(given).decrypt(sealed)
            return given
    return None if has_samples else given


async def _samples(use: Services) -> AsyncIterator[str | bytes]:
    redis = use.database.redis
    places = [
        *((key("webhook", each), "secret") for each in await redis.smembers(key("webhooks"))),
        *(
            (key("schedule", each), "request")
            for each in await redis.zrange(key("schedules"), 0, -1)
        ),
        *(
            (key("batch", e, "shared"), "sealed")
            for e in await redis.zrange(key("batches"), -_SAMPLES, -1)
        ),
        *((key("job", each), "sealed") for each in await redis.zrange(key("jobs"), -_SAMPLES, -1)),
    ]
    for name, field in places:
        if (sealed := await redis.hget(name, field)) and not sealed.startswith(CLEAR):
            yield sealed
    for profile in await use.profiles.all():
        with suppress(NotFound):
            yield await use.blobs.get(
                input_path(await use.profiles.blob_of(profile.name) or ""), ""
            )
