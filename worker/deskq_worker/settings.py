"""A worker's settings. docs/settings.md explains each."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from deskq_schemas import limits
from deskq_store.settings import FleetSettings
from deskq_worker.desktop.protocol import ImageFormat

_WEB_ADDRESS = r"^https?://[^\s/]+\S*$"


class WorkerSettings(FleetSettings):
    url: str = Field("http://127.0.0.1:8000", pattern=_WEB_ADDRESS)

    dialect: Literal["chat", "offline"] = "chat"
    model: str | None = None
    openai_base_url: str | None = Field(None, alias="OPENAI_BASE_URL", pattern=_WEB_ADDRESS)
    openai_api_key: str | None = Field(None, alias="OPENAI_API_KEY", repr=False)
    request_seconds: float = Field(120, gt=0)
    context_window: int | None = Field(None, ge=1024)

    image_format: ImageFormat = "png"
    image_width: int = Field(1280, ge=320, le=8192)
    screenshots_kept: int = Field(2, ge=1, le=limits.IMAGES_PER_REQUEST)

    apps: dict[str, str] = Field(default_factory=dict)
    keep_desktop: bool = False
    reset_command: str | None = None
    desktop_user: str | None = None

    @property
    def leftovers_dir(self) -> Path:
        return self.data_dir / "leftovers"
