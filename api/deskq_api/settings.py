"""The API's settings. docs/settings.md explains each."""

from pydantic import Field

from deskq_common.settings import FleetSettings


class ApiSettings(FleetSettings):
    api_key: str = Field("", repr=False)
    secret_key: str | None = Field(None, repr=False)
    blob_url: str | None = None
    metrics_need_key: bool = False
    max_queued: int = Field(1_000_000, ge=1)

    @property
    def api_keys(self) -> list[str]:
        return [key.strip() for key in self.api_key.split(",") if key.strip()]
