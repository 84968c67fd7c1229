"""Secrets that are the seeds of one-time codes."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress

import pyotp

from deskq_schemas.template import ONE_TIME_CODE, SECRET

_URI = "otpauth://"
_SHORTEST_SEED = 16


def generator_for(seed: str) -> pyotp.TOTP | None:
    """None unless it is base32 as sites show it, or the address that a QR code holds."""
    with suppress(ValueError, ArithmeticError):
        is_uri = seed.strip().startswith(_URI)
        made = pyotp.parse_uri(seed.strip()) if is_uri else pyotp.TOTP(re.sub(r"[\s-]", "", seed))
        if isinstance(made, pyotp.TOTP) and len(made.secret) >= _SHORTEST_SEED:
            made.now()  # only now is the seed decoded
            return made
    return None


def seeds_among(secrets: Mapping[str, str], texts: Iterable[str]) -> list[str]:
    """The names of those that are only for making codes. A `ValueError` names an unusable one."""
    words = "\n".join(texts)
    as_codes = set(ONE_TIME_CODE.findall(words))
    as_text = set(SECRET.findall(ONE_TIME_CODE.sub("", words)))
    addresses = {name for name, value in secrets.items() if value.startswith(_URI)}
    seeds = sorted(as_codes | (addresses - as_text))
    for name in seeds:
        if name in as_text:
            raise ValueError(f"secrets.{name}: makes one-time codes, so it is never typed itself")
        if not generator_for(secrets[name]):
            raise ValueError(
                f"secrets.{name}: is neither {_SHORTEST_SEED} or more characters of base32 "
                f"nor an {_URI}totp/ address"
            )
    return seeds
