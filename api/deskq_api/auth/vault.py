"""Encrypts secrets and profiles. Only the API has the key."""

import base64
import hashlib
import hmac
import json
from collections.abc import Mapping, Sequence

from cryptography.fernet import Fernet, InvalidToken, MultiFernet

from deskq_api.errors import Conflict, Invalid

CLEAR = "clear:"
KEY_BYTES = 64


def stretched(secret_key: str) -> bytes:
    """In case the "long string" is a phrase. Half of it encrypts, and half makes fingerprints."""
    return hashlib.scrypt(secret_key.encode(), salt=b"deskq", n=2**14, r=8, p=1, dklen=KEY_BYTES)


def cipher(keys: Sequence[bytes]) -> MultiFernet:
    return MultiFernet(Fernet(base64.urlsafe_b64encode(each[:32])) for each in keys)


class Vault:
    def __init__(self, secret_key: str | None) -> None:
        self.keys = [stretched(secret_key)] if secret_key else []
        """The current one, and then those that it has replaced."""

    def seal(self, secrets: Mapping[str, str]) -> str:
        return self.encrypt(json.dumps(secrets).encode()).decode()

    def encrypt(self, content: bytes) -> bytes:
        if not self.keys:
            raise Invalid("secrets: the API has no DESKQ_SECRET_KEY to encrypt them with")
        return cipher(self.keys).encrypt(content)

    def open(self, sealed: str | bytes, what: str = "The job's secrets were") -> bytes:
        """Secrets come as JSON."""
        try:
            return cipher(self.keys).decrypt(sealed)
        except (InvalidToken, ValueError):
            raise Conflict(f"{what} encrypted with a DESKQ_SECRET_KEY that was lost.") from None

    def protect(self, text: str) -> str:
        """For what must be stored even by an API that has no key to encrypt it with."""
        return self.encrypt(text.encode()).decode() if self.keys else CLEAR + text

    def reveal(self, stored: str) -> str:
        is_clear = stored.startswith(CLEAR)
        return stored.removeprefix(CLEAR) if is_clear else self.open(stored, "It was").decode()

    def require_key(self, field: str) -> None:
        if not self.keys:
            raise Invalid(f"{field}: the API has no DESKQ_SECRET_KEY to encrypt it with")

    def fingerprint(self, body: bytes) -> str:
        """Keyed, or a stored fingerprint would let a short secret be guessed. By the first key of
        all, so that a request which is repeated across a rotation is known again."""
        return hmac.new(self.keys[-1][32:] if self.keys else b"", body, "sha256").hexdigest()[:32]
