"""The keys that open the API, and the record of what was done with them."""

from typing import Literal, Self

from pydantic import Field, model_validator

from deskq_schemas.base import Name, Record, Request, Timestamp

Role = Literal["read", "submit", "review", "admin", "worker"]

FROM_SETTINGS = "DESKQ_API_KEY"
WORKERS_FROM_SETTINGS = "DESKQ_WORKER_KEY"
"""The names that all the keys in those settings share."""


class ApiKeyRequest(Request):
    name: Name
    role: Role
    pools: list[Name] | None = Field(None, min_length=1, max_length=100)
    profiles: list[Name] | None = Field(None, max_length=100)

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.name in (FROM_SETTINGS, WORKERS_FROM_SETTINGS):
            raise ValueError("name: stands for the keys in that setting")
        if self.role == "admin" and (self.pools or self.profiles is not None):
            raise ValueError("role: an admin can make any key, so it cannot be limited")
        if self.role == "worker" and (not self.pools or self.profiles is not None):
            raise ValueError("pools: a worker's key needs them, and takes no profiles")
        return self


class ApiKey(Record):
    name: str
    role: Role | str
    pools: list[str] | None = None
    """The only ones that it reaches. Null for all."""
    profiles: list[str] | None = None
    """Likewise, but a key that is limited to pools has none unless they are named."""
    created_at: Timestamp | None = None

    @property
    def is_limited(self) -> bool:
        return self.pools is not None or self.profiles is not None


class NewApiKey(ApiKey):
    key: str = Field(repr=False)
    """Shown only this once."""


class AuditEntry(Record):
    at: Timestamp
    by: str
    """A key's name."""
    action: str
    subject: str
