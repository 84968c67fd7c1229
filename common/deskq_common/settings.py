"""Settings that every part reads. docs/reference/settings.md explains each."""

from pathlib import Path
from typing import Annotated, Literal

from platformdirs import user_data_path
from pydantic import AfterValidator, Field
from pydantic_settings import BaseSettings, SettingsConfigDict


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="DESKQ_",
        env_file=".env",
        env_file_encoding="utf-8-sig",
        env_ignore_empty=True,
        extra="ignore",
    )

    data_dir: Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())] = Field(
        default_factory=lambda: user_data_path("deskq")
    )
    keep_seconds: float = Field(7 * 24 * 3600, ge=1)
    log_format: Literal["text", "json"] = "text"


def keys_in(setting: str) -> list[str]:
    """The API takes several, so that one can be rotated. Others use the first."""
    return [key.strip() for key in setting.split(",") if key.strip()]
