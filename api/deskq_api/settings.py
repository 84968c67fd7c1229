"""The API's settings. docs/reference/settings.md explains each."""

from typing import Annotated

from pydantic import AfterValidator, ByteSize, Field

from deskq_common.settings import Settings


def _redis_url(url: str) -> str:
    if not url.startswith(("redis://", "rediss://")):
        raise ValueError("must start with redis:// or rediss://")
    return url


RedisUrl = Annotated[str, AfterValidator(_redis_url)]


class ApiSettings(Settings):
    redis_url: RedisUrl = Field("redis://127.0.0.1:6379/0", repr=False)
    redis_is_durable: bool = False
    worker_redis_url: RedisUrl | None = Field(None, repr=False)
    api_key: str = Field("", repr=False)
    worker_key: str = Field("", repr=False)
    secret_key: str | None = Field(None, repr=False)
    old_secret_key: str | None = Field(None, repr=False)
    blob_url: str | None = None
    keep_pictures_seconds: float = Field(7 * 24 * 3600, ge=1)
    lease_seconds: float = Field(15, ge=1)
    metrics_need_key: bool = True
    file_quota: ByteSize = Field(ByteSize(10 * 2**30), gt=0)
    max_queued: int = Field(1_000_000, ge=1)
