"""Settings that the API and the workers share."""

from pathlib import Path

from platformdirs import user_data_path
from pydantic import Field, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict


class FleetSettings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="DESKQ_",
        env_file=".env",
        env_file_encoding="utf-8-sig",
        env_ignore_empty=True,
        extra="ignore",
    )

    redis_url: str = Field("redis://127.0.0.1:6379/0", repr=False)
    data_dir: Path = Field(default_factory=lambda: user_data_path("deskq"))
    lease_seconds: float = Field(15, ge=1)
    keep_seconds: float = Field(7 * 24 * 3600, ge=1)

    @field_validator("redis_url")
    @classmethod
    def _is_redis(cls, url: str) -> str:
        if not url.startswith(("redis://", "rediss://")):
            raise ValueError("must start with redis:// or rediss://")
        return url

    @field_validator("data_dir")
    @classmethod
    def _absolute(cls, folder: Path) -> Path:
        return folder.expanduser().absolute()
