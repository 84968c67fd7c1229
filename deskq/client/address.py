"""Where the API is, and its key: as given, from the settings, or as `deskq up` left them."""

import secrets
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from deskq_common.settings import Settings
from deskq_schemas.errors import DeskqError


class LocalFleet(BaseModel):
    """What `deskq up` keeps in the data folder, for itself and for clients on this machine."""

    url: str
    api_key: str = Field(repr=False)
    secret_key: str = Field(repr=False)
    old_secret_key: str = Field("", repr=False)
    redis_url: str = Field(repr=False)
    worker_key: str = Field(default_factory=secrets.token_urlsafe, repr=False)

    @staticmethod
    def path(data_dir: Path) -> Path:
        return data_dir / "up.json"

    def is_at(self, url: str) -> bool:
        """Its keys go to its own API only."""
        return url.rstrip("/").replace("//localhost:", "//127.0.0.1:") == self.url

    @classmethod
    def find(cls, data_dir: Path) -> "LocalFleet | None":
        path = cls.path(data_dir)
        try:
            return cls.model_validate_json(path.read_bytes()) if path.is_file() else None
        except ValidationError:
            problem = f"{path} is damaged. It holds the keys of `deskq up`, so mend it from a copy."
            raise DeskqError(problem) from None


class ClientSettings(Settings):
    url: str | None = None
    api_key: str | None = Field(None, repr=False)


def resolve(url: str | None, api_key: str | None) -> tuple[str, str]:
    settings = ClientSettings()
    url, api_key = url or settings.url, api_key or settings.api_key
    local = None if url and api_key else LocalFleet.find(settings.data_dir)
    url = (url or (local.url if local else "http://127.0.0.1:8000")).rstrip("/")
    if not url.startswith(("http://", "https://")):
        raise DeskqError(f"The API's address must start with http:// or https://, unlike {url}.")
    if not api_key and local and local.is_at(url):
        api_key = local.api_key
    if not api_key:
        raise DeskqError("There is no API key. Run `deskq up` first, or set DESKQ_API_KEY.")
    # A settings file that is shared with the API may list several.
    api_key = api_key.split(",")[0].strip()
    if not (api_key.isascii() and api_key.isprintable()):
        raise DeskqError("The API key holds a character that cannot be sent in a header.")
    return url, api_key
