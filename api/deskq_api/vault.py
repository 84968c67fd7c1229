"""Encrypts job secrets. Only the API has the key."""

import base64
import hashlib
import hmac
import json
from collections.abc import Mapping

from cryptography.fernet import Fernet, InvalidToken

from deskq_store.errors import Conflict, Invalid


class Vault:
    def __init__(self, secret_key: str | None) -> None:
        self._keys = None
        if secret_key:  # stretched, in case the "long string" is a phrase
            self._keys = hashlib.scrypt(secret_key.encode(), salt=b"deskq", n=2**14, r=8, p=1)

    def seal(self, secrets: Mapping[str, str]) -> str:
        return self._fernet().encrypt(json.dumps(secrets).encode()).decode()

    def open(self, sealed: str) -> bytes:
        """The secrets as JSON."""
        try:
            return self._fernet().decrypt(sealed)
        except (InvalidToken, Invalid):
            raise Conflict(
                "The job's secrets were encrypted with another DESKQ_SECRET_KEY."
            ) from None

    def fingerprint(self, body: bytes) -> str:
        """Keyed, or a stored fingerprint would let a short secret be guessed."""
        return hmac.new(self._keys[32:] if self._keys else b"", body, "sha256").hexdigest()[:32]

    def _fernet(self) -> Fernet:
        if not self._keys:
            raise Invalid("secrets: the API has no DESKQ_SECRET_KEY to encrypt them with")
        return Fernet(base64.urlsafe_b64encode(self._keys[:32]))
