"""A worker's settings. docs/reference/settings.md explains each."""

from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field

from deskq_common.settings import Settings
from deskq_schemas.usage import Usage
from deskq_worker.desktop.protocol import ImageFormat

_WEB_ADDRESS = r"^https?://[^\s/]+\S*$"
_WRITE_PREMIUM = 1.25  # at the providers that count writes to their cache


class Price(BaseModel, extra="forbid"):
    """Of a million tokens, in any one currency."""

    input: float
    output: float
    cached: float | None = None
    cache_write: float | None = None

    def of(self, usage: Usage) -> float:
        fresh_tokens = usage.input_tokens - usage.cached_tokens - usage.cache_write_tokens
        cached = self.input if self.cached is None else self.cached
        written = self.input * _WRITE_PREMIUM if self.cache_write is None else self.cache_write
        return (
            fresh_tokens * self.input
            + usage.cached_tokens * cached
            + usage.cache_write_tokens * written
            + usage.output_tokens * self.output
        ) / 1e6


class WorkerSettings(Settings):
    url: str = Field("http://127.0.0.1:8000", pattern=_WEB_ADDRESS)
    worker_key: str = Field("", repr=False)
    redis_url: str | None = Field(None, repr=False)
    """It is the API's, and is read only to say that a worker must not have it."""

    provider: str | None = None
    dialect: Literal[
        "chat",
        "responses",
        "computer",
        "messages",
        "anthropic-computer",
        "gemini-computer",
        "offline",
    ] = "chat"
    model: str | None = None
    openai_base_url: str | None = Field(None, alias="OPENAI_BASE_URL", pattern=_WEB_ADDRESS)
    openai_api_key: str | None = Field(None, alias="OPENAI_API_KEY", repr=False)
    anthropic_base_url: str | None = Field(None, alias="ANTHROPIC_BASE_URL", pattern=_WEB_ADDRESS)
    anthropic_api_key: str | None = Field(None, alias="ANTHROPIC_API_KEY", repr=False)
    azure_openai_endpoint: str | None = Field(
        None, alias="AZURE_OPENAI_ENDPOINT", pattern=_WEB_ADDRESS
    )
    azure_openai_api_key: str | None = Field(None, alias="AZURE_OPENAI_API_KEY", repr=False)
    gemini_api_key: str | None = Field(None, alias="GEMINI_API_KEY", repr=False)
    mistral_api_key: str | None = Field(None, alias="MISTRAL_API_KEY", repr=False)
    openrouter_api_key: str | None = Field(None, alias="OPENROUTER_API_KEY", repr=False)
    request_seconds: float = Field(120, gt=0)
    context_window: int | None = Field(None, ge=1024)
    answer_reserve: int | None = Field(None, ge=256)
    most_images: int | None = Field(None, ge=1)
    coordinates: Literal["grid", "pixels"] = "grid"
    actions_per_turn: int = Field(1, ge=1, le=50)
    store: bool = False
    truncation: Literal["auto", "disabled"] | None = None
    extra_body: dict[str, Any] = Field(default_factory=dict)
    prices: dict[str, Price] = Field(default_factory=dict)

    image_format: ImageFormat = "png"
    image_width: int = Field(1280, ge=320, le=8192)
    image_pixels: int | None = Field(None, ge=100_000)
    image_detail: Literal["auto", "low", "high", "original"] | None = None
    screenshots_kept: int | None = Field(None, ge=1, le=100)

    apps: dict[str, str] = Field(default_factory=dict)
    read_screen: bool = True
    keep_desktop: bool = False
    spare_desktop: bool = True
    reset_command: str | None = None
    desktop_user: str | None = None
    confine: bool = True
    desktop_folders: dict[Path, Literal["read", "write"]] = Field(default_factory=dict)

    @property
    def leftovers_dir(self) -> Path:
        return self.data_dir / "leftovers"
