"""Encrypts secrets and profiles. Only the API has the key."""

import base64
import hashlib
import hmac
import json
from collections.abc import Mapping

from cryptography.fernet import Fernet, InvalidToken

from deskq_api.errors import Conflict, Invalid

_CLEAR = "clear:"


class Vault:
    def __init__(self, secret_key: str | None) -> None:
        self._keys = None
        if secret_key:  # stretched, in case the "long string" is a phrase
            self._keys = hashlib.scrypt(secret_key.encode(), salt=b"deskq", n=2**14, r=8, p=1)

    def seal(self, secrets: Mapping[str, str]) -> str:
        return self.encrypt(json.dumps(secrets).encode()).decode()

    def encrypt(self, content: bytes) -> bytes:
        return self._fernet().encrypt(content)

    def open(self, sealed: str | bytes, what: str = "The job's secrets were") -> bytes:
        """Secrets come as JSON."""
        try:
            return self._fernet().decrypt(sealed)
        except (InvalidToken, Invalid):
            raise Conflict(f"{what} encrypted with another DESKQ_SECRET_KEY.") from None

    def protect(self, text: str) -> str:
        """For what must be stored even by an API that has no key to encrypt it with."""
        return self.encrypt(text.encode()).decode() if self._keys else _CLEAR + text

    def reveal(self, stored: str) -> str:
        is_clear = stored.startswith(_CLEAR)
        return stored.removeprefix(_CLEAR) if is_clear else self.open(stored, "It was").decode()

    def require_key(self, field: str) -> None:
        if not self._keys:
            raise Invalid(f"{field}: the API has no DESKQ_SECRET_KEY to encrypt it with")

    def fingerprint(self, body: bytes) -> str:
        """Keyed, or a stored fingerprint would let a short secret be guessed."""
        return hmac.new(self._keys[32:] if self._keys else b"", body, "sha256").hexdigest()[:32]

    def _fernet(self) -> Fernet:
        if not self._keys:
            raise Invalid("secrets: the API has no DESKQ_SECRET_KEY to encrypt them with")
        return Fernet(base64.urlsafe_b64encode(self._keys[:32]))
