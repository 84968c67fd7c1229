"""The sites that a job is trusted with: origins, and hosts with `*.` for their subdomains."""

import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import NamedTuple, Self

from pydantic_core import Url

EVERYWHERE = "*"

_PORTS = {"http": 80, "https": 443}
_HOST = r"(?:\[[\da-f:.]+\]|[\w-]+(?:\.[\w-]+)*)"
_SITE = re.compile(rf"(?:(https?)://)?(\*\.)?({_HOST})(?::(\d{{1,5}}))?/?", re.IGNORECASE)
# It must be whole: a {{column}} that follows could make another host or port of it.
_IN_TEXT = re.compile(
    rf"(?<![a-z])https?://(?:[^\s/?#\\@]{{1,200}}@)?(?>{_HOST}(?::\d{{1,5}})?)(?![.:]?\{{\{{|@)",
    re.IGNORECASE,
)
# Thai, Chinese, Japanese and Korean follow an address with no space.
_INTO_SPACELESS_SCRIPT = re.compile(r"(?<=[A-Za-z0-9])(?=[\u0e00-\u0e7f\u2e80-\ud7ff])")


class Site(NamedTuple):
    scheme: str | None
    host: str
    port: int | None
    """Either is None where any will do."""
    is_of_subdomains: bool = False

    @classmethod
    def parse(cls, text: str) -> Self:
        """It is spelt as a browser would spell it."""
        if found := _SITE.fullmatch(text.strip()):
            scheme, subdomains, host, port = found.groups()
            scheme = scheme and scheme.lower()
            with suppress(ValueError):
                url = Url(f"http://{host}:{port or 80}")
                number = int(port) if port else _PORTS.get(scheme)
                return cls(scheme, str(url.host), number, bool(subdomains))
        raise ValueError(
            "must be an origin such as https://example.com, a host such as *.example.com, "
            "or *. It takes no path and no {{column}}"
        )

    def __str__(self) -> str:
        scheme = f"{self.scheme}://" if self.scheme else ""
        port = "" if self.port == _PORTS.get(self.scheme or "") else f":{self.port}"
        return f"{scheme}{'*.' * self.is_of_subdomains}{self.host}{port}"

    @property
    def ways_in(self) -> list[tuple[str, int | None]]:
        """Its schemes, each with its port. A site may always lead from http on to https."""
        if self.scheme is None:
            return [(scheme, self.port) for scheme in _PORTS]
        is_plain = (self.scheme, self.port) == ("http", 80)
        return list(_PORTS.items()) if is_plain else [(self.scheme, self.port)]

    def covers(self, origin: "Site") -> bool:
        is_below = origin.host.endswith(f".{self.host}")
        is_its_host = is_below if self.is_of_subdomains else origin.host == self.host
        ways = (origin.scheme, origin.port), (origin.scheme, None)
        return is_its_host and any(way in self.ways_in for way in ways)


def normalised(site: str) -> str:
    return site if site == EVERYWHERE else str(Site.parse(site))


def origin_of(address: str) -> str | None:
    """None for an address that is not on the web, such as a file's."""
    with suppress(ValueError):
        url = Url(address.removeprefix("blob:"))
        return normalised(f"{url.scheme}://{url.host}:{url.port}")
    return None


def origins_in(texts: Iterable[str | None]) -> list[str]:
    spaced = (_INTO_SPACELESS_SCRIPT.sub(" ", text or "") for text in texts)
    found = (origin_of(address) for text in spaced for address in _IN_TEXT.findall(text))
    return list(dict.fromkeys(filter(None, found)))


def allows(sites: Collection[str], address: str) -> bool:
    if EVERYWHERE in sites:
        return True
    origin = origin_of(address)
    return bool(origin and any(Site.parse(site).covers(Site.parse(origin)) for site in sites))
